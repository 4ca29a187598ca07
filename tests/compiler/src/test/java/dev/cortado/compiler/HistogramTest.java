package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import java.util.function.IntBinaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Accumulation into slots that the data chooses. */
class HistogramTest extends DeviceTest {
    static int[] count(int[] keys, int[] bins) {
        for (int key : keys) bins[key]++;
        return bins;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 256, 12_288, 12_289, 200_000})
    void binsThatDoAndDoNotFitSharedMemory(int bins) {
        int[] keys = in.ints(5000, 0, bins);
        same(() -> count(keys, new int[bins]));
    }

    @Test
    void allKeysEqual() {
        int[] keys = ints(70_001, i -> 9);
        same(() -> count(keys, new int[256]));
    }

    @Test
    void countsAddToWhatTheBinsHeld() {
        int[] keys = in.ints(N, 0, 50), bins = in.ints(64);
        same(() -> count(keys, bins));
    }

    @Test
    void theEarliestBadKeyIsReported() {
        int[] keys = in.ints(N, -2, 67), bins = in.ints(64);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> count(keys, bins));
        sameFault(ArrayIndexOutOfBoundsException.class, () -> count(keys, new int[0]));
    }

    @Test
    void keysThatAreTheirOwnBins() {
        int[] keys = in.ints(N, 0, 50);
        sameOrRefused(() -> count(keys, keys));
    }

    @Test
    void channelsOfBytesShareOneTable() {
        byte[] rgb = in.bytes(3 * N);
        same(() -> {
            long[] bins = new long[768];
            for (int i = 0; i < N; i++) {
                for (int c = 0; c < 3; c++) bins[c * 256 + (rgb[3 * i + c] & 255)]++;
            }
            return bins;
        });
    }

    private final int[] groups = in.ints(N, 0, 37);
    private final int[] values = in.ints(N);

    record GroupTotals(int[] counts, long[] sums, int dropped) {}

    @Test
    void severalTablesAndAScalarUnderACondition() {
        same(() -> {
            int[] counts = new int[37];
            long[] sums = new long[37];
            int dropped = 0;
            for (int i = 0; i < N; i++) {
                if (values[i] % 5 == 0) {
                    dropped++;
                    continue;
                }
                counts[groups[i]] += 1;
                sums[groups[i]] -= values[i];
            }
            return new GroupTotals(counts, sums, dropped);
        });
    }

    private int[] combine(int[] slots, IntBinaryOperator operator) {
        for (int i = 0; i < N; i++) {
            int group = groups[i];
            slots[group] = operator.applyAsInt(slots[group], values[i]);
        }
        return slots;
    }

    @Test
    void extremesAndBitsByGroup() {
        int[] slots = in.ints(40);
        same(() -> combine(slots, Math::min));
        same(() -> combine(slots, (s, v) -> Math.max(v >> 1, s)));
        same(() -> combine(slots, (s, v) -> s ^ v));
        same(() -> combine(slots, (s, v) -> s | 1 << v));
        same(() -> combine(slots, (s, v) -> s & ~(1 << v)));
    }

    @Test
    void updatesWhoseOrderMatters() {
        int[] slots = in.ints(40);
        sameOrRefused(() -> combine(slots, (s, v) -> s * 31 + v));
        sameOrRefused(() -> combine(slots, (s, v) -> v));
        sameOrRefused(() -> combine(slots, (s, v) -> Math.min(s + 1, 9)));
        sameOrRefused(() -> ints(N, i -> slots[groups[i]]++));
    }

    @Test
    void twoOperatorsOnOneTable() {
        int[] slots = in.ints(40);
        sameOrRefused(() -> {
            for (int i = 0; i < N; i++) {
                slots[groups[i]] += i;
                slots[groups[i] + 1] ^= i;
            }
            return slots;
        });
    }

    @Test
    void floatAndDoubleWeights() {
        float[] weights = in.floats(N);
        close(1e-5, () -> {
            float[] sums = new float[37];
            for (int i = 0; i < N; i++) sums[groups[i]] += weights[i];
            return sums;
        });
        close(1e-13, () -> {
            double[] sums = new double[37];
            for (int i = 0; i < N; i++) sums[groups[i]] += weights[i] / 3.0;
            return sums;
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {37, 100_000})
    void subnormalWeightsAreNotFlushed(int bins) {
        same(() -> {
            float[] sums = new float[bins];
            for (int group : groups) sums[group] += Float.MIN_VALUE;
            return sums;
        });
    }

    @Test
    void markingSlotsWithOneConstant() {
        same(() -> {
            boolean[] seen = new boolean[50];
            for (int group : groups) seen[group] = true;
            return seen;
        });
    }
}
