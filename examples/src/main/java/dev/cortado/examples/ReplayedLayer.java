package dev.cortado.examples;

import dev.cortado.GpuArray;
import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuGraph;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuStats;
import dev.cortado.ops.Blas;
import java.util.Random;

/** A loop, a matrix product and another loop, captured once and replayed 500 times with a new scalar each time. */
public final class ReplayedLayer {
    static final int REPLAYS = 500;

    private ReplayedLayer() {}

    /** Scales {@code x}, multiplies it by {@code weights}, and adds the ReLU of that to {@code sum}. */
    static void layer(int n, float gain, float[] x, float[] weights, float[] sum) {
        float[] scaled = new float[n * n];
        for (int i = 0; i < scaled.length; i++) {
            scaled[i] = gain * x[i];
        }
        float[] product = new float[n * n];
        Blas.sgemm(n, n, n, 1, scaled, weights, 0, product);
        for (int i = 0; i < product.length; i++) {
            sum[i] += Math.max(product[i], 0);
        }
    }

    static float gain(int replay) {
        return (float) Math.cos(replay);
    }

    static float[] run(GpuExecutor gpu, int n, float[] input, float[] weights) {
        try (GpuArray<float[]> x = GpuArray.wrap(input);
                GpuArray<float[]> w = GpuArray.wrap(weights);
                GpuArray<float[]> sum = GpuArray.allocate(float[].class, n * n);
                GpuGraph graph = gpu.newStream().capture(step(n, 1, x, w, sum))) {
            for (int replay = 0; replay < REPLAYS; replay++) {
                graph.replay(step(n, gain(replay), x, w, sum));
            }
            return sum.toHost().get();
        }
    }

    private static GpuRunnable step(
            int n, float gain, GpuArray<float[]> x, GpuArray<float[]> w, GpuArray<float[]> sum) {
        return () -> layer(n, gain, x.array(), w.array(), sum.array());
    }

    static float[] randomMatrix(int n, long seed) {
        Random random = new Random(seed);
        float[] matrix = new float[n * n];
        for (int i = 0; i < matrix.length; i++) {
            matrix[i] = (float) random.nextGaussian();
        }
        return matrix;
    }

    /** Runs on the first GPU, or else, with smaller matrices, on the simulator. */
    public static void main(String[] args) {
        GpuDevice device = ExampleDevice.get();
        int n = ExampleDevice.isSimulator() ? 32 : 512;
        try (GpuExecutor gpu = GpuExecutor.open(device)) {
            float[] sum = run(gpu, n, randomMatrix(n, 1), randomMatrix(n, 2));
            GpuStats stats = gpu.stats();
            System.out.printf("%s: %d replays ran %d kernels and %d library calls; sum[0] is %.1f%n",
                    device.name(), stats.graphLaunches(), stats.kernelLaunches(), stats.libraryCalls(), sum[0]);
        }
    }
}
