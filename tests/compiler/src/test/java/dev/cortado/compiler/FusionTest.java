package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Consecutive loops over the same elements run as one kernel, and only where that changes nothing. */
class FusionTest extends DeviceTest {
    /** A reduction's kernel is followed by one that combines its blocks. */
    private static final int REDUCTION = 2;

    private final int[] a = in.ints(N, -999, 999);
    private final int[] b = in.ints(N, -999, 999);
    private final float[] x = in.floats(N);

    static float[] scale(float[] from, float by) {
        float[] scaled = new float[from.length];
        for (int i = 0; i < from.length; i++) scaled[i] = from[i] * by;
        return scaled;
    }

    static float[] shift(float[] from, float by) {
        float[] shifted = new float[from.length];
        for (int i = 0; i < shifted.length; i++) shifted[i] = from[i] + by;
        return shifted;
    }

    static float[] clamp(float[] from) {
        float[] clamped = new float[from.length];
        for (int i = 0; i < from.length; i++) clamped[i] = Math.max(0, Math.min(1, from[i]));
        return clamped;
    }

    static int[] blur(int[] image, int w, int h) {
        int[] blurred = new int[w * h];
        for (int row = 0; row < h; row++) {
            for (int column = 0; column < w; column++) {
                int sum = 0;
                for (int d = -1; d <= 1; d++) sum += image[row * w + Math.max(0, Math.min(w - 1, column + d))];
                blurred[row * w + column] = sum / 3;
            }
        }
        return blurred;
    }

    static int[] blurInterior(int[] image, int w, int h) {
        int[] blurred = new int[image.length];
        for (int row = 1; row < h - 1; row++) {
            for (int column = 1; column < w - 1; column++) {
                int at = row * w + column;
                blurred[at] = (image[at - w] + image[at - 1] + image[at + 1] + image[at + w]) / 4;
            }
        }
        return blurred;
    }

    static byte[] threshold(int[] from, int cut) {
        byte[] kept = new byte[from.length];
        for (int i = 0; i < from.length; i++) if (from[i] > cut) kept[i] = (byte) from[i];
        return kept;
    }

    static int[] histogram(byte[] keys) {
        int[] bins = new int[256];
        for (byte key : keys) bins[key & 255]++;
        return bins;
    }

    @Test
    void aChainOfMethodsIsOneWideKernel() {
        GpuSupplier<float[]> chain = () -> clamp(shift(scale(x, 0.3f), 0.1f));
        sameInLaunches(1, chain);
        String report = gpu.explain(chain).toString();
        for (String fact : new String[] {"3 loops are one kernel", "fused into the loop at FusionTest.java:",
            "the array allocated at FusionTest.java:", "16-byte accesses"}) {
            assertTrue(report.contains(fact), report);
        }
        assertEquals(2, report.lines().filter(line -> line.endsWith("never reaches memory")).count(), report);
    }

    @Test
    void temporariesTakeNoDeviceMemory() {
        int n = 1 << 16;
        try (GpuExecutor small = GpuExecutor.builder().device(TestDevice.get()).memoryLimit(2L * n).open()) {
            GpuSupplier<Integer> work =
                    () -> IntArrays.sum(IntArrays.add(ints(n, i -> i), ints(n, i -> 3), new int[n]));
            assertEquals(work.get(), small.submit(work).get());
        }
    }

    @Test
    void twoProducersFeedOneConsumer() {
        sameInLaunches(1, () -> IntArrays.add(ints(N, i -> a[i] * 3), ints(N, i -> b[i] - 1), new int[N]));
    }

    @Test
    void anIntermediateThatIsReturnedIsStored() {
        record Both(float[] scaled, float[] clamped) {}
        sameInLaunches(1, () -> {
            float[] scaled = scale(x, 2);
            return new Both(scaled, clamp(scaled));
        });
    }

    @Test
    void updatesInPlace() {
        sameInLaunches(1, () -> {
            for (int i = 0; i < a.length; i++) a[i] *= 3;
            for (int i = 0; i < a.length; i++) if (a[i] < 0) a[i] += b[i];
            for (int i = 0; i < a.length; i++) b[i] -= a[i];
            return a;
        });
    }

