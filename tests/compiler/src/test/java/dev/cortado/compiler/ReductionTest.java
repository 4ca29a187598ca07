package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.LongBinaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sums, products, extremes and bitwise folds of all four numeric types. */
class ReductionTest extends DeviceTest {
    private static final int MANY_BLOCKS = 70_001;

    static int fold(int[] a, int start, IntBinaryOperator operator) {
        int result = start;
        for (int v : a) result = operator.applyAsInt(result, v);
        return result;
    }

    static long fold(long[] a, long start, LongBinaryOperator operator) {
        long result = start;
        for (int i = a.length - 1; i >= 0; i--) result = operator.applyAsLong(result, a[i]);
        return result;
    }

    static double fold(double[] a, double start, DoubleBinaryOperator operator) {
        double result = start;
        for (int i = 0; i < a.length; i++) result = operator.applyAsDouble(result, a[i]);
        return result;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 31, 33, N, MANY_BLOCKS})
    void ofInts(int n) {
        int[] a = in.ints(n);
        same(() -> fold(a, 17, Integer::sum));
        same(() -> fold(a, 17, (s, v) -> s - v));
        same(() -> fold(a, 3, (s, v) -> (v | 1) * s));
        same(() -> fold(a, 5, (s, v) -> Math.min(s, v >> 3)));
        same(() -> fold(a, 5, (s, v) -> v / 3 > s ? v / 3 : s));
        same(() -> fold(a, ~4, (s, v) -> s & (v | 0xf0f0)));
        same(() -> fold(a, 1 << 20, (s, v) -> s | v & 0xf0f0));
        same(() -> fold(a, 99, (s, v) -> s ^ v));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 33, N})
    void ofLongs(int n) {
        long[] a = in.longs(n);
        same(() -> fold(a, 1L << 40, Long::sum));
        same(() -> fold(a, -3, (s, v) -> s * (v | 1)));
        same(() -> fold(a, Long.MAX_VALUE, Math::min));
        same(() -> fold(a, Long.MIN_VALUE, (s, v) -> Math.max(v >> 1, s)));
        same(() -> fold(a, -1, (s, v) -> s & (v | 0xffL << 28)));
        same(() -> fold(a, 0, (s, v) -> s | v & 0xffL << 28));
        same(() -> fold(a, 7, (s, v) -> v ^ s));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 33, N})
    void ofDoubles(int n) {
        double[] a = in.doubles(n);
        close(1e-13, () -> fold(a, 2.5, Double::sum));
        close(1e-12, () -> fold(a, 2.5, (s, v) -> s * (v + 0.6)));
        same(() -> fold(a, 0.5, Math::min));
        same(() -> fold(a, -1, (s, v) -> v > s ? v : s));
    }

    record FloatTotals(float sum, float product, float least, float greatest) {}

    static FloatTotals totals(float[] a) {
        float sum = 1, product = 2, least = Float.MAX_VALUE, greatest = -1;
        for (float v : a) {
            sum += v;
            product *= 1 + v / 256;
            if (v < least) least = v;
            greatest = Math.max(greatest, v);
        }
        return new FloatTotals(sum, product, least, greatest);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 33, N})
    void ofFloatsSeveralAtOnce(int n) {
        float[] a = in.floats(n);
        close(1e-5, () -> totals(a));
    }

    @Test
    void aRegroupedSumIsRepeatable() {
        float[] a = in.floats(MANY_BLOCKS);
        GpuSupplier<FloatTotals> work = () -> totals(a);
        FloatTotals first = gpu.submit(work).get();
        for (int run = 0; run < 3; run++) assertEquals(first, gpu.submit(work).get());
        assertTrue(gpu.stats().kernelLaunches() >= 4);
    }

    @Test
    void anEmptyLoopGivesTheStart() {
        sameEvenIfIdle(() -> fold(new int[0], 17, Math::max));
        sameEvenIfIdle(() -> fold(new double[0], -0.0, Double::sum));
    }

    @Test
    void aSumOfNegativeZerosIsNegativeZero() {
        double[] zeros = doubles(N, i -> -0.0);
        same(() -> fold(zeros, -0.0, Double::sum));
        same(() -> fold(zeros, 0.0, Double::sum));
    }

    @Test
    void mathMinKeepsNanWhereAComparisonSkipsIt() {
        double[] a = in.edgeDoubles(N);
        same(() -> fold(a, 0, Math::min));
        same(() -> fold(a, 0, (s, v) -> v < s ? v : s));
        same(() -> fold(a, Double.NaN, (s, v) -> v > s ? v : s));
        sameOrRefused(() -> fold(a, 0, (s, v) -> s < v ? s : v));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void amongZerosAComparisonKeepsTheFirst(int parity) {
        double[] zeros = doubles(N, i -> i < 40 ? -1 : i % 2 == parity ? 0.0 : -0.0);
        same(() -> fold(zeros, -5, (s, v) -> v > s ? v : s));
        same(() -> fold(zeros, -5, (s, v) -> v >= s ? v : s));
        same(() -> fold(zeros, -5, Math::max));
    }

    @Test
    void countsAndConditionalSums() {
        int[] a = in.ints(N);
        same(() -> fold(a, 0, (count, v) -> v % 3 == 0 ? count + 1 : count));
        same(() -> fold(a, 0, (s, v) -> v < 0 ? s - v : v > 99 ? s + 2 + v : s));
    }

    @Test
    void aNarrowAccumulatorWrapsAtEachStep() {
        int[] a = in.ints(N);
        sameOrRefused(() -> fold(a, 0, (s, v) -> (int) (s + v * 0.5f)));
    }

    @Test
    void foldsThatOnlyLookLikeReductions() {
        int[] a = in.ints(N);
        sameOrRefused(() -> fold(a, 1, (s, v) -> 31 * s + v));
        sameOrRefused(() -> fold(a, 1, (s, v) -> v - s));
        sameOrRefused(() -> fold(a, 1, (s, v) -> s + s + v));
        sameOrRefused(() -> fold(a, 1, (s, v) -> v > 0 ? s + v : s ^ v));
        sameOrRefused(() -> fold(a, 1, (s, v) -> s < 1000 ? s + (v & 7) : s));
        sameOrRefused(() -> fold(a, 1, (s, v) -> v > s ? v - 1 : s));
    }

    @Test
    void aPartialSumThatIsStoredIsNoReduction() {
        int[] a = in.ints(N);
        sameOrRefused(() -> {
            int sum = 0;
            for (int i = 0; i < N; i++) a[i] = sum += a[i];
            return sum;
        });
    }

    @Test
    void intoArraySlots() {
        int[] a = in.ints(N);
        long[] slots = in.longs(4);
        int at = slots.length - 1;
        same(() -> {
            for (int v : a) {
                slots[0] += v;
                slots[1] = Math.max(slots[1], v);
                slots[at] ^= v;
            }
            return slots;
        });
    }

    static int[] sumInto(int[] a, int[] slots, int at) {
        for (int i = 0; i < a.length; i++) slots[at] += a[i];
        return slots;
    }

    @Test
    void aSlotOutOfRangeOrWithinTheInput() {
        int[] a = in.ints(N), slots = in.ints(2);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> sumInto(a, slots, 2));
        sameEvenIfIdle(() -> sumInto(new int[0], slots, 2));
        sameOrRefused(() -> sumInto(a, a, 500));
    }

    @Test
    void overAWholeNestBesideAMap() {
        int[] a = in.ints(N);
        int side = a.length / 33;
        same(() -> {
            long sum = 0;
            for (int r = 0; r < side; r++) {
                for (int c = 0; c < side; c++) sum += a[r * side + c] >>= r;
            }
            return sum;
        });
    }

    @Test
    void theGreatestRowSumKeepsEachRowsOrder() {
        float[] a = in.floats(40 * 50);
        same(() -> {
            float greatest = 0;
            for (int r = 0; r < 40; r++) {
                float sum = 0;
                for (int c = 0; c < 50; c++) sum += a[r * 50 + c];
                greatest = Math.max(greatest, sum);
            }
            return greatest;
        });
    }

    @Test
    void narrowTotalsWrap() {
        int[] a = in.ints(N);
        same(() -> fold(a, -7, (s, v) -> (byte) (s + v)));
        same(() -> fold(a, 3, (s, v) -> v > 0 ? (short) (s * (v | 1)) : s));
        same(() -> {
            char sum = 'a';
            byte parity = 0;
            for (int v : a) {
                sum -= v;
                parity ^= v;
            }
            return sum * 1000 + parity;
        });
    }

    @Test
    void narrowTotalsThatAreReadOrStartTooWide() {
        int[] a = in.ints(N);
        sameOrRefused(() -> fold(a, 1000, (s, v) -> v == 12_345 ? (byte) (s + v) : s));
        sameOrRefused(() -> fold(a, 0, (s, v) -> (byte) (s + (s < 0 ? v : 1))));
        same(() -> Tabulate.ints(N, i -> fold(a, 0, (s, v) -> (short) (s + (s >> 9) + v * i))));
    }
}
