package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuGraph;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuStream;
import dev.cortado.internal.compile.Schedules;
import java.util.Arrays;
import java.util.Map;
import java.util.function.IntConsumer;

/** Twenty small kernels and a wait, as a graph and on a stream, against the same from CUDA C. */
final class GraphBenchmarks {
    private static final int KERNELS = 20;
    private static final int LENGTH = 256;
    private static final int MAX_BATCH = 1000;

    private GraphBenchmarks() {}

    /** Each element comes from another thread's, so that no compiler can merge two of these into one kernel. */
    static void mirror(int[] from, int[] to, int step) {
        for (int i = 0; i < to.length; i++) {
            to[i] = from[to.length - 1 - i] + step;
        }
    }

    static void run(Bench bench) {
        int batch = Math.min(MAX_BATCH, bench.arrayBytes() / 4096);
        Map<String, Double> cuda = bench.references().run("graphs", LENGTH, KERNELS, batch);
        // Left to itself, the compiler would make one kernel of such small rounds.
        Schedules.force("on the host");
        try (GpuStream stream = bench.gpu().newStream();
                GpuArray<int[]> counts = GpuArray.allocate(int[].class, LENGTH);
                GpuArray<int[]> spare = GpuArray.allocate(int[].class, LENGTH);
                GpuGraph graph = stream.capture(rounds(counts, spare, 3))) {
            long before = bench.gpu().stats().kernelLaunches();
            double replay = secondsEach(batch, i -> graph.replay().get());
            double updated = secondsEach(batch, i -> graph.replay(rounds(counts, spare, 2 + i % 2 * 2)).get());
            double streamed = secondsEach(batch, i -> stream.launch(rounds(counts, spare, 3)).get());
            long launches = bench.gpu().stats().kernelLaunches() - before;
            Bench.check(Arrays.stream(counts.toHost().get()).allMatch(count -> count == 3 * launches), "the counts");
            bench.duration("20 kernels, replay and get", replay, "CUDA C", Bench.figure(cuda, "replay"));
            bench.duration("20 kernels, replay with a new scalar", updated, "CUDA C", Bench.figure(cuda, "update"));
            bench.duration("20 kernels, launch and get", streamed, "CUDA C", Bench.figure(cuda, "stream"));
        } finally {
            Schedules.release();
        }
    }

    private static GpuRunnable rounds(GpuArray<int[]> counts, GpuArray<int[]> spare, int step) {
        return () -> {
            for (int round = 0; round < KERNELS; round += 2) {
                mirror(counts.array(), spare.array(), step);
                mirror(spare.array(), counts.array(), step);
            }
        };
    }

    private static double secondsEach(int batch, IntConsumer action) {
        return Bench.medianSeconds(() -> {
            for (int i = 0; i < batch; i++) {
                action.accept(i);
            }
        }) / batch;
    }
}