    @Test
    void aFillIsUpdatedWithNoUpload() {
        sameInLaunches(1, () -> {
            Arrays.fill(b, 7);
            for (int i = 0; i < b.length; i++) if (a[i] > 0) b[i] += a[i];
            return b;
        });
        assertEquals(4L * N, gpu.stats().bytesToDevice());
    }

    @Test
    void aCloneIsUpdated() {
        sameInLaunches(1, () -> {
            int[] copy = a.clone();
            for (int i = 0; i < copy.length; i++) copy[i] ^= b[i];
            return copy;
        });
    }

    /** The loops could also run one by one, so a kernel puts the totals where either version would. */
    @Test
    void aMapFeedsReductions() {
        sameInLaunches(REDUCTION + 1, () -> {
            int[] squares = ints(N, i -> a[i] * a[i]);
            int best = 0;
            int most = -1;
            for (int i = 0; i < N; i++) {
                if (squares[i] > most) {
                    most = squares[i];
                    best = i;
                }
            }
            return 31L * IntArrays.sum(squares) + best;
        });
    }

    @Test
    void aMapFeedsASumInAnArrayElement() {
        long[] total = {5};
        // Two more launches fetch the element and store the total, which never leaves the device.
        sameInLaunches(REDUCTION + 2, () -> {
            int[] squares = ints(N, i -> a[i] * a[i]);
            for (int square : squares) total[0] += square;
            return total;
        });
    }

    @Test
    void aBandOfRowsFeedsTheSameRangeOfElements() {
        int w = 21;
        int first = 3;
        int end = 40;
        sameInLaunches(1, () -> {
            for (int row = first; row < end; row++) {
                for (int column = 0; column < w; column++) a[row * w + column] += row - column;
            }
            for (int i = first * w; i < end * w; i++) b[i] ^= a[i];
            return b;
        });
    }

    @Test
    void arraysOfArraysKeepStep() {
        int[][] grid = {in.ints(N, 0, 9), in.ints(N, 0, 9), in.ints(N, 0, 9)};
        sameInLaunches(1, () -> increment(increment(grid)));
    }

