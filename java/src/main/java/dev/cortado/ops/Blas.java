package dev.cortado.ops;

import static dev.cortado.ops.Shapes.apart;
import static dev.cortado.ops.Shapes.fits;
import static dev.cortado.ops.Shapes.overlap;
import static dev.cortado.ops.Shapes.positive;
import static dev.cortado.ops.Shapes.product;
import static dev.cortado.ops.Shapes.size;
import static dev.cortado.ops.Shapes.writes;

import dev.cortado.SmallFloats;

/**
 * Dense linear algebra, by cuBLAS and cuBLASLt on a GPU.
 *
 * <p>In every product A is {@code m} by {@code k}, B is {@code k} by {@code n} and C is {@code m} by {@code n}. A
 * transposed operand is stored the other way round: A as {@code k} rows of {@code m}, B as {@code n} rows of {@code k}.
 *
 * <p>An operand starts at its array's first element, or at the offset that follows the array. With offsets, the output
 * may be in the same array as an input, provided that the two do not overlap.
 */
public final class Blas {
    private Blas() {}

    /** {@code C = alpha A B + beta C}, with every bit of its inputs. */
    public static void sgemm(int m, int n, int k, float alpha, float[] a, float[] b, float beta, float[] c) {
        sgemm(false, false, m, n, k, alpha, a, b, beta, c);
    }

    /** {@code C = alpha A B + beta C}. */
    public static void dgemm(int m, int n, int k, double alpha, double[] a, double[] b, double beta, double[] c) {
        dgemm(false, false, m, n, k, alpha, a, b, beta, c);
    }

    /** {@code C = alpha A B + beta C}, where A and B may be stored transposed. */
    public static void sgemm(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha, float[] a,
            float[] b, float beta, float[] c) {
        sgemmBatched(transposeA, transposeB, m, n, k, alpha, a, 0, b, 0, beta, c, 0, 1);
    }

    /** {@code C = alpha A B + beta C}, where A and B may be stored transposed. */
    public static void dgemm(boolean transposeA, boolean transposeB, int m, int n, int k, double alpha, double[] a,
            double[] b, double beta, double[] c) {
        dgemmBatched(transposeA, transposeB, m, n, k, alpha, a, 0, b, 0, beta, c, 0, 1);
    }

    /** As {@code sgemm}, on matrices that start at offsets. */
    public static void sgemm(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha, float[] a,
            int offsetA, float[] b, int offsetB, float beta, float[] c, int offsetC) {
        sgemmBatched(transposeA, transposeB, m, n, k, alpha, a, offsetA, 0, b, offsetB, 0, beta, c, offsetC, 0, 1);
    }

    /** As {@code dgemm}, on matrices that start at offsets. */
    public static void dgemm(boolean transposeA, boolean transposeB, int m, int n, int k, double alpha, double[] a,
            int offsetA, double[] b, int offsetB, double beta, double[] c, int offsetC) {
        dgemmBatched(transposeA, transposeB, m, n, k, alpha, a, offsetA, 0, b, offsetB, 0, beta, c, offsetC, 0, 1);
    }

    /**
     * {@code batch} products, whose matrices start a stride apart. A stride of zero shares one A or B between them.
     * The matrices of C must not overlap.
     */
    public static void sgemmBatched(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha,
            float[] a, int strideA, float[] b, int strideB, float beta, float[] c, int strideC, int batch) {
        apart("c", c == a || c == b);
        sgemmBatched(transposeA, transposeB, m, n, k, alpha, a, 0, strideA, b, 0, strideB, beta, c, 0, strideC, batch);
    }

    /** As {@code sgemmBatched}, where the first matrices start at offsets. */
    public static void sgemmBatched(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha,
            float[] a, int offsetA, int strideA, float[] b, int offsetB, int strideB, float beta, float[] c,
            int offsetC, int strideC, int batch) {
        ProductShape shape = ProductShape.of(m, n, k, strideA, strideB, strideC, batch);
        shape.check(a.length, offsetA, b.length, offsetB, c.length, offsetC);
        shape.checkApart(c == a, offsetA, c == b, offsetB, offsetC);
        if (shape.written() > 0) {
            writes(c, shape.written(), beta == 0);
            BlasRoutines.gemm(transposeA, transposeB, m, n, k, strideA, strideB, strideC, batch, offsetA, offsetB,
                    offsetC, alpha, beta, a, b, c);
        }
    }

