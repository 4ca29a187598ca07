package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A parallel loop around several inner loops is split into nests, or left to the host when it is very short. */
class DistributionTest extends DeviceTest {
    private final int w = in.opaque(37);
    private final int h = w + 4;
    private final int[] a = in.ints(w * h, 1, 999);
    private final int[] b = in.ints(w * h, 1, 999);

    /** At these sizes the cost model would keep each nest whole. */
    @BeforeEach
    void preferMoreThreads() {
        Schedules.force("distributed,outer loop on the host,tiled");
    }

    private void isSplit(GpuSupplier<?> work) {
        assertTrue(gpu.explain(work).toString().contains("split into"), gpu.explain(work)::toString);
        same(work);
    }

    static float[] multiply(float[] left, float[] right, float[] product, int n) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) product[i * n + j] = 0;
            for (int k = 0; k < n; k++) {
                for (int j = 0; j < n; j++) product[i * n + j] += left[i * n + k] * right[k * n + j];
            }
        }
        return product;
    }

    @Test
    void aProductThatClearsEachRowFirst() {
        float[] left = in.floats(w * w), right = in.floats(w * w), product = in.floats(w * w);
        GpuSupplier<float[]> work = () -> multiply(left, right, product, w);
        sameInLaunches(2, work);
        String report = gpu.explain(work).toString();
        assertTrue(report.contains("split into 2 nests") && report.contains("tiled"), report);
    }

    @Test
    void aRowIsClearedByTheLibrary() {
        sameInLaunches(2, () -> {
            for (int row = 0; row < h; row++) {
                Arrays.fill(b, row * w, row * w + w, row);
                for (int j = 0; j < w; j++) a[row * w + j] += b[row * w + w - 1 - j];
            }
            return a;
        });
    }

    @Test
    void partsThatKeepStepAreFusedAgain() {
        GpuSupplier<int[]> work = () -> {
            for (int row = 0; row < h; row++) {
                for (int j = 0; j < w; j++) a[row * w + j] *= 3;
                for (int j = 0; j < w; j++) b[row * w + j] -= a[row * w + j];
            }
            return b;
        };
        sameInLaunches(1, work);
        String report = gpu.explain(work).toString();
        assertTrue(report.contains("parallel along y") && report.contains("fused"), report);
    }

    static int[] scaleAndMirror(int[] factors, int[] rows, int w, int h) {
        int[] mirrored = new int[w * h];
        for (int row = 0; row < h; row++) {
            int factor = factors[row * w];
            for (int j = 0; j < w; j++) rows[row * w + j] *= factor;
            for (int j = 0; j < w; j++) mirrored[row * w + j] = rows[row * w + w - 1 - j] + factor;
        }
        return mirrored;
    }

    @Test
    void eachPartReadsARowsValueAgainUnlessItMayHaveChanged() {
        int[] alias = a;
        sameInLaunches(2, () -> scaleAndMirror(b, a, w, h));
        sameInLaunches(1, () -> scaleAndMirror(alias, a, w, h));
    }

    @Test
    void aSumIsPassedOnFromOnePartToTheNext() {
        Schedules.force("distributed");
        float[] x = in.floats(w * h);
        sameInLaunches(3, () -> {
            float[] sums = new float[h];
            for (int row = 0; row < h; row++) {
                for (int j = 0; j < w; j++) x[row * w + j] *= a[row * w + j];
                float sum = 0;
                for (int j = 0; j < w; j++) sum += x[row * w + j];
                for (int j = 0; j < w; j++) sum += x[row * w + j] / 3;
                sums[row] = sum;
            }
            return sums;
        });
    }

    @Test
    void anInnerLevelIsSplit() {
        int planes = 2;
        int rows = h / planes;
        sameInLaunches(2, () -> {
            for (int plane = 0; plane < planes; plane++) {
                for (int row = 0; row < rows; row++) {
                    int start = (plane * rows + row) * w;
                    for (int j = 0; j < w; j++) a[start + j] += j;
                    for (int j = 0; j < w; j++) b[start + j] = a[start + w - 1 - j];
                }
            }
            return b;
        });
    }

    @Test
    void theEarliestRowThrowsWhicheverPartItIsIn() {
        int[] shorter = Arrays.copyOf(a, w * h - 1);
        b[w] = 0;
        GpuSupplier<int[]> work = () -> {
            int[] out = new int[w * h];
            for (int row = 0; row < h; row++) {
                for (int j = 0; j < w; j++) out[row * w + j] = shorter[row * w + j];
                for (int j = 0; j < w; j++) out[row * w + j] /= b[row * w + j];
            }
            return out;
        };
        sameFault(ArithmeticException.class, work);
    }

    @Test
    void twoPartsThatCanThrowStayTogether() {
        a[5 * w] = -1;
        b[2 * w] = 0;
        sameFault(ArithmeticException.class, () -> {
            int[] out = new int[w * h];
            for (int row = 0; row < h; row++) {
                for (int j = 0; j < w; j++) out[row * w + j] = b[a[row * w + j]];
                for (int j = 0; j < w; j++) out[row * w + j] /= b[row * w + j];
            }
            return out;
        });
    }

    static int[] removeFloor(int[] samples, int channels) {
        int length = samples.length / channels;
        for (int channel = 0; channel < channels; channel++) {
            int floor = Integer.MAX_VALUE;
            for (int i = 0; i < length; i++) floor = Math.min(floor, samples[channel * length + i]);
            for (int i = 0; i < length; i++) samples[channel * length + i] -= floor;
        }
        return samples;
    }

    @Test
    void aMinimumIsFoundBeforeAnyRowIsChanged() {
        int channels = 3;
        int[] samples = in.ints(channels * N, -999, 999);
        isSplit(() -> removeFloor(samples, channels));
    }

    @ParameterizedTest
    @CsvSource({"3, 50", "40, 100"})
    void shortIterationsStayInOneLaunch(int channels, int length) {
        Schedules.release();
        int[] samples = in.ints(channels * length, -999, 999);
        sameInLaunches(1, () -> removeFloor(samples, channels));
    }

    @Test
    void aFewLongIterationsFillTheCard() {
        Schedules.release();
        int[] samples = new int[3 * 4_000_000];
        Widths.requireWide("split", gpu.explain(() -> removeFloor(samples, 3)));
    }

    @Test
    void aFewFloatSumsKeepTheirOrder() {
        int channels = 3;
        float[] samples = in.floats(channels * N);
        GpuSupplier<float[]> work = () -> {
            for (int channel = 0; channel < channels; channel++) {
                float sum = 0;
                for (int i = 0; i < N; i++) sum += samples[channel * N + i];
                for (int i = 0; i < N; i++) samples[channel * N + i] -= sum / N;
            }
            return samples;
        };
        same(work);
        assertTrue(gpu.explain(work).toString().contains("on the host"));
    }

    static int[] differences(int[] from, int[] to, int channels) {
        int length = from.length / channels;
        for (int channel = 0; channel < channels; channel++) {
            int start = channel * length;
            int most = 0;
            for (int i = 0; i < length; i++) most = Math.max(most, from[start + i]);
            for (int i = 1; i < length; i++) to[start + i] = most - from[start + i - 1];
        }
        return to;
    }

    @Test
    void anInnerLoopThatTurnsOutDependentStaysInItsThread() {
        int[] from = in.ints(2 * N, 0, 999), to = new int[2 * N], alias = from;
        isSplit(() -> differences(from, to, 2));
        sameInLaunches(1, () -> differences(from, alias, 2));
    }
}
