package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.SmallFloats;
import dev.cortado.testing.TestDevice;
import org.junit.jupiter.api.Test;

class BlasTest extends OperationTest {
    private static final boolean[] BOTH = {false, true};

    @Test
    void theDefinitionsGiveWorkedExamples() {
        float[] a = {1, 2, 3, 4, 5, 6};
        float[] c = {1, 1, 1, 1, 9};
        Blas.sgemm(2, 2, 3, 2, a, new float[] {7, 8, 9, 10, 11, 12}, -1, c);
        assertArrayEquals(new float[] {115, 127, 277, 307, 9}, c);
        Blas.sgemm(true, true, 2, 2, 3, 1, a, a, 0, c);
        assertArrayEquals(new float[] {22, 49, 28, 64, 9}, c);
        Blas.sgemmBiasRelu(false, true, 2, 2, 3, a, a, new float[] {-20, 1}, c);
        assertArrayEquals(new float[] {0, 33, 12, 78, 9}, c);
        Blas.sgemv(true, 2, 3, 1, a, new float[] {1, -1}, 0, c);
        assertArrayEquals(new float[] {-3, -3, -3, 78, 9}, c);
        Blas.sgemmBiasGelu(false, false, 1, 2, 1, a, new float[] {1, -1}, new float[2], c);
        assertEquals(0.841192, c[0], 1e-6);
        assertEquals(-0.158808, c[1], 1e-6);
        assertEquals(91, Blas.sdot(6, a, a));
        assertEquals(5e200, Blas.dnrm2(2, new double[] {3e200, -4e200}), 1e186);
    }

    @Test
    void productsWithEveryTransposition() {
        for (int[] shape : new int[][] {{37, 29, 53}, {1, 1, 1}, {64, 128, 96}, {5, 7, 0}}) {
            int m = shape[0], n = shape[1], k = shape[2];
            float[] a = floats(m * k), b = floats(k * n), c = floats(m * n + 3);
            double[] da = doubles(m * k), db = doubles(k * n), dc = doubles(m * n);
            for (boolean ta : BOTH) {
                for (boolean tb : BOTH) {
                    String what = "gemm " + m + " " + ta + " " + tb;
                    agrees("s" + what, SINGLE, c, () -> Blas.sgemm(ta, tb, m, n, k, 1.5f, a, b, -0.5f, c));
                    agrees("d" + what, DOUBLE, dc, () -> Blas.dgemm(ta, tb, m, n, k, 1.5, da, db, -0.5, dc));
                }
            }
            float[] fresh = poisoned(m * n);
            agrees("beta 0, m " + m, SINGLE, fresh, () -> Blas.sgemm(m, n, k, 1, a, b, 0, fresh));
        }
    }

    @Test
    void batchesWithGapsAndASharedOperand() {
        float[] a = floats(4 * 70), b = floats(7 * 5), c = floats(4 * 50);
        agrees("float", SINGLE, c, () -> Blas.sgemmBatched(false, true, 9, 5, 7, 2, a, 70, b, 0, 0, c, 50, 4));
        double[] da = doubles(3 * 63), db = doubles(3 * 35), dc = doubles(3 * 45);
        agrees("double", DOUBLE, dc, () -> Blas.dgemmBatched(true, false, 9, 5, 7, 2, da, 63, db, 35, 1, dc, 45, 3));
    }

    @Test
    void offsetsMeanWhatCopiesOfTheRangesWould() {
        float[] all = {9, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 9};
        Blas.sgemm(false, false, 2, 2, 2, 1, all, 1, all, 5, 0, all, 9);
        assertArrayEquals(new float[] {9, 1, 2, 3, 4, 5, 6, 7, 8, 19, 22, 43, 50, 9}, all);
        Blas.sgemv(false, 2, 2, 1, all, 1, all, 5, 0, all, 12);
        Blas.saxpy(2, 2, all, 1, all, 9);
        Blas.sdot(2, all, 1, all, 3, all, 0);
        Blas.snrm2(2, all, 3, all, 11);
        assertArrayEquals(new float[] {11, 1, 2, 3, 4, 5, 6, 7, 8, 21, 26, 5, 17, 39}, all);
    }