    /**
     * {@code batch} products, whose matrices start a stride apart. A stride of zero shares one A or B between them.
     * The matrices of C must not overlap.
     */
    public static void dgemmBatched(boolean transposeA, boolean transposeB, int m, int n, int k, double alpha,
            double[] a, int strideA, double[] b, int strideB, double beta, double[] c, int strideC, int batch) {
        apart("c", c == a || c == b);
        dgemmBatched(transposeA, transposeB, m, n, k, alpha, a, 0, strideA, b, 0, strideB, beta, c, 0, strideC, batch);
    }

    /** As {@code dgemmBatched}, where the first matrices start at offsets. */
    public static void dgemmBatched(boolean transposeA, boolean transposeB, int m, int n, int k, double alpha,
            double[] a, int offsetA, int strideA, double[] b, int offsetB, int strideB, double beta, double[] c,
            int offsetC, int strideC, int batch) {
        ProductShape shape = ProductShape.of(m, n, k, strideA, strideB, strideC, batch);
        shape.check(a.length, offsetA, b.length, offsetB, c.length, offsetC);
        shape.checkApart(c == a, offsetA, c == b, offsetB, offsetC);
        if (shape.written() > 0) {
            writes(c, shape.written(), beta == 0);
            BlasRoutines.gemm(transposeA, transposeB, m, n, k, strideA, strideB, strideC, batch, offsetA, offsetB,
                    offsetC, alpha, beta, a, b, c);
        }
    }

    /** As {@code sgemm}, several times faster on tensor cores, which keep only 10 bits of each input's fraction. */
    public static void sgemmTF32(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha, float[] a,
            float[] b, float beta, float[] c) {
        apart("c", c == a || c == b);
        sgemmTF32(transposeA, transposeB, m, n, k, alpha, a, 0, b, 0, beta, c, 0);
    }

    /** As {@code sgemmTF32}, on matrices that start at offsets. */
    public static void sgemmTF32(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha, float[] a,
            int offsetA, float[] b, int offsetB, float beta, float[] c, int offsetC) {
        ProductShape shape = ProductShape.of(m, n, k);
        shape.checkApart(c == a, offsetA, c == b, offsetB, offsetC);
        if (shape.isReady(a.length, offsetA, b.length, offsetB, beta, c, offsetC)) {
            BlasRoutines.gemmTF32(transposeA, transposeB, m, n, k, offsetA, offsetB, offsetC, alpha, beta, a, b, c);
        }
    }

    /** As {@code sgemm}, on inputs from {@link SmallFloats#toFP16}. Sums are kept in float. */
    public static void gemmFP16(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha, short[] a,
            short[] b, float beta, float[] c) {
        gemmFP16(transposeA, transposeB, m, n, k, alpha, a, 0, b, 0, beta, c, 0);
    }

    /** As {@code gemmFP16}, on matrices that start at offsets. */
    public static void gemmFP16(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha, short[] a,
            int offsetA, short[] b, int offsetB, float beta, float[] c, int offsetC) {
        if (ProductShape.of(m, n, k).isReady(a.length, offsetA, b.length, offsetB, beta, c, offsetC)) {
            BlasRoutines.gemmFP16(transposeA, transposeB, m, n, k, offsetA, offsetB, offsetC, alpha, beta, a, b, c);
        }
    }

    /** As {@code sgemm}, on inputs from {@link SmallFloats#toBF16}. Sums are kept in float. */
    public static void gemmBF16(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha, short[] a,
            short[] b, float beta, float[] c) {
        gemmBF16(transposeA, transposeB, m, n, k, alpha, a, 0, b, 0, beta, c, 0);
    }

    /** As {@code gemmBF16}, on matrices that start at offsets. */
    public static void gemmBF16(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha, short[] a,
            int offsetA, short[] b, int offsetB, float beta, float[] c, int offsetC) {
        if (ProductShape.of(m, n, k).isReady(a.length, offsetA, b.length, offsetB, beta, c, offsetC)) {
            BlasRoutines.gemmBF16(transposeA, transposeB, m, n, k, offsetA, offsetB, offsetC, alpha, beta, a, b, c);
        }
    }

