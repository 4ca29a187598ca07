package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nests that share data between iterations, at sizes that leave every tile ragged, keep the JVM's bits. */
class TilingTest extends DeviceTest {
    private void tiled(String kernel, GpuSupplier<?> work) {
        Schedules.force(kernel + ",as one nest,updates apart");
        assertTrue(gpu.explain(work).toString().contains("_" + kernel), gpu.explain(work)::toString);
        same(work);
    }

    static float[] product(float[] a, float[] b, int m, int n, int k) {
        float[] c = new float[m * n];
        for (int i = 0; i < m; i++) {
            for (int j = 0; j < n; j++) {
                float sum = 0;
                for (int p = 0; p < k; p++) sum += a[i * k + p] * b[p * n + j];
                c[i * n + j] = sum;
            }
        }
        return c;
    }

    static float[] productInKijOrder(float[] a, float[] b, float[] c, int m, int n, int k) {
        for (int p = 0; p < k; p++) {
            for (int i = 0; i < m; i++) {
                float scale = a[i * k + p];
                for (int j = 0; j < n; j++) c[i * n + j] += scale * b[p * n + j];
            }
        }
        return c;
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 1", "3, 5, 2", "32, 32, 32", "67, 131, 37", "129, 65, 40"})
    void matrixProducts(int m, int n, int k) {
        float[] a = in.floats(m * k), b = in.floats(k * n), c = in.floats(m * n);
        tiled("tiled64", () -> product(a, b, m, n, k));
        tiled("tiled128", () -> product(a, b, m, n, k));
        tiled("tiled64", () -> productInKijOrder(a, b, c, m, n, k));
    }

    @Test
    void aProductWithEnoughPointsForLargeTiles() {
        int[] size = {33, 128 * 100 + 5, 33};
        int m = size[0], n = size[1], k = size[2];
        float[] a = in.floats(m * k), b = in.floats(k * n);
        tiled("tiled128", () -> product(a, b, m, n, k));
    }

    @Test
    void distancesBetweenTheRowsOfTwoMatrices() {
        double[][] points = new double[70][], centres = new double[45][];
        Arrays.setAll(points, row -> in.doubles(35));
        Arrays.setAll(centres, row -> in.doubles(35));
        tiled("tiled64", () -> {
            double[][] distances = new double[points.length][centres.length];
            for (int i = 0; i < points.length; i++) {
                for (int j = 0; j < centres.length; j++) {
                    double sum = i;
                    for (int d = 0; d < points[0].length; d++) {
                        sum += (points[i][d] - centres[j][d]) * (points[i][d] - centres[j][d]);
                    }
                    if (j != 3) distances[i][j] = Math.sqrt(sum);
                }
            }
            return distances;
        });
    }

    @Test
    void aBatchOfProductsOfBytes() {
        byte[] a = in.bytes(3 * 40 * 40), b = in.bytes(3 * 40 * 40);
        int n = a.length / 120;
        tiled("tiled64", () -> {
            int[] c = new int[a.length];
            for (int batch = 0; batch < a.length / (n * n); batch++) {
                for (int i = 0; i < n; i++) {
                    for (int j = 0; j < n; j++) {
                        int at = batch * n * n;
                        for (int p = n - 1; p >= 0; p--) c[at + i * n + j] += a[at + i * n + p] * b[at + p * n + j];
                    }
                }
            }
            return c;
        });
    }

    @ParameterizedTest
    @CsvSource({"32, 64", "131, 67"})
    void transposes(int rows, int columns) {
        float[] a = in.floats(rows * columns);
        double[] wide = in.doubles(rows * columns), out = in.doubles(rows * columns);
        tiled("transposed", () -> {
            for (int r = 0; r < rows; r++) {
                for (int c = 0; c < columns; c++) out[c * rows + r] += a[r * columns + c] * wide[r * columns + c];
            }
            return out;
        });
        tiled("transposed", () -> {
            float[] turned = new float[a.length];
            for (int r = 0; r < rows; r++) {
                for (int c = 0; c < columns; c++) turned[c * rows + rows - 1 - r] = a[r * columns + c];
            }
            return turned;
        });
    }

    static float[] blur(float[] image, float[] weights, int w, int h, int radius) {
        float[] out = new float[w * h];
        for (int y = 0; y < h; y++) {
            for (int x = 0; x < w; x++) {
                float sum = 0;
                for (int dy = -radius; dy <= radius; dy++) {
                    for (int dx = -radius; dx <= radius; dx++) {
                        if (x + dx < 0 || x + dx >= w || y + dy < 0 || y + dy >= h) continue;
                        sum += image[(y + dy) * w + x + dx] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
                    }
                }
                out[y * w + x] = sum;
            }
        }
        return out;
    }

    @ParameterizedTest
    @CsvSource({"64, 32, 1", "71, 45, 3"})
    void windowsThatSkipTheBorder(int w, int h, int radius) {
        float[] image = in.floats(w * h), weights = in.floats(49);
        tiled("columns", () -> blur(image, weights, w, h, radius));
        tiled("columns", () -> blur(image, weights, w, h, 2));
    }

    static float[] rowProducts(float[] a, float[] x, float[] y) {
        for (int i = 0; i < y.length; i++) {
            for (int j = 0; j < x.length; j++) y[i] += a[i * x.length + j] * x[j];
        }
        return y;
    }

    static float[] centred(float[] a, int[] peaks, int columns) {
        for (int i = 0; i < peaks.length; i++) {
            float best = Float.NEGATIVE_INFINITY, total = 0;
            int at = -1;
            for (int j = 0; j < columns; j++) {
                if (a[i * columns + j] > best) {
                    best = a[i * columns + j];
                    at = j;
                }
            }
            peaks[i] = at;
            for (int j = 0; j < columns; j++) total = total * 0.5f + (a[i * columns + j] -= best);
            for (int j = columns - 1; j >= 0; j--) a[i * columns + j] /= total;
        }
        return a;
    }

    @ParameterizedTest
    @CsvSource({"1, 32", "37, 300", "70, 259"})
    void rowsKeepTheOrderOfTheirSums(int rows, int columns) {
        float[] a = in.floats(rows * columns), x = in.floats(columns), y = in.floats(rows);
        int[] peaks = new int[rows];
        tiled("rows", () -> rowProducts(a, x, y));
        tiled("rows", () -> centred(a, peaks, columns));
    }

    @ParameterizedTest
    @CsvSource({"33, 8, 1", "300, 21, 13"})
    void nearestCentres(int n, int k, int dimensions) {
        float[] points = in.floats(n * dimensions), centres = in.floats(k * dimensions);
        tiled("pairs", () -> {
            int[] nearest = new int[n];
            for (int p = 0; p < n; p++) {
                float least = Float.MAX_VALUE;
                for (int c = 0; c < k; c++) {
                    float distance = 0;
                    for (int d = 0; d < dimensions; d++) {
                        distance += Math.abs(points[p * dimensions + d] - centres[c * dimensions + d]);
                    }
                    if (distance < least) {
                        least = distance;
                        nearest[p] = c;
                    }
                }
            }
            return nearest;
        });
    }

    @Test
    void columnSumsStayInRegisters() {
        float[] a = in.floats(50 * 300), sums = in.floats(300);
        GpuSupplier<float[]> work = () -> {
            for (int i = 0; i < a.length / sums.length; i++) {
                for (int j = 0; j < sums.length; j++) sums[j] += a[i * sums.length + j];
            }
            return sums;
        };
        tiled("across", work);
        tiled("flat", work);
    }

    @Test
    void anOperandThatIsTooShortFaultsAsOnTheJvm() {
        float[] a = in.floats(40 * 40), b = in.floats(40 * 40 - 1);
        int n = a.length / 40;
        sameFault(ArrayIndexOutOfBoundsException.class, () -> product(a, b, n, n, n));
    }
}