    @Test
    void offsetsOfAnyAlignment() {
        float[] a = floats(400), b = floats(400), c = floats(400);
        double[] d = doubles(900);
        for (int at : new int[] {1, 3, 16}) {
            agrees("gemm", SINGLE, c, () -> Blas.sgemm(false, true, 9, 8, 16, 2, a, at, b, at + 1, 0, c, 2 * at));
            agrees("batch", DOUBLE, d,
                    () -> Blas.dgemmBatched(true, false, 9, 5, 7, 2, d, at, 63, d, 300, 35, 1, d, 600 + at, 50, 3));
            agrees("tf32", 2e-3, c, () -> Blas.sgemmTF32(false, false, 8, 8, 16, 2, a, at, b, at, 1, c, at));
            agrees("half", SINGLE, c, () -> Blas.gemmFP16(true, false, 8, 8, 16, 2, half(a), at, half(b), 5, 0, c, at));
            agrees("bf16", SINGLE, c,
                    () -> Blas.gemmBF16(false, true, 8, 8, 16, 2, brain(a), 7, brain(b), at, 1, c, at));
            agrees("gemv", SINGLE, c, () -> Blas.sgemv(true, 9, 16, 2, a, at, c, 300, 0, c, at));
            agrees("axpy", DOUBLE, d, () -> Blas.daxpy(100, 3, d, at, d, 200 + at));
            agrees("dot", SINGLE, c, () -> Blas.sdot(100, a, at, a, 2, c, at));
            agrees("nrm2", DOUBLE, d, () -> d[at] = Blas.dnrm2(100, d, 50 + at));
        }
    }

    @Test
    void offsetsAreChecked() {
        float[] a = floats(20);
        rejects("x has 20 elements, and its shape needs 5 from 16 on", () -> Blas.saxpy(5, 1, a, 16, a, 0));
        rejects("y has 20 elements, and its shape needs 5 from -1 on", () -> Blas.saxpy(5, 1, a, 8, a, -1));
        rejects("y is written, so it must not also be an input", () -> Blas.saxpy(5, 1, a, 0, a, 4));
        rejects("c is written, so it must not also be an input",
                () -> Blas.sgemm(false, false, 2, 2, 2, 1, a, 0, a, 4, 0, a, 7));
    }

    @Test
    void narrowInputs() {
        for (int[] shape : new int[][] {{48, 32, 64}, {7, 5, 3}}) {
            int m = shape[0], n = shape[1], k = shape[2];
            float[] a = floats(m * k), b = floats(k * n), c = floats(m * n);
            agrees("tf32", 2e-3, c, () -> Blas.sgemmTF32(false, true, m, n, k, 2, a, b, 1, c));
            agrees("half", SINGLE, c, () -> Blas.gemmFP16(true, false, m, n, k, 2, half(a), half(b), 1, c));
            agrees("bf16", SINGLE, c, () -> Blas.gemmBF16(false, false, m, n, k, 2, brain(a), brain(b), 1, c));
        }
    }

    @Test
    void eightBitInputs() {
        assumeTrue(!TestDevice.isGpu() || Double.parseDouble(TestDevice.get().computeCapability()) >= 8.9);
        for (int m : new int[] {48, 5}) {
            float[] a = floats(m * 64), b = floats(32 * 64), c = floats(m * 32);
            // The tensor cores sum FP8 products in fewer bits than a float has.
            agrees("e4m3 " + m, 2e-3, c, () -> Blas.gemmE4M3(m, 32, 64, 2, e4m3(a), e4m3(b), 1, c));
            agrees("e5m2 " + m, 2e-3, c, () -> Blas.gemmE5M2ByE4M3(m, 32, 64, 2, e5m2(a), e4m3(b), 1, c));
        }
    }

    @Test
    void fusedBiasAndActivation() {
        for (int[] shape : new int[][] {{37, 29, 53}, {64, 128, 32}, {1, 1, 1}}) {
            int m = shape[0], n = shape[1], k = shape[2];
            float[] a = floats(m * k), b = floats(k * n), bias = floats(n), c = poisoned(m * n);
            agrees("bias " + m, SINGLE, c, () -> Blas.sgemmBias(true, false, m, n, k, a, b, bias, c));
            agrees("relu " + m, SINGLE, c, () -> Blas.sgemmBiasRelu(false, true, m, n, k, a, b, bias, c));
            agrees("gelu " + m, 1e-3, c, () -> Blas.sgemmBiasGelu(false, false, m, n, k, a, b, bias, c));
        }
    }

