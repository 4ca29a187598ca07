package dev.cortado.agent.programs;

import dev.cortado.GpuKernel;
import dev.cortado.ops.Blas;
import java.util.stream.IntStream;

/** Prints, to three decimals, results that may differ from the JVM's in their last bits. It needs the library. */
public final class Rounding {
    private Rounding() {}

    @GpuKernel
    static float[] product(float[] a, float[] x, int n) {
        float[] y = new float[n];
        Blas.sgemv(n, n, 1, a, x, 0, y);
        return y;
    }

    public static void main(String[] args) {
        float[] bins = new float[3];
        Kernels.scatter(IntStream.range(0, Scenarios.N).map(i -> i % 3).toArray(), Scenarios.fractions(), bins);
        double[] angles = {0.5, 1, 2};
        Kernels.sines(angles);
        float[] y = product(Scenarios.fractions(), Scenarios.fractions(), 4);
        float sum = Kernels.sum(Scenarios.fractions());
        for (double value : new double[] {sum, Kernels.fastSum(Scenarios.fractions()), bins[1], angles[2], y[3]}) {
            System.out.println(Math.round(value * 1e3));
        }
    }
}
