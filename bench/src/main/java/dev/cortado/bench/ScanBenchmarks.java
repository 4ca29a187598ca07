package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuSupplier;
import dev.cortado.Parallel;
import java.util.Arrays;
import java.util.Map;

/** Plain loops with a running total, a counter or a scatter, on resident arrays. Each is checked against the JVM. */
final class ScanBenchmarks {
    private static final int KEYS = 256;

    private final Bench bench;
    private final int[] host;
    private final Map<String, Double> references;

    /** A loop from one array into another of its length. */
    private interface Loop {
        int run(int[] in, int[] out);
    }

    private ScanBenchmarks(Bench bench) {
        this.bench = bench;
        host = ColumnData.randomInts(bench.arrayBytes() / Integer.BYTES);
        references = bench.references().run("scans", host.length);
    }

    static void run(Bench bench) {
        new ScanBenchmarks(bench).run();
    }

    private void run() {
        try (GpuArray<int[]> in = GpuArray.wrap(host)) {
            againstCub("prefix sum", in, ScanBenchmarks::prefixSum);
            againstCub("filter, half kept", in, (from, to) -> filter(from, 0, to));
            againstCub("filter, an eighth kept", in, (from, to) -> filter(from, 3 << 29, to));
            againstOneCore("fill from one generator", in, (from, to) -> fill(to));
            againstOneCore("counting sort, 256 keys", in, ScanBenchmarks::countingSort);
            againstOneCore("float running total", in, ScanBenchmarks::runningTotal);
        }
        scatter();
    }

    static int prefixSum(int[] in, int[] out) {
        int sum = 0;
        for (int i = 0; i < in.length; i++) {
            sum += in[i];
            out[i] = sum;
        }
        return sum;
    }

    static int filter(int[] in, int least, int[] kept) {
        int count = 0;
        for (int value : in) {
            if (value > least) {
                kept[count++] = value;
            }
        }
        return count;
    }

    static int fill(int[] out) {
        long state = 42;
        for (int i = 0; i < out.length; i++) {
            state = state * 6364136223846793005L + 1442695040888963407L;
            out[i] = (int) (state >>> 32);
        }
        return (int) state;
    }

    static int countingSort(int[] in, int[] order) {
        int[] next = new int[KEYS + 1];
        for (int value : in) {
            next[(value & KEYS - 1) + 1]++;
        }
        for (int key = 0; key < KEYS; key++) {
            next[key + 1] += next[key];
        }
        for (int i = 0; i < in.length; i++) {
            order[next[in[i] & KEYS - 1]++] = i;
        }
        return 0;
    }

    static int runningTotal(int[] in, int[] out) {
        float total = 0;
        for (int i = 0; i < in.length; i++) {
            total += (in[i] >>> 8) * 0x1p-30f;
            out[i] = Float.floatToRawIntBits(total);
        }
        return 0;
    }

    static int scatter(int[] places, int[] out) {
        for (int i = 0; i < places.length; i++) {
            out[places[i]] = i;
        }
        return 0;
    }

    static int vouchedScatter(int[] places, int[] out) {
        for (@Parallel int i = 0; i < places.length; i++) {
            out[places[i]] = i;
        }
        return 0;
    }

    private void scatter() {
        // An odd multiple permutes a power of two, and the shift and the multiples between them mix it.
        int mask = Integer.highestOneBit(host.length) - 1;
        int[] heap = new int[mask + 1];
        Arrays.parallelSetAll(heap, i -> {
            int mixed = i * 0x9e3779b1 & mask;
            return (mixed ^ mixed >>> 13) * 0x85ebca6b & mask;
        });
        try (GpuArray<int[]> places = GpuArray.wrap(heap)) {
            String name = "scatter by a permutation";
            bench.bandwidth(name, 4L * heap.length, seconds(name, heap, places, ScanBenchmarks::scatter)[0],
                    "marked @Parallel", seconds(name, heap, places, ScanBenchmarks::vouchedScatter)[0]);
        }
    }

    /** The rate counts the input alone. */
    private void againstCub(String name, GpuArray<int[]> in, Loop loop) {
        double seconds = seconds(name, host, in, loop)[0];
        bench.bandwidth(name, bench.arrayBytes(), seconds, "CUB", Bench.figure(references, name));
    }

    private void againstOneCore(String name, GpuArray<int[]> in, Loop loop) {
        double[] seconds = seconds(name, host, in, loop);
        bench.duration(name, seconds[0], "one JVM core", seconds[1]);
    }

    /** On the device, and on the JVM. */
    private double[] seconds(String name, int[] heap, GpuArray<int[]> in, Loop loop) {
        int[] expected = new int[heap.length];
        long start = System.nanoTime();
        int result = loop.run(heap, expected);
        double onJvm = (System.nanoTime() - start) / 1e9;
        try (GpuArray<int[]> out = GpuArray.wrap(new int[heap.length])) {
            GpuSupplier<Integer> work = () -> loop.run(in.array(), out.array());
            double seconds = Bench.medianSeconds(() -> Bench.check(bench.gpu().submit(work).get() == result, name));
            Bench.check(Arrays.equals(expected, out.toHost().get()), name);
            return new double[] {seconds, onJvm};
        }
    }
}
