package dev.cortado.compiler;

import static dev.cortado.GpuException.Reason.LOOP_DEPENDENCE;
import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Subscripts that do and do not collide, for the arrays and values actually passed. */
class DependenceTest extends DeviceTest {
    private final int[] a = in.ints(N);
    private final int[] b = in.ints(N);

    static int[] copy(int[] from, int fromStart, int[] to, int toStart, int count) {
        for (int i = 0; i < count; i++) to[toStart + i] = from[fromStart + i] + 1;
        return to;
    }

    @Test
    void oneArrayInEveryRole() {
        same(() -> IntArrays.add(a, a, b));
        same(() -> IntArrays.add(a, b, a));
        same(() -> IntArrays.add(a, a, a));
    }

    private GpuSupplier<int[]> shift(int[] from, int[] to) {
        return () -> copy(from, 0, to, 1, N - 1);
    }

    @Test
    void oneCallSiteDecidesAnewForEachPairOfArrays() {
        same(shift(a, b));
        refused(LOOP_DEPENDENCE, shift(a, a));
        same(shift(b, a));
    }

    @ParameterizedTest
    @CsvSource({"0, 500", "500, 0", "7, 7", "3, 503"})
    void rangesOfOneArrayThatCoincideOrLieApart(int from, int to) {
        same(() -> copy(a, from, a, to, 500));
    }

    @ParameterizedTest
    @CsvSource({"0, 499", "499, 0", "1, 0", "0, 1"})
    void rangesOfOneArrayThatOverlap(int from, int to) {
        sameOrRefused(() -> copy(a, from, a, to, 500));
    }

    static int[] storeThenLoad(int[] first, int[] second) {
        int[] out = new int[first.length];
        for (int i = 0; i < out.length; i++) {
            int before = second[i];
            first[i] = i;
            out[i] = second[i] - before;
            second[i] += 5;
            first[i] *= 3;
        }
        return out;
    }

    @Test
    void aStoreIsSeenThroughAnotherName() {
        same(() -> storeThenLoad(a, b));
        same(() -> storeThenLoad(a, a));
    }

    @Test
    void evenSlotsFromOddOnes() {
        same(() -> {
            for (int i = 0; i < N / 2; i++) a[2 * i] = a[2 * i + 1];
            for (int i = 2; i < N; i += 2) b[i] = b[i - 1];
            return a;
        });
    }

    @Test
    void interleavedChannels() {
        same(() -> {
            for (int i = 0; i + 2 < N; i += 3) {
                int grey = (a[i] + a[i + 1] + a[i + 2]) / 3;
                a[i] = a[i + 1] = a[i + 2] = grey;
            }
            return a;
        });
    }

    @Test
    void anInvariantElementOutsideTheWrittenRange() {
        same(() -> {
            for (int i = 1; i < N; i++) a[i] -= a[0];
            return a;
        });
    }

    @Test
    void anInvariantElementInsideTheWrittenRange() {
        sameOrRefused(() -> {
            for (int i = 0; i < N; i++) a[i] -= a[5];
            return a;
        });
    }

    static int[] strided(int[] out, int step, int count) {
        for (int i = 0; i < count; i++) out[i * step] = i + 1;
        return out;
    }

    @Test
    void aStepThatCollidesOnlyForSomeValues() {
        same(() -> strided(a, 3, 300));
        sameOrRefused(() -> strided(a, 0, 300));
        sameOrRefused(() -> strided(a, Integer.MIN_VALUE, 300));
    }

    @Test
    void subscriptsThatCollideByWrappingOrRounding() {
        sameOrRefused(() -> ints(N, i -> a[i / 2] = i));
        sameOrRefused(() -> ints(N, i -> a[i % 100] = i));
        sameOrRefused(() -> ints(N, i -> a[(char) (i << 14) >> 14] = i));
        sameOrRefused(() -> ints(N, i -> a[i * 65536 * 65536] = i));
        sameOrRefused(() -> ints(N, i -> a[N - 1 - i] = a[i]));
    }

    @Test
    void anArrayChosenByEachIteration() {
        same(() -> ints(N, i -> (i % 3 == 0 ? a : b)[i] = i));
        sameOrRefused(() -> ints(N - 1, i -> (i % 3 == 0 ? a : b)[i + 1] = a[i]));
    }

    @Test
    void anArrayChosenBeforeTheLoop() {
        same(() -> copy(a, 0, IntArrays.sum(a) == 0 ? a : b, 1, N - 1));
        sameOrRefused(() -> copy(a, 0, IntArrays.sum(a) != 0 ? a : b, 1, N - 1));
    }

    @Test
    void referencesCompareByIdentity() {
        int[] alias = a;
        same(() -> ints(N, i -> (alias == a ? i : 0) + (alias == b ? 1 : 0)));
    }

    @Test
    void aRecurrenceThatIsNoScanIsRefused() {
        refused(LOOP_DEPENDENCE, () -> {
            for (int i = 1; i < N; i++) a[i] += a[i - 1] / 3;
            return a;
        });
    }

    @Test
    void aScalarCarriedFromOneIterationToTheNext() {
        sameOrRefused(() -> {
            int previous = 0;
            for (int i = 0; i < N; i++) {
                b[i] = a[i] - previous;
                previous = a[i];
            }
            return b;
        });
    }

    @Test
    void compactionThroughACursor() {
        sameOrRefused(() -> {
            int kept = 0;
            for (int v : a) {
                if (v > 0) b[kept++] = v;
            }
            return kept;
        });
    }

    @Test
    void aScratchArraySharedByAllIterations() {
        int[] scratch = new int[2];
        sameOrRefused(() -> ints(N, i -> {
            scratch[i & 1] = a[i];
            return scratch[0] + scratch[1];
        }));
    }
}
