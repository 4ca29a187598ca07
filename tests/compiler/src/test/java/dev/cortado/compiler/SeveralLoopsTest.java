package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.GpuArray;
import dev.cortado.ops.Blas;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Methods of several loops, with scalar code and sequential loops around them. */
class SeveralLoopsTest extends DeviceTest {
    private final int[] a = in.ints(N, -999, 999);

    private static int[] readThenReused(int[] a, int[] small) {
        int[] few = new int[small.length];
        for (int i = 0; i < few.length; i++) few[i] = small[i] * 3;
        int[] out = new int[few[2] & 63];
        for (int i = 0; i < out.length; i++) out[i] = a[i] + few[i % few.length];
        return out;
    }

    private static int[] readThenReturned(int[] small) {
        int[] few = new int[small.length];
        for (int i = 0; i < few.length; i++) few[i] = small[i] * 3;
        return few[0] == few[1] ? null : few;
    }

    /** Such an array reaches the host through pinned memory, and must still reach the device afterwards. */
    @Test
    void aSmallArrayThatTheHostHasReadKeepsItsContents() {
        int[] a = in.ints(64);
        for (int round = 0; round < 3; round++) {
            int[] small = {round, 7, 19, 4 - round, 5};
            same(() -> readThenReused(a, small));
            same(() -> readThenReturned(small));
        }
    }

    @Test
    void aTotalThatOnlyKernelsNeedNeverReachesTheHost() {
        int[] values = in.ints(70_001, 0, 99);
        try (GpuArray<int[]> a = GpuArray.wrap(values); GpuArray<long[]> out = GpuArray.allocate(long[].class, 1)) {
            gpu.launch(() -> {
                int[] resident = a.array();
                long total = 7;
                for (int v : resident) total += v;
                for (int i = 0; i < resident.length; i++) resident[i] -= (int) (total / 1000);
                out.array()[0] = total * 2;
            }).get();
            assertEquals(0, gpu.stats().bytesToHost());
            long total = 7 + Arrays.stream(values).sum();
            assertEquals(total * 2, out.toHost().get()[0]);
            assertArrayEquals(Arrays.stream(values).map(v -> v - (int) (total / 1000)).toArray(), a.toHost().get());
        }
    }

    @Test
    void aLaterLoopReadsWhatOtherIterationsWrote() {
        same(() -> {
            int[] squares = ints(N, i -> a[i] * a[i]);
            return ints(N, i -> squares[N - 1 - i] - squares[(i + 1) % N]);
        });
    }

    @Test
    void aLaterLoopOverwritesWhatAnEarlierOneRead() {
        same(() -> {
            int[] shifted = ints(N - 1, i -> a[i + 1]);
            for (int i = 0; i < N; i++) a[i] = 0;
            return shifted;
        });
    }

    @Test
    void scalarCodeReadsAndWritesElements() {
        same(() -> {
            a[0] = a[N - 1] + 7;
            int[] doubled = IntArrays.add(a, a, new int[N]);
            doubled[3] += doubled[0];
            return ints(N, i -> doubled[i] - doubled[3]);
        });
    }

