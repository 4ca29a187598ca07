package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuKernel;
import dev.cortado.GpuSupplier;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.function.Supplier;

/** What keeping Java's order of additions costs. Every exact result is checked against the JVM's bits. */
final class OrderBenchmarks {
    private static final int WIDTH = 64;
    private static final int CLUSTERS = 256;

    private final Bench bench;
    private final int count;
    private final Map<String, Double> references;
    private final SplittableRandom random = new SplittableRandom(1);

    /** What a sum is held against. */
    private enum Against {
        CUB,
        ONE_CORE,
        CHAIN
    }

    private OrderBenchmarks(Bench bench) {
        this.bench = bench;
        count = bench.arrayBytes() / Double.BYTES;
        references = bench.references().run("order", count);
    }

    static void run(Bench bench) {
        new OrderBenchmarks(bench).run();
    }

    private void run() {
        sums("uniform", Against.CUB, i -> random.nextDouble());
        sums("tenths", Against.CUB, i -> 0.1);
        sums("skewed", Against.CUB, i -> 0.01 / (random.nextDouble() + 1e-6));
        sums("squared normals", Against.CUB, i -> Math.pow(random.nextGaussian(), 2));
        sums("zero mean", Against.ONE_CORE, i -> random.nextDouble() - 0.5);
        sums("alternating signs", Against.CHAIN, i -> i % 2 == 0 ? 1.5 : -1.5);
        sums("every other leaf cancels", Against.CHAIN, i -> i % 32 == 3 ? 1e20 : i % 32 == 9 ? -1e20 : 1 + i % 3);
        sums("cancelling at times", Against.CHAIN, i -> i % 997 == 0 ? 1e20 : i % 997 == 9 ? -1e20 : i % 3);
        bins("k-means totals", WIDTH, CLUSTERS);
        bins("weighted histogram", 1, CLUSTERS);
    }

    static float sum(float[] terms) {
        float sum = 0;
        for (float term : terms) {
            sum += term;
        }
        return sum;
    }

    static double sum(double[] terms) {
        double sum = 0;
        for (double term : terms) {
            sum += term;
        }
        return sum;
    }

    static float[] totals(float[] points, int[] labels, int width, int clusters) {
        float[] sums = new float[clusters * width];
        for (int i = 0; i < labels.length; i++) {
            for (int d = 0; d < width; d++) {
                sums[labels[i] * width + d] += points[i * width + d];
            }
        }
        return sums;
    }

    @GpuKernel(reassociate = true)
    static float[] regroupedTotals(float[] points, int[] labels, int width, int clusters) {
        return totals(points, labels, width, clusters);
    }

    private void sums(String name, Against against, IntToDoubleFunction term) {
        // A chain's time is in proportion to its length, and an eighth of it takes long enough.
        double[] doubles = new double[against == Against.CHAIN ? count / 8 : count];
        Arrays.setAll(doubles, term);
        float[] floats = new float[doubles.length];
        for (int i = 0; i < floats.length; i++) {
            floats[i] = (float) doubles[i];
        }
        try (GpuArray<float[]> terms = GpuArray.wrap(floats)) {
            sum("float", name, against, floats.length, () -> sum(floats), () -> sum(terms.array()));
        }
        try (GpuArray<double[]> terms = GpuArray.wrap(doubles)) {
            sum("double", name, against, doubles.length, () -> sum(doubles), () -> sum(terms.array()));
        }
    }

    private void sum(String type, String name, Against against, int terms, Supplier<?> onJvm, GpuSupplier<?> work) {
        String row = type + " sum, " + name;
        double seconds = exactSeconds(row, onJvm.get(), work);
        switch (against) {
            case CUB -> {
                long bytes = (long) terms * (type.equals("float") ? Float.BYTES : Double.BYTES);
                bench.bandwidth(row, bytes, seconds, "CUB, regrouped", Bench.figure(references, type + " sum"));
            }
            case ONE_CORE -> {
                Object expected = onJvm.get();
                Runnable core = () -> Bench.check(expected.equals(onJvm.get()), row);
                double[] samples = {Bench.seconds(core), Bench.seconds(core), Bench.seconds(core)};
                bench.duration(row, seconds, "one JVM core", Bench.median(samples));
            }
            case CHAIN -> bench.duration(
                    row, seconds, "a chain of additions", terms * Bench.figure(references, type + " addition"));
        }
    }

    private void bins(String name, int width, int clusters) {
        float[] heapPoints = new float[count / 2];
        int[] heapLabels = random.ints(heapPoints.length / width, 0, clusters).toArray();
        for (int i = 0; i < heapPoints.length; i++) {
            heapPoints[i] = random.nextFloat();
        }
        float[] expected = totals(heapPoints, heapLabels, width, clusters);
        try (GpuArray<float[]> points = GpuArray.wrap(heapPoints); GpuArray<int[]> labels = GpuArray.wrap(heapLabels)) {
            double exact = exactSeconds(name, expected, () -> totals(points.array(), labels.array(), width, clusters));
            double regrouped = Bench.medianSeconds(() -> {
                float[] sums = bench.gpu()
                        .submit(() -> regroupedTotals(points.array(), labels.array(), width, clusters))
                        .get();
                Bench.check(Math.abs(sums[0] - expected[0]) <= 1e-3 * expected[0], name + ", reassociated");
            });
            bench.bandwidth(name, (long) heapPoints.length * Float.BYTES, exact, "reassociated", regrouped);
        }
    }

    private double exactSeconds(String name, Object expected, GpuSupplier<?> work) {
        return Bench.medianSeconds(
                () -> Bench.check(Objects.deepEquals(expected, bench.gpu().submit(work).get()), name));
    }
}