    @Test
    void matrixTimesVector() {
        for (int n : new int[] {53, 0}) {
            float[] a = floats(37 * n), x = floats(53), y = floats(53);
            double[] da = doubles(37 * n), dx = doubles(53), dy = doubles(53);
            agrees("sgemv " + n, SINGLE, y, () -> Blas.sgemv(37, n, 2, a, x, 0.5f, y));
            agrees("dgemv " + n, DOUBLE, dy, () -> Blas.dgemv(37, n, 2, da, dx, 0.5, dy));
            agrees("sgemv' " + n, SINGLE, y, () -> Blas.sgemv(true, n, 37, 2, a, x, 0, y));
            agrees("dgemv' " + n, DOUBLE, dy, () -> Blas.dgemv(true, n, 37, 2, da, dx, 3, dy));
        }
    }

    @Test
    void vectors() {
        float[] x = in.floats(N), y = in.floats(N), one = poisoned(1);
        double[] dx = in.doubles(N), dy = in.doubles(N), two = doubles(2);
        for (int n : new int[] {N - 1, 0}) {
            agrees("saxpy " + n, SINGLE, y, () -> Blas.saxpy(n, 3, x, y));
            agrees("daxpy " + n, DOUBLE, dy, () -> Blas.daxpy(n, 3, dx, dy));
            agrees("sdot " + n, SINGLE, one, () -> Blas.sdot(n, x, y, one));
            agrees("ddot " + n, DOUBLE, two, () -> Blas.ddot(n, dx, dy, two));
            agrees("snrm2 " + n, SINGLE, one, () -> Blas.snrm2(n, x, one));
            agrees("dnrm2 " + n, DOUBLE, two, () -> Blas.dnrm2(n, dx, two));
        }
        double cosine = Blas.ddot(N, dx, dy) / Blas.dnrm2(N, dx);
        assertEquals(cosine, gpu.submit(() -> Blas.ddot(N, dx, dy) / Blas.dnrm2(N, dx)).get(), 1e-10);
    }

    @Test
    void anOutputThatIsOverwrittenIsNotUploaded() {
        float[] a = floats(12), c = floats(9);
        gpu.launch(() -> Blas.sgemm(3, 3, 4, 1, a, a, 0, c)).get();
        assertEquals(12 * Float.BYTES, gpu.stats().bytesToDevice());
    }

    @Test
    void aLoopThatCallsALibraryStaysOnTheHostAndSeesItsWrites() {
        float[] a = floats(32 * 32), x = floats(32), firsts = new float[5];
        close(1e-3, () -> powers(a, x, firsts));
        assertEquals(5, gpu.stats().libraryCalls());
        String report = gpu.explain(() -> powers(a, x, firsts)).toString();
        assertTrue(report.matches("(?s).*it calls a library.*call at BlasTest.java:\\d+: cuBLAS gemv.*"), report);
    }

    @Test
    void loopsAreNotFusedWithOrAcrossALibraryCall() {
        float[] x = in.floats(8), y = in.floats(8);
        close(SINGLE, () -> {
            for (int i = 0; i < x.length; i++) x[i] += 1;
            Blas.saxpy(8, 2, x, y);
            for (int i = 0; i < x.length; i++) x[i] += y[i];
            for (int i = 0; i < x.length; i++) Blas.saxpy(8, 2, x, y);
            return y;
        });
        assertEquals(9, gpu.stats().libraryCalls());
    }

    @Test
    void emptyProductsCallNothing() {
        float[] a = floats(4), c = floats(4);
        sameEvenIfIdle(() -> {
            Blas.sgemm(0, 2, 2, 1, a, a, 0, c);
            Blas.sgemmBatched(false, false, 2, 2, 2, 1, a, 0, a, 0, 0, c, 4, 0);
            return c;
        });
        assertEquals(0, gpu.stats().libraryCalls());
    }

