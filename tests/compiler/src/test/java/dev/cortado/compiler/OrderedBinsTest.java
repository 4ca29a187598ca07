package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.NeedsGpu;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each element that floats are accumulated into gets its updates in Java's order. */
class OrderedBinsTest extends DeviceTest {
    private void sameInOrder(GpuSupplier<?> work) {
        same(work);
        Schedules.force("as one nest,terms");
        same(work);
        assertTrue(gpu.explain(work).toString().contains("in Java's order"), gpu.explain(work)::toString);
        Schedules.release();
    }

    static float[] weigh(int[] keys, float[] weights, float[] bins) {
        for (int i = 0; i < keys.length; i++) {
            bins[keys[i]] += weights[i];
        }
        return bins;
    }

    static float[] totals(float[] points, int[] labels, int width, int stride, float[] sums) {
        for (int i = 0; i < labels.length; i++) {
            for (int d = 0; d < width; d++) {
                sums[labels[i] * stride + d] += points[i * width + d];
            }
        }
        return sums;
    }

    /** Long segments, short ones, one of each pass count, and more bins than updates. */
    @ParameterizedTest
    @CsvSource({"1, 1", "20000, 1", "20000, 3", "20000, 19", "20000, 255", "20000, 256", "9000, 5000", "700, 70000"})
    void weightsIntoBins(int count, int length) {
        int[] keys = in.ints(count, 0, length);
        float[] weights = in.floats(count);
        float[] bins = in.floats(length);
        sameInOrder(() -> weigh(keys, weights, bins));
    }

    /** Rows that are aligned, that lie apart, that overlap in part, and that are empty. */
    @ParameterizedTest
    @CsvSource({"24, 24", "24, 48", "24, 25", "24, 7", "1, 1", "0, 3"})
    void rowsIntoClusters(int width, int stride) {
        int[] labels = in.ints(2500, 0, 2);
        labels[77] = 9;
        float[] points = in.floats(labels.length * width);
        float[] sums = in.floats(10 * stride + width);
        Schedules.force("as one nest,terms");
        sameEvenIfIdle(() -> totals(points, labels, width, stride, sums));
    }

    @NeedsGpu
    @Test
    void updatesCarryFromStripToStrip() {
        int[] labels = in.ints(600_000, 0, 200);
        float[] points = in.floats(labels.length * 60);
        same(() -> totals(points, labels, 60, 60, new float[200 * 60]));
        int[] keys = in.ints(points.length, 0, 37);
        same(() -> weigh(keys, points, new float[37]));
    }

    @Test
    void rowsOfAMatrixBesideCountsAndATotal() {
        int[] labels = in.ints(900, 0, 7);
        double[][] points = new double[labels.length][];
        Arrays.setAll(points, i -> in.doubles(20));
        double[][] sums = new double[7][20];
        int[] counts = new int[7];
        sameInOrder(() -> {
            double all = 0;
            for (int i = 0; i < labels.length; i++) {
                counts[labels[i]]++;
                for (int d = 0; d < 20; d++) {
                    sums[labels[i]][d] += points[i][d];
                    all += points[i][d];
                }
            }
            return all;
        });
    }

    @Test
    void severalSitesUnderConditionsAndProducts() {
        int[] from = in.ints(4000, 0, 50);
        int[] to = in.ints(4000, 0, 50);
        double[] flow = in.doubles(4000);
        double[] net = new double[50];
        double[] scale = in.doubles(50);
        sameInOrder(() -> {
            for (int e = 0; e < flow.length; e++) {
                net[from[e]] -= flow[e];
                if (flow[e] > 0.3) {
                    net[to[e]] += flow[e] / 3;
                }
                scale[to[e]] *= 0.5 + flow[e];
            }
            return net;
        });
    }

    @Test
    void pairsOfBodies() {
        int n = 90;
        float[] x = in.floats(n);
        float[] force = new float[n];
        sameInOrder(() -> {
            for (int i = 0; i < n; i++) {
                for (int j = i + 1; j < n; j++) {
                    float pull = (x[j] - x[i]) / (0.01f + (x[j] - x[i]) * (x[j] - x[i]));
                    force[i] += pull;
                    force[j] -= pull;
                }
            }
            return force;
        });
    }

