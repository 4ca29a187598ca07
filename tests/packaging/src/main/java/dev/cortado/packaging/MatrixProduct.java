package dev.cortado.packaging;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.ops.Blas;

/** Prints how a call of cuBLAS ends. */
public final class MatrixProduct {
    private MatrixProduct() {}

    /** Takes nothing. */
    public static void main(String[] args) {
        float[] product = new float[1];
        try (GpuExecutor gpu = GpuExecutor.open()) {
            gpu.launch(() -> Blas.sgemm(1, 1, 1, 1, new float[] {2}, new float[] {3}, 0, product)).get();
            System.out.println("product: " + product[0]);
        } catch (GpuException e) {
            System.out.println(e.getKind() + ": " + e.getMessage());
        }
    }
}
