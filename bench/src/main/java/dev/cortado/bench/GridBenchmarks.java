package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuRunnable;
import dev.cortado.SmallFloats;
import dev.cortado.examples.BlockReduction;
import dev.cortado.examples.RegisterTiledSgemm;
import dev.cortado.examples.SharedHistogram;
import dev.cortado.examples.TensorCoreGemm;
import dev.cortado.examples.TiledMatrixVector;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;

/**
 * The examples of {@code KernelContext}, checks on, against the same kernels in CUDA C and against cuBLAS. Data is
 * resident, and on both sides a sample is a loop of launches and one wait.
 */
final class GridBenchmarks {
    /** As in grids.cu. */
    private static final int LAUNCHES = 10;

    private static final int BINS = 256;
    private static final int SMALLEST_SIDE = 128;
    private static final int CHECKED_ELEMENTS = 200;
    private static final String SAME_KERNEL = "the same kernel, nvcc -O3";

    private final Bench bench;
    private final Map<String, Double> references;
    private final SplittableRandom random = new SplittableRandom(5);

    private GridBenchmarks(Bench bench, Map<String, Double> references) {
        this.bench = bench;
        this.references = references;
    }

    static void run(Bench bench) {
        int elements = bench.arrayBytes() / Integer.BYTES;
        int width = (int) Math.sqrt(elements);
        int side = Math.max(width / 4, SMALLEST_SIDE);
        int smallSide = Math.max(side / 4, SMALLEST_SIDE);
        GridBenchmarks all = new GridBenchmarks(bench, bench.references().run("grids", width, side, smallSide));
        all.matrixVector(width);
        all.reductionAndHistogram(width * width);
        all.sgemm(side);
        all.halfGemm(side);
        all.halfGemm(smallSide);
    }

    private void matrixVector(int n) {
        float[] matrix = floats(n * n);
        float[] vector = floats(n);
        try (GpuArray<float[]> a = GpuArray.wrap(matrix);
                GpuArray<float[]> x = GpuArray.wrap(vector);
                GpuArray<float[]> y = GpuArray.allocate(float[].class, n)) {
            double seconds = seconds(() -> TiledMatrixVector.multiply(a.array(), x.array(), y.array()));
            checkProduct(y.toHost().get(), 1, n, at -> matrix[at], at -> vector[at]);
            bandwidth("tiled matrix-vector", 4L * n * n, seconds);
        }
    }

    private void reductionAndHistogram(int n) {
        int[] host = random.ints(n, 0, BINS).toArray();
        try (GpuArray<int[]> keys = GpuArray.wrap(host);
                GpuArray<int[]> sums = GpuArray.allocate(int[].class, (n - 1) / BlockReduction.RUN + 1);
                GpuArray<int[]> bins = GpuArray.allocate(int[].class, BINS)) {
            double seconds = seconds(() -> BlockReduction.sumRuns(keys.array(), sums.array()));
            Bench.check(Arrays.stream(sums.toHost().get()).sum() == ReductionBenchmarks.sum(host), "block reduction");
            bandwidth("block reduction", 4L * n, seconds);

            GpuRunnable count = () -> SharedHistogram.count(keys.array(), bins.array());
            bench.gpu().launch(count);
            Bench.check(Arrays.equals(bins.toHost().get(), ReductionBenchmarks.histogram(host)), "shared histogram");
            bandwidth("shared histogram", 4L * n, seconds(count));
        }
    }

    private void sgemm(int n) {
        float[] left = floats(n * n);
        float[] right = floats(n * n);
        try (GpuArray<float[]> a = GpuArray.wrap(left);
                GpuArray<float[]> b = GpuArray.wrap(right);
                GpuArray<float[]> c = GpuArray.allocate(float[].class, n * n)) {
            double seconds = seconds(() -> RegisterTiledSgemm.multiply(n, n, n, a.array(), b.array(), c.array()));
            checkProduct(c.toHost().get(), n, n, at -> left[at], at -> right[at]);
            rate("register-tiled SGEMM " + n, n, seconds, SAME_KERNEL);
        }
    }

    private void halfGemm(int n) {
        short[] left = halves(n * n);
        short[] right = halves(n * n);
        try (GpuArray<short[]> a = GpuArray.wrap(left);
                GpuArray<short[]> b = GpuArray.wrap(right);
                GpuArray<float[]> c = GpuArray.allocate(float[].class, n * n)) {
            double seconds = seconds(() -> TensorCoreGemm.multiply(n, n, n, a.array(), b.array(), c.array()));
            float[] product = c.toHost().get();
            checkProduct(product, n, n, at -> SmallFloats.fromFP16(left[at]), at -> SmallFloats.fromFP16(right[at]));
            rate("tensor-core FP16 GEMM " + n, n, seconds, "cublasGemmEx, FP16 in and FP32 out");
        }
    }

    /** A run on toy arrays only checks the answers, so it is not repeated. */
    private double seconds(GpuRunnable work) {
        if (bench.arrayBytes() < SMALLEST_SIDE * SMALLEST_SIDE) {
            return Bench.seconds(() -> bench.gpu().launch(work).get());
        }
        GpuRunnable sample = () -> {
            for (int i = 0; i < LAUNCHES; i++) {
                work.run();
            }
        };
        return Bench.medianSeconds(() -> bench.gpu().launch(sample).get()) / LAUNCHES;
    }

    private void bandwidth(String name, long bytes, double seconds) {
        bench.bandwidth(name, bytes, seconds, SAME_KERNEL, Bench.figure(references, name));
    }

    private void rate(String name, int n, double seconds, String reference) {
        bench.rate(name, 2.0 * n * n * n, seconds, reference, Bench.figure(references, name));
    }

    /** Compares some elements with sums in double. */
    private void checkProduct(float[] product, int columns, int depth, IntToDoubleFunction a, IntToDoubleFunction b) {
        for (int at : random.ints(CHECKED_ELEMENTS, 0, product.length).toArray()) {
            double sum = 0;
            for (int p = 0; p < depth; p++) {
                sum += a.applyAsDouble(at / columns * depth + p) * b.applyAsDouble(p * columns + at % columns);
            }
            Bench.check(Math.abs(product[at] - sum) < 1e-6 * depth, "element " + at + " of a product");
        }
    }

    private float[] floats(int count) {
        float[] values = new float[count];
        for (int i = 0; i < count; i++) {
            values[i] = random.nextFloat(-1, 1);
        }
        return values;
    }

    private short[] halves(int count) {
        short[] values = new short[count];
        for (int i = 0; i < count; i++) {
            values[i] = SmallFloats.toFP16(random.nextFloat(-1, 1));
        }
        return values;
    }
}
