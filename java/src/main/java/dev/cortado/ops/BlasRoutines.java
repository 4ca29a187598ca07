package dev.cortado.ops;

import dev.cortado.SmallFloats;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntToDoubleFunction;

/** What each call of cuBLAS and cuBLASLt computes; see {@link Routines}. */
final class BlasRoutines {
    private BlasRoutines() {}

    /** The sizes and layout of one matrix product. */
    private record Product(boolean transposeA, boolean transposeB, int m, int n, int k) {
        /** Element {@code at} of C, before scaling. */
        double element(int at, IntToDoubleFunction a, IntToDoubleFunction b) {
            int row = at / n;
            int column = at % n;
            double sum = 0;
            for (int i = 0; i < k; i++) {
                sum += a.applyAsDouble(transposeA ? i * m + row : row * k + i)
                        * b.applyAsDouble(transposeB ? column * k + i : i * n + column);
            }
            return sum;
        }

        void into(Vector c, int start, double alpha, double beta, IntToDoubleFunction a, IntToDoubleFunction b) {
            for (int at = 0; at < m * n; at++) {
                c.blend(start + at, alpha == 0 ? 0 : alpha * element(at, a, b), beta);
            }
        }

        void batched(int[] strides, int batch, double alpha, double beta, Vector a, Vector b, Vector c) {
            for (int matrix = 0; matrix < batch; matrix++) {
                int startA = matrix * strides[0];
                int startB = matrix * strides[1];
                into(c, matrix * strides[2], alpha, beta, i -> a.get(startA + i), i -> b.get(startB + i));
            }
        }

        void biased(float[] a, float[] b, float[] bias, float[] c, DoubleUnaryOperator activation) {
            for (int at = 0; at < m * n; at++) {
                c[at] = (float) activation.applyAsDouble(element(at, i -> a[i], i -> b[i]) + bias[at % n]);
            }
        }
    }

    static void gemm(boolean transposeA, boolean transposeB, int m, int n, int k, int strideA, int strideB,
            int strideC, int batch, int offsetA, int offsetB, int offsetC, float alpha, float beta, float[] a,
            float[] b, float[] c) {
        new Product(transposeA, transposeB, m, n, k).batched(new int[] {strideA, strideB, strideC}, batch, alpha, beta,
                Vector.of(a).from(offsetA), Vector.of(b).from(offsetB), Vector.of(c).from(offsetC));
    }

    static void gemm(boolean transposeA, boolean transposeB, int m, int n, int k, int strideA, int strideB,
            int strideC, int batch, int offsetA, int offsetB, int offsetC, double alpha, double beta, double[] a,
            double[] b, double[] c) {
        new Product(transposeA, transposeB, m, n, k).batched(new int[] {strideA, strideB, strideC}, batch, alpha, beta,
                Vector.of(a).from(offsetA), Vector.of(b).from(offsetB), Vector.of(c).from(offsetC));
    }

    static void gemmTF32(boolean transposeA, boolean transposeB, int m, int n, int k, int offsetA, int offsetB,
            int offsetC, float alpha, float beta, float[] a, float[] b, float[] c) {
        new Product(transposeA, transposeB, m, n, k).into(Vector.of(c), offsetC, alpha, beta,
                i -> a[offsetA + i], i -> b[offsetB + i]);
    }

    static void gemmFP16(boolean transposeA, boolean transposeB, int m, int n, int k, int offsetA, int offsetB,
            int offsetC, float alpha, float beta, short[] a, short[] b, float[] c) {
        new Product(transposeA, transposeB, m, n, k).into(Vector.of(c), offsetC, alpha, beta,
                i -> SmallFloats.fromFP16(a[offsetA + i]), i -> SmallFloats.fromFP16(b[offsetB + i]));
    }

    static void gemmBF16(boolean transposeA, boolean transposeB, int m, int n, int k, int offsetA, int offsetB,
            int offsetC, float alpha, float beta, short[] a, short[] b, float[] c) {
        new Product(transposeA, transposeB, m, n, k).into(Vector.of(c), offsetC, alpha, beta,
                i -> SmallFloats.fromBF16(a[offsetA + i]), i -> SmallFloats.fromBF16(b[offsetB + i]));
    }

