package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.GpuKernel;
import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.util.Arrays;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A matrix product is tiled however its loops are written, and on tensor cores keeps its type's accuracy. */
class ProductOrderTest extends DeviceTest {
    private void isTiled(IntFunction<GpuSupplier<?>> ofSize) {
        Widths.requireWide("tiled", gpu.explain(ofSize.apply(1024)));
        GpuSupplier<?> small = ofSize.apply(37);
        same(small);
        Schedules.force("expanded,distributed,tiled");
        assertTrue(gpu.explain(small).toString().contains("_tiled"), gpu.explain(small)::toString);
        same(small);
    }

    private double[][] matrix(int rows, int columns) {
        double[][] matrix = new double[rows][];
        Arrays.setAll(matrix, row -> in.doubles(columns));
        return matrix;
    }

    /** JAMA's order. */
    static double[][] byCopiedColumns(double[][] a, double[][] b, int rows, int inner, int columns) {
        double[][] c = new double[rows][columns];
        double[] column = new double[inner];
        for (int j = 0; j < columns; j++) {
            for (int k = 0; k < inner; k++) column[k] = b[k][j];
            for (int i = 0; i < rows; i++) {
                double[] row = a[i];
                double sum = 0;
                for (int k = 0; k < inner; k++) sum += row[k] * column[k];
                c[i][j] = sum;
            }
        }
        return c;
    }

    @Test
    void eachColumnIsCopiedToScratch() {
        isTiled(n -> {
            double[][] a = matrix(n + 2, n), b = matrix(n, n + 4);
            return () -> byCopiedColumns(a, b, n + 2, n, n + 4);
        });
    }

    /** The order of commons-math's {@code Array2DRowRealMatrix}, which takes the sizes from the arrays. */
    static double[][] byCopiedColumnsOfRows(double[][] a, double[][] b) {
        double[][] c = new double[a.length][b[0].length];
        double[] column = new double[b.length];
        for (int j = 0; j < b[0].length; j++) {
            for (int k = 0; k < b.length; k++) column[k] = b[k][j];
            for (int i = 0; i < a.length; i++) {
                double[] row = a[i], out = c[i];
                double sum = 0;
                for (int k = 0; k < column.length; k++) sum += row[k] * column[k];
                out[j] = sum;
            }
        }
        return c;
    }

    @Test
    void theSizesComeFromTheArrays() {
        isTiled(n -> {
            double[][] a = matrix(n + 2, n), b = matrix(n, n + 4);
            return () -> byCopiedColumnsOfRows(a, b);
        });
    }

    /** EJML's order for large matrices: running indices, and a first term that is assigned. */
    static double[] byRunningIndices(double[] a, double[] b, double[] c, int rows, int inner, int columns) {
        int rowStart = 0;
        for (int i = 0; i < rows; i++) {
            int inA = i * inner, inB = 0, inC = rowStart, end = columns;
            double scale = a[inA++];
            while (inB < end) c[inC++] = scale * b[inB++];
            while (inB != inner * columns) {
                inC = rowStart;
                end = inB + columns;
                scale = a[inA++];
                while (inB < end) c[inC++] += scale * b[inB++];
            }
            rowStart += columns;
        }
        return c;
    }

    /** EJML's order for small matrices. */
    static double[] bySteppingDownColumns(double[] a, double[] b, double[] c, int rows, int inner, int columns) {
        int rowStart = 0, next = 0;
        for (int i = 0; i < rows; i++) {
            for (int j = 0; j < columns; j++) {
                double sum = 0;
                for (int inA = rowStart, inB = j; inA < rowStart + inner; inB += columns) sum += a[inA++] * b[inB];
                c[next++] = sum;
            }
            rowStart += inner;
        }
        return c;
    }

    static double[] byOuterProducts(double[] a, double[] b, double[] c, int rows, int inner, int columns) {
        for (int k = 0; k < inner; k++) {
            for (int i = 0; i < rows; i++) {
                for (int j = 0; j < columns; j++) c[i * columns + j] += a[i * inner + k] * b[k * columns + j];
            }
        }
        return c;
    }

