package dev.cortado.compiler;

import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nests that are independent only when their subscripts are read as rows and columns. */
class MatrixDependenceTest extends DeviceTest {
    private static final int BLOCK = 8;
    private static final int SIDE = 21;

    static float[] blockedProduct(int n, int width, float[] a, float[] b, float[] c) {
        for (int ii = 0; ii < n; ii += BLOCK)
            for (int jj = 0; jj < n; jj += BLOCK)
                for (int kk = 0; kk < n; kk += BLOCK)
                    for (int i = ii; i < Math.min(ii + BLOCK, n); i++)
                        for (int j = jj; j < Math.min(jj + BLOCK, n); j++)
                            for (int k = kk; k < Math.min(kk + BLOCK, n); k++)
                                c[i * width + j] += a[i * n + k] * b[k * n + j];
        return c;
    }

    static int[] blockedTranspose(int n, int width, int[] a, int[] t) {
        for (int ii = 0; ii < n; ii += BLOCK)
            for (int jj = 0; jj < n; jj += BLOCK)
                for (int i = ii; i < (ii + BLOCK < n ? ii + BLOCK : n); i++)
                    for (int j = jj; j < (jj + BLOCK > n ? n : jj + BLOCK); j++) t[j * width + i] = a[i * n + j];
        return t;
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 17, SIDE})
    void blocksWhoseLastIsCutShort(int n) {
        float[] a = in.floats(n * n), b = in.floats(n * n), c = in.floats(n * n);
        int[] from = in.ints(n * n), to = new int[n * n];
        sameInLaunches(1, () -> blockedProduct(n, n, a, b, c));
        sameInLaunches(1, () -> blockedTranspose(n, n, from, to));
        sameOrRefused(() -> blockedTranspose(n, n - 1, from, to));
        sameOrRefused(() -> blockedTranspose(n, n + 1, from, to));
    }

    static double[][] distances(double[] x) {
        double[][] d = new double[x.length][x.length];
        for (int i = 0; i < x.length; i++)
            for (int j = i; j < x.length; j++) d[i][j] = d[j][i] = Math.abs(x[i] - x[j]);
        return d;
    }

    static int[] mirrorLower(int n, int width, int[] x, int[] d) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j <= i; j++) d[i * width + j] = d[j * width + i] = x[i] - 2 * x[j];
        }
        return d;
    }

    static int[] mirrorUpper(int n, int[] x, int[] d) {
        for (int i = 0; i < n; i++) {
            d[i * n + i] = x[i];
            for (int j = i + 1; j < n; j++) d[i * n + j] = d[j * n + i] = x[i] - 2 * x[j];
        }
        return d;
    }

    static int[] symmetrise(int[] d) {
        for (int i = 0; i < 16; i++)
            for (int j = 0; j < i + 1; j++) d[(i << 4) + j] = d[(j << 4) + i] = d[(i << 4) + j] - 2 * d[(j << 4) + i];
        return d;
    }

    @Test
    void aTriangleThatIsMirrored() {
        Schedules.force("distributed");
        double[] points = in.doubles(SIDE);
        int[] x = in.ints(SIDE), d = in.ints(SIDE * SIDE);
        sameInLaunches(1, () -> distances(points));
        sameInLaunches(1, () -> mirrorLower(x.length, x.length, x, d));
        sameInLaunches(1, () -> mirrorLower(SIDE, SIDE, x, d));
        sameInLaunches(2, () -> mirrorUpper(x.length, x, d));
        sameInLaunches(1, () -> symmetrise(d));
        sameOrRefused(() -> mirrorLower(x.length, x.length - 1, x, d));
    }

    static int[] swapAcross(int n, int[] a) {
        for (int i = 0; i < n; i++)
            for (int j = i + 1; j < n; j++) swap(a, i * n + j, j * n + i);
        return a;
    }

    static int[] swapFrom(int n, int lead, int slope, int[] a) {
        for (int i = 0; i < n; i++)
            for (int j = Math.max(0, slope * i + lead); j < n; j++) swap(a, i * n + j, j * n + i);
        return a;
    }

    static int[] swapOverlapping(int n, int[] a) {
        for (int i = 1; i < n; i++)
            for (int j = i - 1; j < n; j++) swap(a, i * n + j, j * n + i);
        return a;
    }

    private static void swap(int[] a, int x, int y) {
        int kept = a[x];
        a[x] = 3 * a[y];
        a[y] = kept + 1;
    }

    @Test
    void aTransposeInPlace() {
        int n = SIDE;
        int[] a = in.ints(n * n);
        sameInLaunches(1, () -> swapAcross(n, a));
        sameOrRefused(() -> swapOverlapping(n, a));
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "-1, 1", "0, 1", "3, -1"})
    void trianglesThatMayOverlap(int lead, int slope) {
        int[] a = in.ints(SIDE * SIDE);
        sameOrRefused(() -> swapFrom(SIDE, lead, slope, a));
    }

    static float[][] orthogonalise(float[][] x, int columns) {
        for (int k = 0; k < columns; k++) {
            for (int j = k + 1; j < columns; j++) {
                float overlap = 0;
                for (float[] row : x) overlap += row[k] * row[j];
                for (float[] row : x) row[j] -= row[k] * overlap / x.length;
            }
        }
        return x;
    }

    @Test
    void stepsThatEachUpdateTheLaterColumns() {
        float[][] x = new float[SIDE][];
        Arrays.setAll(x, row -> in.floats(6));
        sameInLaunches(1, () -> orthogonalise(x, x[0].length));
    }

    static float[] scanRows(int rows, int columns, float[] a) {
        float[] totals = new float[rows];
        for (int i = 0; i < rows; i++) {
            float sum = i;
            for (int j = 0; j < columns; j++) a[i * columns + j] = sum += a[i * columns + j];
            totals[i] = sum;
        }
        return totals;
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 5})
    void rowsOfAnyLength(int columns) {
        float[] a = in.floats(SIDE * columns);
        same(() -> scanRows(SIDE, columns, a));
    }
}