    /**
     * As {@code sgemm}, on inputs from {@link SmallFloats#toE4M3}. The hardware sets the terms: B is stored transposed,
     * {@code n} and {@code k} are multiples of 16, and the GPU has compute capability 8.9 or more.
     */
    public static void gemmE4M3(int m, int n, int k, float alpha, byte[] a, byte[] transposedB, float beta, float[] c) {
        if (hasEightBitProduct(m, n, k, a, transposedB, beta, c)) {
            BlasRoutines.gemmE4M3(m, n, k, alpha, beta, a, transposedB, c);
        }
    }

    /** As {@link #gemmE4M3}, with A from {@link SmallFloats#toE5M2}. The library has no product of two such. */
    public static void gemmE5M2ByE4M3(
            int m, int n, int k, float alpha, byte[] a, byte[] transposedB, float beta, float[] c) {
        if (hasEightBitProduct(m, n, k, a, transposedB, beta, c)) {
            BlasRoutines.gemmE5M2ByE4M3(m, n, k, alpha, beta, a, transposedB, c);
        }
    }

    /** {@code C = A B + bias} in one pass, where {@code bias} has a value for each column and {@code k} is positive. */
    public static void sgemmBias(boolean transposeA, boolean transposeB, int m, int n, int k, float[] a, float[] b,
            float[] bias, float[] c) {
        if (hasBiasedProduct(m, n, k, a, b, bias, c)) {
            BlasRoutines.gemmBias(transposeA, transposeB, m, n, k, a, b, bias, c);
        }
    }

    /** As {@link #sgemmBias}, with negative results replaced by zero. */
    public static void sgemmBiasRelu(boolean transposeA, boolean transposeB, int m, int n, int k, float[] a,
            float[] b, float[] bias, float[] c) {
        if (hasBiasedProduct(m, n, k, a, b, bias, c)) {
            BlasRoutines.gemmBiasRelu(transposeA, transposeB, m, n, k, a, b, bias, c);
        }
    }

    /** As {@link #sgemmBias}, with GELU, in its approximation by tanh, applied to the results. */
    public static void sgemmBiasGelu(boolean transposeA, boolean transposeB, int m, int n, int k, float[] a,
            float[] b, float[] bias, float[] c) {
        if (hasBiasedProduct(m, n, k, a, b, bias, c)) {
            BlasRoutines.gemmBiasGelu(transposeA, transposeB, m, n, k, a, b, bias, c);
        }
    }

    /** {@code y = alpha A x + beta y}, where A is {@code m} by {@code n}. */
    public static void sgemv(int m, int n, float alpha, float[] a, float[] x, float beta, float[] y) {
        sgemv(false, m, n, alpha, a, x, beta, y);
    }

    /** {@code y = alpha A x + beta y}, where A is {@code m} by {@code n}. */
    public static void dgemv(int m, int n, double alpha, double[] a, double[] x, double beta, double[] y) {
        dgemv(false, m, n, alpha, a, x, beta, y);
    }

    /** As {@code sgemv}; if {@code transpose} is set, {@code x} has {@code m} elements and {@code y} has {@code n}. */
    public static void sgemv(
            boolean transpose, int m, int n, float alpha, float[] a, float[] x, float beta, float[] y) {
        apart("y", y == a || y == x);
        sgemv(transpose, m, n, alpha, a, 0, x, 0, beta, y, 0);
    }

    /** As {@code sgemv}, on a matrix and vectors that start at offsets. */
    public static void sgemv(boolean transpose, int m, int n, float alpha, float[] a, int offsetA, float[] x,
            int offsetX, float beta, float[] y, int offsetY) {
        int count = checkVectors(transpose, m, n, a.length, offsetA, x.length, offsetX, y.length, offsetY);
        apart("y", (y == a && overlap(offsetY, count, offsetA, m * n))
                || (y == x && overlap(offsetY, count, offsetX, transpose ? m : n)));
        if (count > 0) {
            writes(y, count, beta == 0);
            BlasRoutines.gemv(transpose, m, n, offsetA, offsetX, offsetY, alpha, beta, a, x, y);
        }
    }