    static void gemmE4M3(int m, int n, int k, float alpha, float beta, byte[] a, byte[] b, float[] c) {
        new Product(false, true, m, n, k)
                .into(Vector.of(c), 0, alpha, beta,
                        i -> SmallFloats.fromE4M3(a[i]), i -> SmallFloats.fromE4M3(b[i]));
    }

    static void gemmE5M2ByE4M3(int m, int n, int k, float alpha, float beta, byte[] a, byte[] b, float[] c) {
        new Product(false, true, m, n, k)
                .into(Vector.of(c), 0, alpha, beta,
                        i -> SmallFloats.fromE5M2(a[i]), i -> SmallFloats.fromE4M3(b[i]));
    }

    static void gemmBias(boolean transposeA, boolean transposeB, int m, int n, int k, float[] a, float[] b,
            float[] bias, float[] c) {
        new Product(transposeA, transposeB, m, n, k).biased(a, b, bias, c, x -> x);
    }

    static void gemmBiasRelu(boolean transposeA, boolean transposeB, int m, int n, int k, float[] a, float[] b,
            float[] bias, float[] c) {
        new Product(transposeA, transposeB, m, n, k).biased(a, b, bias, c, x -> Math.max(x, 0));
    }

    static void gemmBiasGelu(boolean transposeA, boolean transposeB, int m, int n, int k, float[] a, float[] b,
            float[] bias, float[] c) {
        new Product(transposeA, transposeB, m, n, k).biased(a, b, bias, c, BlasRoutines::gelu);
    }

    static void gemv(boolean transpose, int m, int n, int offsetA, int offsetX, int offsetY, float alpha, float beta,
            float[] a, float[] x, float[] y) {
        timesColumn(transpose, m, n).into(Vector.of(y), offsetY, alpha, beta, i -> a[offsetA + i], i -> x[offsetX + i]);
    }

    static void gemv(boolean transpose, int m, int n, int offsetA, int offsetX, int offsetY, double alpha, double beta,
            double[] a, double[] x, double[] y) {
        timesColumn(transpose, m, n).into(Vector.of(y), offsetY, alpha, beta, i -> a[offsetA + i], i -> x[offsetX + i]);
    }

    static void axpy(int n, int offsetX, int offsetY, float alpha, float[] x, float[] y) {
        for (int i = 0; i < n && alpha != 0; i++) {
            y[offsetY + i] += alpha * x[offsetX + i];
        }
    }

    static void axpy(int n, int offsetX, int offsetY, double alpha, double[] x, double[] y) {
        for (int i = 0; i < n && alpha != 0; i++) {
            y[offsetY + i] += alpha * x[offsetX + i];
        }
    }

    static void dot(int n, int offsetX, int offsetY, int at, float[] x, float[] y, float[] result) {
        timesColumn(false, 1, n).into(Vector.of(result), at, 1, 0, i -> x[offsetX + i], i -> y[offsetY + i]);
    }

    static void dot(int n, int offsetX, int offsetY, int at, double[] x, double[] y, double[] result) {
        timesColumn(false, 1, n).into(Vector.of(result), at, 1, 0, i -> x[offsetX + i], i -> y[offsetY + i]);
    }

    static void nrm2(int n, int offsetX, int at, float[] x, float[] result) {
        Vector.of(result).set(at, norm(n, Vector.of(x).from(offsetX)));
    }

    static void nrm2(int n, int offsetX, int at, double[] x, double[] result) {
        Vector.of(result).set(at, norm(n, Vector.of(x).from(offsetX)));
    }

    private static Product timesColumn(boolean transpose, int m, int n) {
        return new Product(transpose, false, transpose ? n : m, 1, transpose ? m : n);
    }

    /** Scaled by the largest element, so that no square overflows or vanishes. */
    private static double norm(int n, Vector x) {
        double largest = 0;
        for (int i = 0; i < n; i++) {
            largest = Math.max(largest, Math.abs(x.get(i)));
        }
        if (largest == 0 || !Double.isFinite(largest)) {
            return largest;
        }
        double sum = 0;
        for (int i = 0; i < n; i++) {
            double scaled = x.get(i) / largest;
            sum += scaled * scaled;
        }
        return largest * Math.sqrt(sum);
    }

    private static double gelu(double x) {
        return x / 2 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x)));
    }
}
