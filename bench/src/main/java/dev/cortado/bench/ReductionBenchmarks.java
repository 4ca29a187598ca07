package dev.cortado.bench;

import dev.cortado.GpuArray;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** Plain sum and histogram loops over resident ints, against CUB. Both sides bring the result to the host. */
final class ReductionBenchmarks {
    private static final int BINS = 256;

    private ReductionBenchmarks() {}

    static int sum(int[] values) {
        int sum = 0;
        for (int v : values) {
            sum += v;
        }
        return sum;
    }

    static int[] histogram(int[] keys) {
        int[] bins = new int[BINS];
        for (int v : keys) {
            bins[v]++;
        }
        return bins;
    }

    static void run(Bench bench) {
        int[] host = new int[bench.arrayBytes() / Integer.BYTES];
        Map<String, Double> cub = bench.references().run("reductions", host.length);
        SplittableRandom random = new SplittableRandom(4);
        Arrays.setAll(host, i -> random.nextInt(BINS));
        try (GpuArray<int[]> keys = GpuArray.wrap(host)) {
            measure(bench, cub, "int sum", sum(host), () -> bench.gpu().submit(() -> sum(keys.array())).get());
            measure(bench, cub, "histogram, random keys", histogram(host), () -> histogramOf(bench, keys));
        }
        Arrays.fill(host, 7);
        try (GpuArray<int[]> keys = GpuArray.wrap(host)) {
            measure(bench, cub, "histogram, all keys equal", histogram(host), () -> histogramOf(bench, keys));
        }
    }

    private static int[] histogramOf(Bench bench, GpuArray<int[]> keys) {
        return bench.gpu().submit(() -> histogram(keys.array())).get();
    }

    private static void measure(Bench bench, Map<String, Double> cub, String name, Object expected, Supplier<?> work) {
        double seconds = Bench.medianSeconds(() -> Bench.check(Objects.deepEquals(expected, work.get()), name));
        bench.bandwidth(name, bench.arrayBytes(), seconds, "CUB", Bench.figure(cub, name));
    }
}