    @Test
    void badShapesAreRejectedBeforeAnyCall() {
        float[] a = floats(12), c = floats(12), absent = null;
        rejects("a has 12 elements, and its shape needs 15", () -> Blas.sgemm(3, 2, 5, 1, a, a, 0, c));
        rejects("c has 12 elements, and its shape needs 16", () -> Blas.sgemm(4, 4, 3, 1, a, a, 0, c));
        rejects("n is negative: -1", () -> Blas.sgemv(3, -1, 1, a, a, 0, c));
        rejects("c is written, so it must not also be an input", () -> Blas.sgemm(2, 2, 2, 1, a, c, 0, c));
        rejects("the shape has more elements than an array can hold", () -> Blas.sgemm(65536, 65536, 0, 1, a, a, 0, c));
        rejects("strideC is 3, so matrices of 4 overlap",
                () -> Blas.sgemmBatched(false, false, 2, 2, 2, 1, a, 4, a, 4, 0, c, 3, 2));
        rejects("n and k must be multiples of 16, and are 3 and 16",
                () -> Blas.gemmE4M3(1, 3, 16, 1, new byte[16], new byte[48], 0, c));
        sameFault(NullPointerException.class, () -> Blas.sdot(3, a, absent));
        float[][] rows = {floats(4), floats(4), null};
        int last = 1;
        rejects("c is written, so it must not also be an input",
                () -> Blas.sgemm(2, 2, 2, 1, a, rows[1], 0, rows[last]));
        sameFault(NullPointerException.class, () -> Blas.sdot(3, a, rows[2]));
    }

    @Test
    void rowsOfAnArrayOfArraysMayBeReadAndWritten() {
        float[][] weights = {floats(9), floats(12), floats(9)}, layers = {floats(3), floats(3), floats(5), floats(3)};
        float[] out = poisoned(3);
        agrees("layers", SINGLE, out, () -> {
            for (int at = 0; at < weights.length; at++) {
                Blas.sgemv(3, 3, 1, weights[at], layers[at], 0, layers[at + 1]);
            }
            System.arraycopy(layers[3], 0, out, 0, 3);
        });
        float[][] whole = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}};
        sameEffect(() -> {
            for (float[] row : whole) Blas.saxpy(3, 2, whole[1], row);
        });
    }

    @Test
    void aResultThatOnlyLoopsUseStaysOnTheDevice() {
        float[] x = floats(N), y = floats(N);
        agrees("projection", SINGLE, y, () -> {
            for (int round = 0; round < 2; round++) {
                float share = Blas.sdot(N, x, y) / Blas.sdot(N, x, x) / 2;
                for (int i = 0; i < x.length; i++) y[i] -= share * x[i];
            }
            y[0] = Blas.snrm2(N, x) / 100;
        });
    }

    @Test
    void aResultIsReadBeforeItIsOverwritten() {
        float[] x = {1, 2, 3}, y = new float[N];
        sameEffect(() -> {
            float[] result = new float[1];
            Blas.sdot(3, x, x, result);
            float first = result[0];
            Blas.sdot(2, x, x, result);
            float second = result[0];
            for (int i = 0; i < y.length; i++) y[i] = 100 * first + second;
        });
    }

    private static float[] powers(float[] a, float[] x, float[] firsts) {
        float[] y = new float[x.length];
        for (int step = 0; step < firsts.length; step++) {
            float before = y[0];
            Blas.sgemv(x.length, x.length, 1, a, x, 0, y);
            firsts[step] = 10 + y[0] - before;
            for (int i = 0; i < x.length; i++) x[i] = Math.abs(y[i]) / 4 + 1;
        }
        return firsts;
    }

    private static short[] half(float[] values) {
        short[] bits = new short[values.length];
        for (int i = 0; i < bits.length; i++) bits[i] = SmallFloats.toFP16(values[i]);
        return bits;
    }

    private static short[] brain(float[] values) {
        short[] bits = new short[values.length];
        for (int i = 0; i < bits.length; i++) bits[i] = SmallFloats.toBF16(values[i]);
        return bits;
    }

    private static byte[] e5m2(float[] values) {
        byte[] bits = new byte[values.length];
        for (int i = 0; i < bits.length; i++) bits[i] = SmallFloats.toE5M2(values[i]);
        return bits;
    }

    private static byte[] e4m3(float[] values) {
        byte[] bits = new byte[values.length];
        for (int i = 0; i < bits.length; i++) bits[i] = SmallFloats.toE4M3(values[i]);
        return bits;
    }
}