    @Test
    void indicesRunOnAndTheFirstTermIsAssigned() {
        isTiled(n -> {
            double[] a = in.doubles((n + 2) * n), b = in.doubles(n * (n + 4)), c = in.doubles((n + 2) * (n + 4));
            return () -> byRunningIndices(a, b, c, n + 2, n, n + 4);
        });
    }

    @Test
    void anIndexStepsDownEachColumn() {
        isTiled(n -> {
            double[] a = in.doubles((n + 2) * n), b = in.doubles(n * (n + 4)), c = in.doubles((n + 2) * (n + 4));
            return () -> bySteppingDownColumns(a, b, c, n + 2, n, n + 4);
        });
    }

    @Test
    void theSummedLoopIsOutermost() {
        isTiled(n -> {
            double[] a = in.doubles((n + 2) * n), b = in.doubles(n * (n + 4)), c = in.doubles((n + 2) * (n + 4));
            return () -> byOuterProducts(a, b, c, n + 2, n, n + 4);
        });
    }

    @GpuKernel(fastMath = true)
    static float[] fast(float[] a, float[] b, int n, int inner) {
        return TilingTest.product(a, b, n, n, inner);
    }

    @GpuKernel(fastMath = true)
    static double[] fast(double[] a, double[] b, int n, int inner) {
        return byOuterProducts(a, b, new double[n * n], n, inner, n);
    }

    @GpuKernel(fastMath = true)
    static float[] fastLower(float[] a, float[] b, int n) {
        float[] c = new float[n * n];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                for (int k = 0; k <= i; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
            }
        }
        return c;
    }

    /** Those for doubles came last. */
    private static void assumeTensorCores() {
        assumeTrue(Double.parseDouble(TestDevice.get().computeCapability()) >= 9);
    }

    private void onTensorCores(double tolerance, GpuSupplier<?> work) {
        Schedules.force("tensor,as one nest,updates apart");
        assertTrue(gpu.explain(work).toString().contains("_tensor"), gpu.explain(work)::toString);
        close(tolerance, work);
    }

    /** Plain TF32 would be out by a hundred times the tolerance, and floats for doubles by a million times. */
    @ParameterizedTest
    @CsvSource({"33, 3", "64, 64", "20, 523"})
    void tensorCoresKeepTheAccuracyOfTheType(int n, int inner) {
        assumeTensorCores();
        float[] a = in.floats(n * inner), b = in.floats(n * inner);
        double[] x = in.doubles(n * inner), y = in.doubles(n * inner);
        onTensorCores(2e-6, () -> fast(a, b, n, inner));
        onTensorCores(1e-14, () -> fast(x, y, n, inner));
    }

    @Test
    void valuesThatAreNotFiniteReachOnlyTheirOwnSums() {
        assumeTensorCores();
        int n = in.opaque(40);
        float[] a = in.floats(n * n), b = in.floats(n * n);
        a[3 * n + 1] = Float.NaN;
        a[5 * n + 30] = Float.POSITIVE_INFINITY;
        b[20 * n + 7] = Float.NEGATIVE_INFINITY;
        a[25 * n + 20] = 0;
        a[9 * n + 2] = Float.MAX_VALUE;
        double[] x = new double[n * n], y = new double[n * n];
        Arrays.setAll(x, i -> a[i]);
        Arrays.setAll(y, i -> b[i]);
        onTensorCores(2e-6, () -> fast(a, b, n, n));
        onTensorCores(2e-6, () -> fastLower(a, b, n));
        onTensorCores(1e-14, () -> fast(x, y, n, n));
    }

    @Test
    void largeFastProductsChooseTensorCores() {
        assumeTensorCores();
        int n = in.opaque(2048);
        float[] a = new float[n * n];
        double[] x = new double[n * n];
        Widths.requireWide("tensor", gpu.explain(() -> fast(a, a, n, n)));
        Widths.requireWide("tensor", gpu.explain(() -> fast(x, x, n, n)));
    }
}