    @Test
    void aReductionSizesTheNextArray() {
        same(() -> ints(Math.floorMod(IntArrays.sum(a), 500) + 1, i -> a[i]));
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 1})
    void aReductionChoosesTheNextLoop(int sign) {
        same(() -> {
            if (IntArrays.sum(a) * sign > 0) return ints(N, i -> a[i] + 1);
            for (int i = 0; i < N; i++) a[i] = -a[i];
            return a;
        });
    }

    @Test
    void partOfANewArrayStaysZero() {
        same(() -> {
            long[] out = new long[N];
            for (int i = 1; i < N - 1; i++) out[i] = a[i];
            return out;
        });
    }

    @Test
    void aNewArrayIsZeroInReusedMemory() {
        for (int round = 0; round < 3; round++) {
            same(() -> IntArrays.sum(ints(N, i -> -1)));
            same(() -> IntArrays.add(new int[N], a, new int[N]));
        }
    }

    static float[] smooth(float[] now, float[] next, int steps) {
        for (int step = 0; step < steps; step++) {
            for (int i = 1; i < now.length - 1; i++) next[i] = 0.25f * (now[i - 1] + now[i + 1]) + step;
            float[] held = now;
            now = next;
            next = held;
        }
        return now;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 7})
    void swappedBuffersReturnTheRightObject(int steps) {
        float[] first = in.floats(N), second = in.floats(N);
        same(() -> smooth(first, second, steps));
    }

    @Test
    void noTimeSteps() {
        float[] first = in.floats(N), second = in.floats(N);
        sameEvenIfIdle(() -> smooth(first, second, 0));
    }

    @Test
    void timeStepsStayOnTheDevice() {
        float[] first = in.floats(N);
        same(() -> smooth(first.clone(), first.clone(), 40));
        assertEquals(N * Float.BYTES, gpu.stats().bytesToDevice());
        assertEquals(N * Float.BYTES, gpu.stats().bytesToHost(), 4 * Long.BYTES, "the result, and which array it is");
    }

    @Test
    void aNewArrayEachStep() {
        same(() -> {
            int[] state = a;
            for (int step = 0; step < 12; step++) {
                int[] next = new int[N];
                for (int i = 0; i < N; i++) next[i] = state[(i + 1) % N] ^ state[i] << 1;
                state = next;
            }
            return state;
        });
    }

    @Test
    void repeatUntilConverged() {
        double[] target = in.doubles(200);
        same(() -> {
            double[] root = doubles(target.length, i -> 1);
            double change;
            do {
                change = 0;
                for (int i = 0; i < root.length; i++) {
                    double better = (root[i] + target[i] / root[i]) / 2;
                    change = Math.max(change, Math.abs(better - root[i]));
                    root[i] = better;
                }
            } while (change > 1e-9);
            return root;
        });
    }

    @Test
    void aLoopsTestSeesWhatItsKernelsAndLibraryCallsWrite() {
        int[] counts = new int[N];
        same(() -> {
            int rounds = 0;
            while (counts[0] < 10 && rounds++ < 50) {
                for (int i = 0; i < counts.length; i++) counts[i] += 1;
            }
            return rounds;
        });
        float[] ones = {1, 1, 1};
        float[] sums = new float[3];
        sameEvenIfIdle(() -> {
            int rounds = 0;
            while (sums[0] < 10 && rounds++ < 50) Blas.saxpy(3, 1, ones, sums);
            return rounds;
        });
    }

    @Test
    void repeatWhileAnythingChanged() {
        same(() -> {
            int rounds = 0;
            for (boolean changed = true; changed; rounds++) {
                changed = false;
                for (int i = 0; i < N; i++) {
                    if (a[i] > 1) {
                        a[i] /= 2;
                        changed = true;
                    }
                }
            }
            return rounds;
        });
    }

    @Test
    void theRangeHalvesEachRound() {
        int[] tree = in.ints(512);
        same(() -> {
            for (int half = tree.length / 2; half > 0; half /= 2) {
                for (int i = 0; i < half; i++) tree[i] += tree[i + half];
            }
            return tree[0];
        });
    }

    @Test
    void oddEvenSort() {
        int[] keys = in.ints(41);
        same(() -> {
            for (int round = 0; round < keys.length; round++) {
                for (int i = round & 1; i < keys.length - 1; i += 2) {
                    int low = Math.min(keys[i], keys[i + 1]), high = Math.max(keys[i], keys[i + 1]);
                    keys[i] = low;
                    keys[i + 1] = high;
                }
            }
            return keys;
        });
    }

    @Test
    void gaussianElimination() {
        int n = a.length / 80;
        double[] m = in.doubles(n * n);
        same(() -> {
            for (int k = 0; k < n; k++) {
                for (int i = k + 1; i < n; i++) {
                    double factor = m[i * n + k] / m[k * n + k];
                    for (int j = k; j < n; j++) m[i * n + j] -= factor * m[k * n + j];
                }
            }
            return m;
        });
    }

    @Test
    void aScalarRecurrenceBeforeTheLoop() {
        same(() -> {
            int size = 1;
            while (size < a.length) size *= 2;
            return ints(size, i -> i < a.length ? a[i] : 0);
        });
    }

    @Test
    void workWithNoLoopAtAll() {
        sameEvenIfIdle(() -> a[3] * a[4] + a.length);
        sameEvenIfIdle(() -> new int[] {a[1], 5});
        sameEvenIfIdle(() -> a);
        sameEvenIfIdle(() -> null);
    }
}
