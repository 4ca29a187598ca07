package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Loop nests over flat arrays, with sizes known only at submit. */
class NestTest extends DeviceTest {
    static float[] transpose(float[] a, int rows, int columns) {
        float[] out = new float[a.length];
        for (int r = 0; r < rows; r++) {
            for (int c = 0; c < columns; c++) out[c * rows + r] = a[r * columns + c];
        }
        return out;
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "1, 300", "300, 1", "33, 65", "64, 64", "70000, 2", "2, 70000"})
    void anyShape(int rows, int columns) {
        float[] a = in.floats(rows * columns);
        same(() -> transpose(a, rows, columns));
    }

    @ParameterizedTest
    @CsvSource({"0, 5", "5, 0", "-3, -4"})
    void anEmptyNest(int rows, int columns) {
        float[] a = in.floats(12);
        sameEvenIfIdle(() -> transpose(a, rows, columns));
    }

    @Test
    void aNestLargerThanItsArrayFaults() {
        float[] a = in.floats(33 * 65 - 1);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> transpose(a, 33, 65));
    }

    private final int width = in.opaque(37);
    private final int height = width - 14;
    private final int[] image = in.ints(width * height);

    @Test
    void columnsOutsideRows() {
        same(() -> {
            for (int x = 0; x < width; x++) {
                for (int y = 0; y < height; y++) image[y * width + x] += x - y;
            }
            return image;
        });
    }

    @Test
    void bothLoopsDescendInStrides() {
        same(() -> {
            for (int y = height - 1; y >= 0; y -= 2) {
                for (int x = width - 1; x > 0; x -= 3) image[x + width * y] = x * y;
            }
            return image;
        });
    }

    @Test
    void threeAndFourLevels() {
        int depth = height / 5;
        same(() -> {
            int[] out = new int[depth * height * width * 3];
            for (int z = 0; z < depth; z++) {
                for (int y = 0; y < height; y++) {
                    for (int x = 0; x < width; x++) {
                        for (int c = 0; c < 3; c++) out[((z * height + y) * width + x) * 3 + c] = z - y * x + c;
                    }
                }
            }
            return out;
        });
    }

    @Test
    void triangles() {
        same(() -> {
            int[] out = new int[height * height];
            for (int i = 0; i < height; i++) {
                for (int j = 0; j <= i; j++) out[i * height + j] = image[i] * image[j];
            }
            for (int i = 0; i < height; i++) {
                for (int j = i + 1; j < height; j++) out[i * height + j] = -image[j];
            }
            return out;
        });
    }

    @Test
    void transposeInPlace() {
        same(() -> {
            for (int i = 0; i < height; i++) {
                for (int j = 0; j < i; j++) {
                    int held = image[i * height + j];
                    image[i * height + j] = image[j * height + i];
                    image[j * height + i] = held;
                }
            }
            return image;
        });
    }

    @Test
    void statementsAroundTheInnerLoop() {
        same(() -> {
            long[] totals = new long[height];
            for (int y = 0; y < height; y++) {
                int row = y * width, first = image[row];
                for (int x = 0; x < width; x++) totals[y] += image[row + x] -= first;
                totals[y] /= width;
            }
            return totals;
        });
    }

    @Test
    void aRunningSumAlongEachRow() {
        same(() -> {
            for (int y = 0; y < height; y++) {
                for (int x = 1; x < width; x++) image[y * width + x] += image[y * width + x - 1];
            }
            return image;
        });
    }

    @Test
    void aRunningSumDownEachColumn() {
        same(() -> {
            for (int y = 1; y < height; y++) {
                for (int x = 0; x < width; x++) image[y * width + x] += image[(y - 1) * width + x];
            }
            return image;
        });
    }

    @Test
    void aWavefrontDependsOnBothLoops() {
        sameOrRefused(() -> {
            for (int y = 1; y < height; y++) {
                for (int x = 1; x < width; x++) {
                    image[y * width + x] = image[y * width + x - 1] ^ image[(y - 1) * width + x];
                }
            }
            return image;
        });
    }

    @Test
    void aStencilWithClampedEdges() {
        same(() -> {
            int[] out = new int[image.length];
            for (int y = 0; y < height; y++) {
                for (int x = 0; x < width; x++) {
                    for (int d = -2; d <= 2; d++) {
                        int row = Math.max(0, Math.min(height - 1, y + d));
                        out[y * width + x] += image[row * width + Math.floorMod(x + d, width)];
                    }
                }
            }
            return out;
        });
    }

    @Test
    void aWindowWithinALargerImage() {
        same(() -> {
            for (int y = 3; y < height - 2; y++) {
                for (int x = 5; x < width - 1; x++) image[y * width + x] >>= 1;
            }
            return image;
        });
    }

    @Test
    void aCursorInPlaceOfTheSubscript() {
        same(() -> {
            int at = 0;
            for (int y = 0; y < height; y++) {
                for (int x = 0; x < width; x++) image[at++] = x ^ y;
            }
            return image;
        });
    }

    @Test
    void tilesWithRaggedEdges() {
        same(() -> {
            for (int start = 0; start < image.length; start += 16) {
                for (int i = start; i < Math.min(start + 16, image.length); i++) image[i] -= start;
            }
            return image;
        });
    }

    @Test
    void rowsOfASparseMatrix() {
        int[] starts = ints(height + 1, r -> r * r);
        int[] columns = in.ints(height * height, 0, width);
        float[] entries = in.floats(columns.length), x = in.floats(width);
        same(() -> floats(height, r -> {
            float sum = 0;
            for (int k = starts[r]; k < starts[r + 1]; k++) sum += entries[k] * x[columns[k]];
            return sum;
        }));
    }

    static float[] productByRows(float[] a, float[] b, int m, int n, int k) {
        float[] c = new float[m * n];
        for (int i = 0; i < m; i++) {
            for (int p = 0; p < k; p++) {
                for (int j = 0; j < n; j++) c[i * n + j] += a[i * k + p] * b[p * n + j];
            }
        }
        return c;
    }

    static float[] productByColumns(float[] a, float[] b, float[] c, int m, int n, int k) {
        for (int j = 0; j < n; j++) {
            for (int i = 0; i < m; i++) {
                for (int p = 0; p < k; p++) c[i * n + j] += a[i * k + p] * b[p * n + j];
            }
        }
        return c;
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 1", "19, 35, 9", "130, 129, 3"})
    void matrixProductsKeepTheOrderOfTheirSums(int m, int n, int k) {
        float[] a = in.floats(m * k), b = in.floats(k * n), c = in.floats(m * n);
        same(() -> productByRows(a, b, m, n, k));
        same(() -> productByColumns(a, b, c, m, n, k));
    }

    @Test
    void aCountAcrossAnInnerLoopThatMayWrap() {
        int[] sizes = {6, 22, 2};
        int rows = sizes[0], columns = sizes[1], step = sizes[2];
        same(() -> {
            int count = 5;
            for (int r = 0; r < rows; r++) for (int c = columns; c >= step; c -= step) count++;
            return count;
        });
    }

    @Test
    void aMatrixProductIntoOneOfItsFactors() {
        float[] a = in.floats(81), b = in.floats(81);
        sameOrRefused(() -> productByColumns(a, b, a, 9, 9, 9));
    }
}