    @Test
    void aSparseMatrixTransposedTimesAVector() {
        int[] starts = new int[801];
        for (int row = 0; row < 800; row++) {
            starts[row + 1] = starts[row] + row * 7 % 11;
        }
        int[] columns = in.ints(starts[800], 0, 60);
        double[] values = in.doubles(columns.length);
        sameInOrder(() -> {
            double[] y = new double[60];
            for (int row = 0; row < starts.length - 1; row++) {
                for (int k = starts[row]; k < starts[row + 1]; k++) {
                    y[columns[k]] += values[k] * row;
                }
            }
            return y;
        });
    }

    static float[] both(int[] keys, float[] weights, float[] first, float[] second) {
        for (int i = 0; i < keys.length; i++) {
            first[keys[i]] += weights[i];
            second[keys[i] / 2] += 1 / weights[i];
        }
        return first;
    }

    @Test
    void twoNamesForOneArray() {
        int[] keys = in.ints(N, 0, 9);
        float[] weights = in.floats(N);
        float[] bins = new float[9];
        float[] others = new float[9];
        sameInOrder(() -> both(keys, weights, bins, others));
        sameInOrder(() -> both(keys, weights, bins, bins));
    }

    @Test
    void aKeyOutOfBoundsWritesNothing() {
        int[] labels = in.ints(N, 0, 4);
        float[] points = in.floats(N * 24);
        float[] sums = new float[4 * 24 - 5];
        Schedules.force("as one nest,terms");
        sameFault(ArrayIndexOutOfBoundsException.class, () -> totals(points, labels, 24, 24, sums));
        sameFault(NullPointerException.class, () -> weigh(labels, points, labels.length > 0 ? null : sums));
    }

    @Test
    void rowsWhosePrivateSumsDoNotFitAThread() {
        float[] t = in.floats(100);
        int span = 413 + t.length;
        same(() -> {
            float[] out = new float[5 * span];
            for (int r = 0; r < 5; r++) {
                float[] sums = new float[span];
                for (float start : t) {
                    float w = start * (r + 1);
                    for (int k = 0; k < span; k++) {
                        sums[k] += w;
                        w = w * 0.5f + 1;
                    }
                }
                System.arraycopy(sums, 0, out, r * span, span);
            }
            return out;
        });
    }

    @ParameterizedTest
    @CsvSource({"9000, 2", "9000, 700"})
    void wideAndFusedUpdates(int count, int length) {
        int[] keys = in.ints(count, 0, length);
        double[] wide = in.doubles(count);
        float[] weights = in.floats(count), bins = in.floats(length);
        sameInOrder(() -> {
            for (int i = 0; i < count; i++) {
                bins[keys[i]] -= wide[i];
                bins[keys[count - 1 - i]] += weights[i];
            }
            return bins;
        });
        sameInOrder(() -> {
            for (int i = 0; i < count; i++) {
                bins[keys[i]] = Math.fma(weights[i], 0.3f, bins[keys[i]]);
                if (i % 3 == 0) bins[keys[i / 2]] += weights[i];
            }
            return bins;
        });
    }

    static double[] gradient(double[] x, double[] y, double[] w, int width) {
        double[] gradient = new double[width];
        for (int i = 0; i < y.length; i++) {
            double error = -y[i];
            for (int j = 0; j < width; j++) error += x[i * width + j] * w[j];
            for (int j = 0; j < width; j++) gradient[j] += error * x[i * width + j];
        }
        return gradient;
    }

    @Test
    void manyRowsThatUpdateTheSameElementsAreNotLaunchedOneByOne() {
        double[] x = in.doubles(3000 * 8), y = in.doubles(3000), w = in.doubles(8);
        int width = in.opaque(8);
        long before = gpu.stats().kernelLaunches();
        same(() -> gradient(x, y, w, width));
        same(() -> gradient(x, y, w, 8));
        assertTrue(gpu.stats().kernelLaunches() - before < 40, gpu.stats()::toString);
    }

    @Test
    void rowsOfAMatrixIntoClusters() {
        int width = in.opaque(5);
        int[] labels = in.ints(20_000, 0, 16);
        float[][] points = new float[labels.length][], sums = new float[16][width];
        Arrays.setAll(points, i -> in.floats(width));
        GpuSupplier<float[][]> work = () -> {
            for (int i = 0; i < labels.length; i++) {
                for (int d = 0; d < width; d++) sums[labels[i]][d] += points[i][d];
            }
            return sums;
        };
        same(work);
        assertTrue(gpu.explain(work).toString().contains("recorded"), gpu.explain(work)::toString);
    }
}
