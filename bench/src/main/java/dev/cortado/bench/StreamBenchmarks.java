package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuSupplier;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Stream pipelines, each beside the {@code for} loop that says the same, on resident arrays. */
final class StreamBenchmarks {
    private final Bench bench;
    private final int[] host;

    /** A computation from one array into another of its length. */
    private interface Work {
        long run(int[] in, int[] out);
    }

    private StreamBenchmarks(Bench bench) {
        this.bench = bench;
        host = ColumnData.randomInts(bench.arrayBytes() / Integer.BYTES);
    }

    static void run(Bench bench) {
        new StreamBenchmarks(bench).run();
    }

    private void run() {
        compare("parallel forEach", (in, out) -> {
            IntStream.range(0, in.length).parallel().forEach(i -> out[i] = 3 * in[i] + i);
            return 0;
        }, (in, out) -> {
            for (int i = 0; i < in.length; i++) {
                out[i] = 3 * in[i] + i;
            }
            return 0;
        });
        compare("filter, map and sum", (in, out) -> Arrays.stream(in).filter(v -> v > 0).mapToLong(v -> 3L * v).sum(),
                (in, out) -> {
                    long sum = 0;
                    for (int v : in) {
                        if (v > 0) {
                            sum += 3L * v;
                        }
                    }
                    return sum;
                });
        compare("map and max", (in, out) -> Arrays.stream(in).map(v -> v ^ v >>> 7).max().orElse(Integer.MIN_VALUE),
                (in, out) -> {
                    int most = Integer.MIN_VALUE;
                    for (int v : in) {
                        most = Math.max(most, v ^ v >>> 7);
                    }
                    return most;
                });
        compare("anyMatch, with no match", (in, out) -> Arrays.stream(in).anyMatch(v -> v * v == 2) ? 1 : 0,
                (in, out) -> {
                    for (int v : in) {
                        if (v * v == 2) {
                            return 1;
                        }
                    }
                    return 0;
                });
        compare("map and toArray", (in, out) -> Arrays.stream(in).map(v -> v * 5 + 1).toArray()[7], (in, out) -> {
            int[] mapped = new int[in.length];
            for (int i = 0; i < in.length; i++) {
                mapped[i] = in[i] * 5 + 1;
            }
            return mapped[7];
        });
    }

    private void compare(String name, Work stream, Work loop) {
        int[] expected = new int[host.length];
        long result = loop.run(host, expected);
        try (GpuArray<int[]> in = GpuArray.wrap(host); GpuArray<int[]> out = GpuArray.wrap(new int[host.length])) {
            double[] seconds = new double[2];
            for (int at = 0; at < 2; at++) {
                Work work = at == 0 ? stream : loop;
                GpuSupplier<Long> call = () -> work.run(in.array(), out.array());
                seconds[at] = Bench.medianSeconds(() -> Bench.check(bench.gpu().submit(call).get() == result, name));
                Bench.check(Arrays.equals(expected, out.toHost().get()), name);
            }
            bench.duration(name, seconds[0], "its for loop", seconds[1]);
        }
    }
}