    /** As {@code dgemv}; if {@code transpose} is set, {@code x} has {@code m} elements and {@code y} has {@code n}. */
    public static void dgemv(
            boolean transpose, int m, int n, double alpha, double[] a, double[] x, double beta, double[] y) {
        apart("y", y == a || y == x);
        dgemv(transpose, m, n, alpha, a, 0, x, 0, beta, y, 0);
    }

    /** As {@code dgemv}, on a matrix and vectors that start at offsets. */
    public static void dgemv(boolean transpose, int m, int n, double alpha, double[] a, int offsetA, double[] x,
            int offsetX, double beta, double[] y, int offsetY) {
        int count = checkVectors(transpose, m, n, a.length, offsetA, x.length, offsetX, y.length, offsetY);
        apart("y", (y == a && overlap(offsetY, count, offsetA, m * n))
                || (y == x && overlap(offsetY, count, offsetX, transpose ? m : n)));
        if (count > 0) {
            writes(y, count, beta == 0);
            BlasRoutines.gemv(transpose, m, n, offsetA, offsetX, offsetY, alpha, beta, a, x, y);
        }
    }

    /** {@code y = alpha x + y}, over {@code n} elements. */
    public static void saxpy(int n, float alpha, float[] x, float[] y) {
        saxpy(n, alpha, x, 0, y, 0);
    }

    /** As {@code saxpy}, on vectors that start at offsets. They may also be the very same range. */
    public static void saxpy(int n, float alpha, float[] x, int offsetX, float[] y, int offsetY) {
        checkPair(n, x.length, offsetX, y.length, offsetY);
        apart("y", offsetY != offsetX && y == x && overlap(offsetY, n, offsetX, n));
        BlasRoutines.axpy(n, offsetX, offsetY, alpha, x, y);
    }

    /** {@code y = alpha x + y}, over {@code n} elements. */
    public static void daxpy(int n, double alpha, double[] x, double[] y) {
        daxpy(n, alpha, x, 0, y, 0);
    }

    /** As {@code daxpy}, on vectors that start at offsets. They may also be the very same range. */
    public static void daxpy(int n, double alpha, double[] x, int offsetX, double[] y, int offsetY) {
        checkPair(n, x.length, offsetX, y.length, offsetY);
        apart("y", offsetY != offsetX && y == x && overlap(offsetY, n, offsetX, n));
        BlasRoutines.axpy(n, offsetX, offsetY, alpha, x, y);
    }

    /** Returns the dot product of {@code n} elements. The host waits only if code outside loops needs it. */
    public static float sdot(int n, float[] x, float[] y) {
        return sdot(n, x, 0, y, 0);
    }

    /** As {@code sdot}, of vectors that start at offsets. */
    public static float sdot(int n, float[] x, int offsetX, float[] y, int offsetY) {
        float[] result = new float[1];
        sdot(n, x, offsetX, y, offsetY, result, 0);
        return result[0];
    }

    /** Stores the dot product in {@code result[0]}. Nothing waits for it, so a graph can hold it. */
    public static void sdot(int n, float[] x, float[] y, float[] result) {
        apart("result", result == x || result == y);
        sdot(n, x, 0, y, 0, result, 0);
    }

    /** Stores the dot product of vectors that start at offsets in {@code result[at]}. */
    public static void sdot(int n, float[] x, int offsetX, float[] y, int offsetY, float[] result, int at) {
        checkPair(n, x.length, offsetX, y.length, offsetY);
        fits("result", result.length, at, 1);
        apart("result", (result == x && overlap(at, 1, offsetX, n)) || (result == y && overlap(at, 1, offsetY, n)));
        writes(result, 1, true);
        BlasRoutines.dot(n, offsetX, offsetY, at, x, y, result);
    }

    /** Returns the dot product of {@code n} elements. The host waits only if code outside loops needs it. */
    public static double ddot(int n, double[] x, double[] y) {
        return ddot(n, x, 0, y, 0);
    }

    /** As {@code ddot}, of vectors that start at offsets. */
    public static double ddot(int n, double[] x, int offsetX, double[] y, int offsetY) {
        double[] result = new double[1];
        ddot(n, x, offsetX, y, offsetY, result, 0);
        return result[0];
    }

    /** Stores the dot product in {@code result[0]}. Nothing waits for it, so a graph can hold it. */
    public static void ddot(int n, double[] x, double[] y, double[] result) {
        apart("result", result == x || result == y);
        ddot(n, x, 0, y, 0, result, 0);
    }

