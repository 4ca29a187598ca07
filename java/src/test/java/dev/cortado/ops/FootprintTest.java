package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.GpuRunnable;
import dev.cortado.GpuStats;
import dev.cortado.ops.Dnn.Images;
import dev.cortado.ops.Dnn.Window;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** A library call moves only the part of each heap array that its sizes describe. */
class FootprintTest extends OperationTest {
    private static final int LENGTH = 5000;

    private final float[] a = floats(LENGTH);
    private final float[] b = floats(LENGTH);
    private final float[] c = floats(LENGTH);

    /** The work gives the JVM's values in a graph and outside one, and each run moves so many bytes. */
    private void moves(String what, long up, long down, Object out, GpuRunnable work) {
        GpuStats before = gpu.stats();
        agrees(what, 1e-3, out, work);
        assertEquals(2 * up, gpu.stats().bytesToDevice() - before.bytesToDevice(), what + ", to the device");
        assertEquals(2 * down, gpu.stats().bytesToHost() - before.bytesToHost(), what + ", to the host");
    }

    /** As {@link #moves}, in floats, for work that writes {@code c}. */
    private void movesFloats(String what, int up, int down, GpuRunnable work) {
        System.arraycopy(floats(LENGTH), 0, c, 0, LENGTH);
        moves(what, 4L * up, 4L * down, c, work);
    }

    @Test
    void matrixProducts() {
        movesFloats("gemm", 3 * 7 + 7 * 5, 3 * 5, () -> Blas.sgemm(3, 5, 7, 1, a, b, 0, c));
        movesFloats("gemm with beta", 21 + 35 + 15, 15, () -> Blas.sgemm(true, true, 3, 5, 7, 1, a, b, 2, c));
        movesFloats("one input twice", 35, 15, () -> Blas.sgemm(3, 5, 7, 1, a, a, -0f, c));
        float[] bias = floats(LENGTH);
        movesFloats("bias", 21 + 35 + 5, 15, () -> Blas.sgemmBias(false, false, 3, 5, 7, a, b, bias, c));
        movesFloats("batch", 2 * 30 + 21 + 35, 45,
                () -> Blas.sgemmBatched(false, false, 3, 5, 7, 1, a, 30, b, 0, 0, c, 15, 3));
        movesFloats("batch with gaps", 21 + 2 * 40 + 35 + 55, 2 * 20 + 15,
                () -> Blas.sgemmBatched(false, false, 3, 5, 7, 1, a, 0, b, 40, 0, c, 20, 3));
        short[] halves = new short[LENGTH];
        Arrays.fill(halves, (short) 0x3c00);
        moves("halves", 2 * 35, 4 * 15, c, () -> Blas.gemmFP16(false, false, 3, 5, 7, 1, halves, halves, 0, c));
    }

    @Test
    void vectors() {
        movesFloats("gemv", 15 + 5, 3, () -> Blas.sgemv(3, 5, 1, a, b, 0, c));
        movesFloats("transposed gemv", 15 + 3 + 5, 5, () -> Blas.sgemv(true, 3, 5, 1, a, b, 1, c));
        movesFloats("axpy", 9 + 9, 9, () -> Blas.saxpy(9, 2, a, c));
        movesFloats("axpy of zero", 9 + 9, 9, () -> Blas.saxpy(9, 0, a, c));
        movesFloats("dot", 9 + 9, 1, () -> Blas.sdot(9, a, b, c));
        movesFloats("nrm2", 9, 1, () -> Blas.snrm2(9, a, c));
        double[] x = doubles(LENGTH), y = doubles(LENGTH);
        // The low half of this factor is zero, as a float's whole would be.
        moves("dgemv", 8 * (15 + 3), 8 * 3, y, () -> Blas.dgemv(3, 5, 1, x, x, 0.5, y));
    }

    @Test
    void transforms() {
        movesFloats("complex", 2 * 12 * 3, 2 * 12 * 3, () -> Fft.forward(a, c, 12, 3));
        movesFloats("in place", 2 * 4 * 6, 2 * 4 * 6, () -> Fft.inverse2d(c, c, 4, 6));
        movesFloats("from real", 11 * 3, 2 * 6 * 3, () -> Fft.forwardReal(a, c, 11, 3));
        Fft.forwardReal2d(a, b, 4, 6);
        movesFloats("to real", 2 * 4 * 4, 4 * 6, () -> Fft.inverseReal2d(b, c, 4, 6));
    }

    @Test
    void networks() {
        skipWithoutCudnn();
        Images shape = new Images(2, 3, 9, 7);
        Window window = new Window(3, 2, 2, 1);
        movesFloats("convolution", shape.length() + 4 * 3 * 3 * 2, shape.after(window, 4).length(),
                () -> Dnn.conv2d(shape, window, 4, a, b, c));
        movesFloats("pooling", shape.length(), shape.after(window, 3).length(),
                () -> Dnn.maxPool2d(shape, window, a, c));
        movesFloats("relu", 9, 9, () -> Dnn.relu(9, a, c));
        movesFloats("softmax", 15, 15, () -> Dnn.softmax(3, 5, a, c));
    }

    @Test
    void sparseProducts() {
        int[] starts = Arrays.copyOf(new int[] {0, 2, 2, 5}, LENGTH);
        int[] columns = Arrays.copyOf(new int[] {0, 6, 1, 2, 6}, LENGTH);
        movesFloats("spmv", 4 + 5 + 5 + 7, 3, () -> Sparse.spmv(3, 7, 1, starts, columns, a, b, 0, c));
        movesFloats("spmm", 4 + 5 + 5 + 14 + 6, 6, () -> Sparse.spmm(3, 2, 7, 1, starts, columns, a, b, 1, c));
    }

    @Test
    void aLoopAfterACallSeesBothTheCallsPartAndTheRest() {
        movesFloats("both", 20 + 20 + 80, 100, () -> {
            Blas.saxpy(20, 2, a, c);
            for (int i = 0; i < 100; i++) c[i] *= 3;
        });
    }
}