    static int[][] increment(int[][] grid) {
        int[][] next = new int[grid.length][grid[0].length];
        for (int i = 0; i < grid.length; i++) {
            for (int j = 0; j < grid[0].length; j++) next[i][j] = grid[i][j] + 1;
        }
        return next;
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 32, 37})
    void aNestFeedsFlatLoops(int w) {
        int h = 19;
        int[] image = in.ints(w * h, 0, 255);
        // A window keeps its tile, and only the loops after it fuse.
        sameInLaunches(2, () -> histogram(threshold(blur(image, w, h), 90)));
        sameInLaunches(1, () -> histogram(threshold(blurInterior(image, w, h), 90)));
        sameInLaunches(1, () -> threshold(blurInterior(image, w, h), -1));
    }

    static int[] countResidues(int[] values, int[] bins) {
        int[] residues = ints(N, i -> values[i] & 15);
        Arrays.fill(bins, 0);
        for (int residue : residues) bins[residue]++;
        return bins;
    }

    @Test
    void anUnrelatedLoopInBetweenRunsFirst() {
        int[] bins = in.ints(16, 1, 9);
        int[] alias = a;
        sameInLaunches(2, () -> countResidues(a, bins));
        sameInLaunches(3, () -> countResidues(a, alias));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void anUnrelatedLoopInBetweenThrowsInItsTurn(int overrun) {
        int[] few = {4, 2, 0};
        sameFault(overrun == 0 ? ArithmeticException.class : ArrayIndexOutOfBoundsException.class, () -> {
            int[] copy = ints(N, i -> a[i + overrun]);
            for (int i = 0; i < few.length; i++) few[i] = 8 / few[i];
            return ints(N, i -> b[copy[i] - 2000]);
        });
    }

    @Test
    void aLoopLeavesOutABorderOfTheOneBefore() {
        sameInLaunches(1, () -> {
            int[] out = a.clone();
            for (int i = 2; i < out.length - 3; i++) out[i] += b[i - 2] + b[i + 3];
            return out;
        });
    }

    @Test
    void sumsWithinAnIterationKeepTheirOrder() {
        int w = 29;
        sameInLaunches(1, () -> {
            float[] sums = new float[N - w];
            for (int i = 0; i < sums.length; i++) {
                float sum = 0;
                for (int k = 0; k < w; k++) sum += x[i + k];
                sums[i] = sum;
            }
            return scale(sums, 0.1f);
        });
    }

    @Test
    void aMatrixProductKeepsItsOwnKernel() {
        int n = 32;
        sameInLaunches(1 + REDUCTION, () -> {
            int[] product = new int[n * n];
            for (int i = 0; i < n; i++) {
                for (int j = 0; j < n; j++) {
                    int sum = 0;
                    for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
                    product[i * n + j] = sum;
                }
            }
            return IntArrays.sum(product);
        });
    }

    @Test
    void loopsInATimeStepAreFused() {
        Schedules.force("on the host");
        sameInLaunches(5, () -> {
            for (int step = 0; step < 5; step++) {
                for (int i = 0; i < N; i++) a[i] += b[i] * step;
                for (int i = 0; i < N; i++) b[i] -= a[i] >> 1;
            }
            return a;
        });
    }

    @Test
    void aLongChainIsFusedInGroups() {
        sameInLaunches(2, () -> {
            float[] half = clamp(shift(scale(clamp(shift(scale(x, 2), 1)), 0.5f), -0.25f));
            return clamp(shift(scale(clamp(shift(scale(half, 3), -1)), 0.7f), 0.1f));
        });
    }

    @Test
    void neighboursAreReadOnlyOnceTheyAreWritten() {
        sameInLaunches(2, () -> {
            int[] doubled = ints(N, i -> 2 * a[i]);
            return ints(N, i -> doubled[i] + doubled[N - 1 - i]);
        });
    }

    static int[] mirrorThenAdd(int[] from, int[] to, int[] out) {
        int[] mirrored = ints(N, i -> from[N - 1 - i]);
        for (int i = 0; i < N; i++) out[i] = mirrored[i] + to[i];
        return out;
    }

    @Test
    void anAliasThatMattersSeparatesTheLoops() {
        int[] other = new int[N];
        sameInLaunches(1, () -> mirrorThenAdd(a, b, other));
        int[] alias = a;
        sameInLaunches(2, () -> mirrorThenAdd(a, b, alias));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, N - 1, N})
    void unequalSizesSeparateTheLoops(int filled) {
        sameInLaunches(filled == N - 1 ? 2 : 1, () -> {
            int[] part = new int[N];
            for (int i = 0; i < filled; i++) part[i] = a[i];
            return ints(N, i -> part[i] + 1);
        });
    }

    @Test
    void theEarlierLoopThrowsFirstThoughItsIterationIsLater() {
        int[] shorter = Arrays.copyOf(a, N - 1);
        Arrays.fill(b, 0);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> {
            int[] copy = ints(N, i -> shorter[i]);
            return ints(N, i -> copy[i] / b[i]);
        });
        Arrays.fill(a, 1);
        a[N - 1] = 0;
        sameFault(ArithmeticException.class, () -> {
            int[] quotients = ints(N, i -> 7 / a[i]);
            return ints(N, i -> b[quotients[i] - 8]);
        });
    }

    @Test
    void theLastLoopThrowsAtItsEarliestIteration() {
        long launches = gpu.stats().kernelLaunches();
        sameFault(ArrayIndexOutOfBoundsException.class, () -> {
            int[] keys = ints(N, i -> i < 500 ? 0 : -i);
            return ints(N, i -> b[keys[i]]);
        });
        assertEquals(1, gpu.stats().kernelLaunches() - launches);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void anAllocationBetweenLoopsThrowsInItsTurn(int overrun) {
        int size = -2;
        sameFault(overrun == 0 ? NegativeArraySizeException.class : ArrayIndexOutOfBoundsException.class, () -> {
            int[] copy = ints(N, i -> a[i + overrun]);
            int[] out = new int[size];
            for (int i = 0; i < N; i++) out[i] = copy[i];
            return out;
        });
    }

    @Test
    void aDependentLoopIsNotFusedAsIfItWereParallel() {
        same(() -> {
            int[] sums = ints(a.length, i -> a[i]);
            for (int i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
            return sums;
        });
    }
}