    /** Stores the dot product of vectors that start at offsets in {@code result[at]}. */
    public static void ddot(int n, double[] x, int offsetX, double[] y, int offsetY, double[] result, int at) {
        checkPair(n, x.length, offsetX, y.length, offsetY);
        fits("result", result.length, at, 1);
        apart("result", (result == x && overlap(at, 1, offsetX, n)) || (result == y && overlap(at, 1, offsetY, n)));
        writes(result, 1, true);
        BlasRoutines.dot(n, offsetX, offsetY, at, x, y, result);
    }

    /** Returns the Euclidean norm of {@code n} elements. The host waits only if code outside loops needs it. */
    public static float snrm2(int n, float[] x) {
        return snrm2(n, x, 0);
    }

    /** As {@code snrm2}, of a vector that starts at an offset. */
    public static float snrm2(int n, float[] x, int offsetX) {
        float[] result = new float[1];
        snrm2(n, x, offsetX, result, 0);
        return result[0];
    }

    /** Stores the Euclidean norm in {@code result[0]}. Nothing waits for it, so a graph can hold it. */
    public static void snrm2(int n, float[] x, float[] result) {
        apart("result", result == x);
        snrm2(n, x, 0, result, 0);
    }

    /** Stores the Euclidean norm of a vector that starts at an offset in {@code result[at]}. */
    public static void snrm2(int n, float[] x, int offsetX, float[] result, int at) {
        fits("x", x.length, offsetX, size("n", n));
        fits("result", result.length, at, 1);
        apart("result", result == x && overlap(at, 1, offsetX, n));
        writes(result, 1, true);
        BlasRoutines.nrm2(n, offsetX, at, x, result);
    }

    /** Returns the Euclidean norm of {@code n} elements. The host waits only if code outside loops needs it. */
    public static double dnrm2(int n, double[] x) {
        return dnrm2(n, x, 0);
    }

    /** As {@code dnrm2}, of a vector that starts at an offset. */
    public static double dnrm2(int n, double[] x, int offsetX) {
        double[] result = new double[1];
        dnrm2(n, x, offsetX, result, 0);
        return result[0];
    }

    /** Stores the Euclidean norm in {@code result[0]}. Nothing waits for it, so a graph can hold it. */
    public static void dnrm2(int n, double[] x, double[] result) {
        apart("result", result == x);
        dnrm2(n, x, 0, result, 0);
    }

    /** Stores the Euclidean norm of a vector that starts at an offset in {@code result[at]}. */
    public static void dnrm2(int n, double[] x, int offsetX, double[] result, int at) {
        fits("x", x.length, offsetX, size("n", n));
        fits("result", result.length, at, 1);
        apart("result", result == x && overlap(at, 1, offsetX, n));
        writes(result, 1, true);
        BlasRoutines.nrm2(n, offsetX, at, x, result);
    }

    private static boolean hasEightBitProduct(int m, int n, int k, byte[] a, byte[] b, float beta, float[] c) {
        if (n % 16 != 0 || positive("k", k) % 16 != 0) {
            throw new IllegalArgumentException("n and k must be multiples of 16, and are " + n + " and " + k);
        }
        return ProductShape.of(m, n, k).isReady(a.length, 0, b.length, 0, beta, c, 0);
    }

    private static boolean hasBiasedProduct(int m, int n, int k, float[] a, float[] b, float[] bias, float[] c) {
        apart("c", c == a || c == b || c == bias);
        fits("bias", bias.length, n);
        return ProductShape.of(m, n, positive("k", k)).isReady(a.length, 0, b.length, 0, 0, c, 0);
    }

    /** Returns how many elements of y are written. */
    private static int checkVectors(
            boolean transpose, int m, int n, int a, int offsetA, int x, int offsetX, int y, int offsetY) {
        fits("a", a, offsetA, product(size("m", m), size("n", n)));
        fits("x", x, offsetX, transpose ? m : n);
        fits("y", y, offsetY, transpose ? n : m);
        return transpose ? n : m;
    }

    private static void checkPair(int n, int x, int offsetX, int y, int offsetY) {
        fits("x", x, offsetX, size("n", n));
        fits("y", y, offsetY, n);
    }
}
