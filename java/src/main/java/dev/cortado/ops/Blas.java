package dev.cortado.ops;

import static dev.cortado.ops.Shapes.apart;
import static dev.cortado.ops.Shapes.fits;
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

    /**
     * {@code batch} products, whose matrices start a stride apart. A stride of zero shares one A or B between them.
     * The matrices of C must not overlap.
     */
    public static void sgemmBatched(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha,
            float[] a, int strideA, float[] b, int strideB, float beta, float[] c, int strideC, int batch) {
        apart("c", c == a || c == b);
        int count = checkBatch(m, n, k, a.length, strideA, b.length, strideB, c.length, strideC, batch);
        if (count > 0) {
            writes(c, count, beta == 0);
            BlasRoutines.gemm(transposeA, transposeB, m, n, k, strideA, strideB, strideC, batch, alpha, beta, a, b, c);
        }
    }

    /** As {@link #sgemmBatched}, in double precision. */
    public static void dgemmBatched(boolean transposeA, boolean transposeB, int m, int n, int k, double alpha,
            double[] a, int strideA, double[] b, int strideB, double beta, double[] c, int strideC, int batch) {
        apart("c", c == a || c == b);
        int count = checkBatch(m, n, k, a.length, strideA, b.length, strideB, c.length, strideC, batch);
        if (count > 0) {
            writes(c, count, beta == 0);
            BlasRoutines.gemm(transposeA, transposeB, m, n, k, strideA, strideB, strideC, batch, alpha, beta, a, b, c);
        }
    }

    /** As {@code sgemm}, several times faster on tensor cores, which keep only 10 bits of each input's fraction. */
    public static void sgemmTF32(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha, float[] a,
            float[] b, float beta, float[] c) {
        apart("c", c == a || c == b);
        if (hasProduct(m, n, k, a.length, b.length, beta, c)) {
            BlasRoutines.gemmTF32(transposeA, transposeB, m, n, k, alpha, beta, a, b, c);
        }
    }

    /** As {@code sgemm}, on inputs from {@link SmallFloats#toFP16}. Sums are kept in float. */
    public static void gemmFP16(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha, short[] a,
            short[] b, float beta, float[] c) {
        if (hasProduct(m, n, k, a.length, b.length, beta, c)) {
            BlasRoutines.gemmFP16(transposeA, transposeB, m, n, k, alpha, beta, a, b, c);
        }
    }

    /** As {@code sgemm}, on inputs from {@link SmallFloats#toBF16}. Sums are kept in float. */
    public static void gemmBF16(boolean transposeA, boolean transposeB, int m, int n, int k, float alpha,
            short[] a, short[] b, float beta, float[] c) {
        if (hasProduct(m, n, k, a.length, b.length, beta, c)) {
            BlasRoutines.gemmBF16(transposeA, transposeB, m, n, k, alpha, beta, a, b, c);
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
        int count = checkVectors(transpose, m, n, a.length, x.length, y.length);
        if (count > 0) {
            writes(y, count, beta == 0);
            BlasRoutines.gemv(transpose, m, n, alpha, beta, a, x, y);
        }
    }

    /** As {@code dgemv}; if {@code transpose} is set, {@code x} has {@code m} elements and {@code y} has {@code n}. */
    public static void dgemv(
            boolean transpose, int m, int n, double alpha, double[] a, double[] x, double beta, double[] y) {
        apart("y", y == a || y == x);
        int count = checkVectors(transpose, m, n, a.length, x.length, y.length);
        if (count > 0) {
            writes(y, count, beta == 0);
            BlasRoutines.gemv(transpose, m, n, alpha, beta, a, x, y);
        }
    }

    /** {@code y = alpha x + y}, over {@code n} elements. */
    public static void saxpy(int n, float alpha, float[] x, float[] y) {
        checkPair(n, x.length, y.length);
        BlasRoutines.axpy(n, alpha, x, y);
    }

    /** {@code y = alpha x + y}, over {@code n} elements. */
    public static void daxpy(int n, double alpha, double[] x, double[] y) {
        checkPair(n, x.length, y.length);
        BlasRoutines.axpy(n, alpha, x, y);
    }

    /** Returns the dot product of {@code n} elements. The host waits only if code outside loops needs it. */
    public static float sdot(int n, float[] x, float[] y) {
        float[] result = new float[1];
        sdot(n, x, y, result);
        return result[0];
    }

    /** Returns the dot product of {@code n} elements. The host waits only if code outside loops needs it. */
    public static double ddot(int n, double[] x, double[] y) {
        double[] result = new double[1];
        ddot(n, x, y, result);
        return result[0];
    }

    /** Stores the dot product in {@code result[0]}. Nothing waits for it, so a graph can hold it. */
    public static void sdot(int n, float[] x, float[] y, float[] result) {
        apart("result", result == x || result == y);
        checkPair(n, x.length, y.length);
        fits("result", result.length, 1);
        writes(result, 1, true);
        BlasRoutines.dot(n, x, y, result);
    }

    /** Stores the dot product in {@code result[0]}. Nothing waits for it, so a graph can hold it. */
    public static void ddot(int n, double[] x, double[] y, double[] result) {
        apart("result", result == x || result == y);
        checkPair(n, x.length, y.length);
        fits("result", result.length, 1);
        writes(result, 1, true);
        BlasRoutines.dot(n, x, y, result);
    }

    /** Returns the Euclidean norm of {@code n} elements. The host waits only if code outside loops needs it. */
    public static float snrm2(int n, float[] x) {
        float[] result = new float[1];
        snrm2(n, x, result);
        return result[0];
    }

    /** Returns the Euclidean norm of {@code n} elements. The host waits only if code outside loops needs it. */
    public static double dnrm2(int n, double[] x) {
        double[] result = new double[1];
        dnrm2(n, x, result);
        return result[0];
    }

    /** Stores the Euclidean norm in {@code result[0]}. Nothing waits for it, so a graph can hold it. */
    public static void snrm2(int n, float[] x, float[] result) {
        apart("result", result == x);
        fits("x", x.length, size("n", n));
        fits("result", result.length, 1);
        writes(result, 1, true);
        BlasRoutines.nrm2(n, x, result);
    }

    /** Stores the Euclidean norm in {@code result[0]}. Nothing waits for it, so a graph can hold it. */
    public static void dnrm2(int n, double[] x, double[] result) {
        apart("result", result == x);
        fits("x", x.length, size("n", n));
        fits("result", result.length, 1);
        writes(result, 1, true);
        BlasRoutines.nrm2(n, x, result);
    }

    /** Returns how many elements of C are written. */
    private static int checkBatch(
            int m, int n, int k, int a, int strideA, int b, int strideB, int c, int strideC, int batch) {
        int each = product(size("m", m), size("n", n));
        fits("a", a, span(product(m, size("k", k)), size("strideA", strideA), size("batch", batch)));
        fits("b", b, span(product(k, n), size("strideB", strideB), batch));
        fits("c", c, span(each, size("strideC", strideC), batch));
        if (batch > 1 && strideC < each) {
            throw new IllegalArgumentException("strideC is " + strideC + ", so matrices of " + each + " overlap");
        }
        return each * batch;
    }

    private static int span(int each, int stride, int batch) {
        return batch == 0 ? 0 : Shapes.count((long) stride * (batch - 1) + each);
    }

    private static boolean hasProduct(int m, int n, int k, int lengthOfA, int lengthOfB, float beta, float[] c) {
        int count = checkBatch(m, n, k, lengthOfA, 0, lengthOfB, 0, c.length, 0, 1);
        writes(c, count, beta == 0);
        return count > 0;
    }

    private static boolean hasEightBitProduct(int m, int n, int k, byte[] a, byte[] b, float beta, float[] c) {
        if (n % 16 != 0 || positive("k", k) % 16 != 0) {
            throw new IllegalArgumentException("n and k must be multiples of 16, and are " + n + " and " + k);
        }
        return hasProduct(m, n, k, a.length, b.length, beta, c);
    }

    private static boolean hasBiasedProduct(int m, int n, int k, float[] a, float[] b, float[] bias, float[] c) {
        apart("c", c == a || c == b || c == bias);
        fits("bias", bias.length, n);
        return hasProduct(m, n, positive("k", k), a.length, b.length, 0, c);
    }

    /** Returns how many elements of y are written. */
    private static int checkVectors(boolean transpose, int m, int n, int a, int x, int y) {
        fits("a", a, product(size("m", m), size("n", n)));
        fits("x", x, transpose ? m : n);
        fits("y", y, transpose ? n : m);
        return transpose ? n : m;
    }

    private static void checkPair(int n, int x, int y) {
        fits("x", x, size("n", n));
        fits("y", y, n);
    }
}
