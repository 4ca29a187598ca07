package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Supplier;

/** What a submission costs when its kernel costs next to nothing, against a launch from CUDA C. */
final class LaunchBenchmarks {
    private static final int LENGTH = 256;
    private static final int STEP = 3;
    private static final int MAX_BATCH = 5000;

    /** The figure is that of a long run of launches, by when the JVM has optimised them and touched its young heap. */
    private static final int JIT_BATCHES = 200;

    private LaunchBenchmarks() {}

    static void increment(int[] counts, int step) {
        for (int i = 0; i < counts.length; i++) {
            counts[i] += step;
        }
    }

    /** Only the device can tell whether an index is in range, so each launch depends on how the one before ends. */
    static void incrementByTable(int[] counts, int[] steps, int[] indices) {
        for (int i = 0; i < counts.length; i++) {
            counts[i] += steps[indices[i]];
        }
    }

    static void run(Bench bench) {
        int batch = Math.min(MAX_BATCH, bench.arrayBytes() / 1024);
        Map<String, Double> cuda = bench.references().run("launches", LENGTH, batch);
        GpuExecutor gpu = bench.gpu();
        try (GpuArray<int[]> counts = GpuArray.allocate(int[].class, LENGTH);
                GpuArray<int[]> steps = GpuArray.wrap(new int[] {STEP});
                GpuArray<int[]> indices = GpuArray.allocate(int[].class, LENGTH)) {
            long before = gpu.stats().kernelLaunches();
            time(bench, "launch", batch, cuda, () -> launch(gpu, counts, STEP));
            time(bench, "launch that may throw", batch, cuda,
                    () -> gpu.launch(() -> incrementByTable(counts.array(), steps.array(), indices.array())));
            long launches = gpu.stats().kernelLaunches() - before;
            Bench.check(Arrays.stream(counts.toHost().get()).allMatch(count -> count == STEP * launches), "the counts");
        }
    }

    private static void time(
            Bench bench, String name, int batch, Map<String, Double> cuda, Supplier<GpuFuture<Void>> launch) {
        Runnable oneBatch = () -> {
            GpuFuture<Void> last = launch.get();
            for (int i = 1; i < batch; i++) {
                last = launch.get();
            }
            last.get();
        };
        for (int i = 0; i < JIT_BATCHES; i++) {
            oneBatch.run();
        }
        double backToBack = Bench.medianSeconds(oneBatch);
        double roundTrip = Bench.medianSeconds(() -> {
            for (int i = 0; i < batch; i++) {
                launch.get().get();
            }
        });
        double backToBackInC = Bench.figure(cuda, name + " back to back");
        bench.duration(name + ", back to back", backToBack / batch, "CUDA C", backToBackInC);
        bench.duration(name + ", then get", roundTrip / batch, "CUDA C", Bench.figure(cuda, name + " and wait"));
    }

    private static GpuFuture<Void> launch(GpuExecutor gpu, GpuArray<int[]> counts, int step) {
        return gpu.launch(() -> increment(counts.array(), step));
    }
}
