package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuStream;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Moving a large array over the link, against a pinned copy from CUDA C, and what that does to other threads. */
final class TransferBenchmarks {
    private static final String PINNED = "pinned cudaMemcpy";

    /** Keeps the allocating thread's arrays from being optimised away. */
    private static volatile byte[] garbage = {};

    private TransferBenchmarks() {}

    static void copy(int[] from, int[] to) {
        for (int i = 0; i < to.length; i++) {
            to[i] = from[i];
        }
    }

    static void run(Bench bench) {
        int bytes = bench.arrayBytes();
        Map<String, Double> cuda = bench.references().run("transfers", bytes);
        double up = Bench.figure(cuda, "up");
        double down = Bench.figure(cuda, "down");
        int[] host = new SplittableRandom(3).ints(bytes / Integer.BYTES).toArray();
        int[] back = new int[host.length];
        GpuExecutor gpu = bench.gpu();
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, host.length)) {
            ByteBuffer locked = gpu.allocatePageLocked(bytes);
            locked.asIntBuffer().put(host);
            rate(bench, "page-locked buffer up", up, () -> gpu.upload(locked, array).get());
            locked.asIntBuffer().put(back);
            rate(bench, "page-locked buffer down", down, () -> gpu.download(array, locked).get());
            Bench.check(locked.asIntBuffer().equals(IntBuffer.wrap(host)), "the page-locked round trip");

            Arrays.setAll(host, i -> ~host[i]);
            rate(bench, "heap array up, by write", up, () -> array.write(host));
            rate(bench, "heap array down, by toHost", down, () -> array.toHost(back).get());
            Bench.check(Arrays.equals(host, back), "the round trip by write and toHost");

            Arrays.setAll(host, i -> host[i] + i);
            Supplier<GpuFuture<Void>> read = () -> gpu.launch(() -> copy(host, array.array()));
            Supplier<GpuFuture<Void>> write = () -> gpu.launch(() -> copy(array.array(), back));
            rate(bench, "heap array up, read by a kernel", up, () -> read.get().get());
            rate(bench, "heap array down, written by a kernel", down, () -> write.get().get());
            Bench.check(Arrays.equals(host, back), "the round trip through kernels");

            Runnable roundTrip = () -> {
                read.get().get();
                write.get().get();
            };
            submitTimes(bench, read);
            allocationStalls(bench, roundTrip);
        }
    }

    private static void rate(Bench bench, String name, double referenceSeconds, Runnable move) {
        bench.bandwidth(name, bench.arrayBytes(), Bench.medianSeconds(move), PINNED, referenceSeconds);
    }

    /** Times the call that starts a large upload, and small submissions on another stream while that goes on. */
    private static void submitTimes(Bench bench, Supplier<GpuFuture<Void>> upload) {
        List<Double> large = new ArrayList<>();
        List<Double> small = new ArrayList<>();
        try (GpuStream other = bench.gpu().newStream();
                GpuArray<int[]> counts = GpuArray.allocate(int[].class, 256)) {
            for (int round = 0; round < 61; round++) {
                long start = System.nanoTime();
                GpuFuture<Void> moving = upload.get();
                large.add((System.nanoTime() - start) / 1e9);
                do {
                    start = System.nanoTime();
                    GpuFuture<Void> launch = other.launch(() -> LaunchBenchmarks.increment(counts.array(), 1));
                    small.add((System.nanoTime() - start) / 1e9);
                    launch.get();
                } while (!moving.isDone());
                moving.get();
            }
        }
        bench.duration("submit of that array, median", quantile(large, 0.5), "", Double.NaN);
        bench.duration("submit of that array, 90th percentile", quantile(large, 0.9), "", Double.NaN);
        bench.duration("another submit meanwhile, 99th percentile", quantile(small, 0.99), "", Double.NaN);
    }

    private static double quantile(List<Double> samples, double fraction) {
        return samples.stream().sorted().toList().get((int) (samples.size() * fraction));
    }

    private static void allocationStalls(Bench bench, Runnable roundTrip) {
        Runnable transfers = () -> Bench.medianSeconds(roundTrip);
        long nanos = (long) (Bench.seconds(transfers) * 1e9);
        // The large arrays are promoted first, so that neither side pays for that.
        System.gc();
        double alone = longestAllocation(() -> Bench.idle(nanos));
        bench.duration("longest allocation on another thread", longestAllocation(transfers), "no transfer", alone);
    }

    private static double longestAllocation(Runnable meanwhile) {
        AtomicBoolean stop = new AtomicBoolean();
        CompletableFuture<Double> longest = CompletableFuture.supplyAsync(() -> {
            long worst = 0;
            for (long last = System.nanoTime(); !stop.get(); ) {
                garbage = new byte[garbage.length % 2 + (16 << 10)];
                long now = System.nanoTime();
                worst = Math.max(worst, now - last);
                last = now;
            }
            return worst / 1e9;
        }, task -> new Thread(task).start());
        try {
            meanwhile.run();
        } finally {
            stop.set(true);
        }
        return longest.join();
    }
}
