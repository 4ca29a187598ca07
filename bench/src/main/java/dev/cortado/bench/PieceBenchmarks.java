package dev.cortado.bench;

import dev.cortado.GpuExecutor;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Work on heap arrays that runs in pieces, against a pinned copy from CUDA C. */
final class PieceBenchmarks {
    private static final String PINNED = "pinned cudaMemcpy";
    private static final int SAMPLES = 3;
    private static final int WIDTH = 1024;
    private static final int LEAST_LIMIT = 128 << 10;

    private PieceBenchmarks() {}

    static void saxpy(float a, float[] x, float[] y) {
        for (int i = 0; i < y.length; i++) {
            y[i] = a * x[i] + y[i];
        }
    }

    static void scramble(long[] from, long[] to) {
        for (int i = 0; i < to.length; i++) {
            to[i] = from[i] * 31 + 7;
        }
    }

    static long sum(long[] values) {
        long sum = 0;
        for (long value : values) {
            sum += value;
        }
        return sum;
    }

    static void divide(long[] from, long[] to) {
        for (int i = 0; i < to.length; i++) {
            to[i] = Long.MAX_VALUE / from[i];
        }
    }

    static void blur(long[] from, long[] to, int width) {
        for (int row = 1; row < to.length / width - 1; row++) {
            for (int column = 1; column < width - 1; column++) {
                int at = row * width + column;
                to[at] = from[at - 1] + from[at + 1] + from[at - width] + from[at + width];
            }
        }
    }

    static void run(Bench bench) {
        int bytes = bench.arrayBytes();
        double secondsPerByte = Bench.figure(bench.references().run("transfers", bytes), "up") / bytes;
        thatFits(bench, secondsPerByte);
        int limit = Math.max(bytes, LEAST_LIMIT);
        try (GpuExecutor gpu = GpuExecutor.builder().device(Runner.defaultDevice()).memoryLimit(limit).open()) {
            overTheLimit(bench, gpu, 4L * limit, secondsPerByte);
        }
    }

    private static void thatFits(Bench bench, double secondsPerByte) {
        float[] x = new float[bench.arrayBytes() / 2 / Float.BYTES];
        float[] y = new float[x.length];
        IntStream.range(0, x.length).parallel().forEach(i -> x[i] = i & 1023);
        int[] runs = {0};
        double seconds = Bench.medianSeconds(() -> {
            bench.gpu().launch(() -> saxpy(2, x, y)).get();
            runs[0]++;
        });
        checkAll(y.length, i -> y[i] == 2 * runs[0] * x[i], "saxpy");
        bench.duration("saxpy on heap arrays", seconds, PINNED + " of its input", bench.arrayBytes() * secondsPerByte);
    }

    /** Each array is four times the limit. A rate counts the arrays' bytes once, whichever ways they move. */
    private static void overTheLimit(Bench bench, GpuExecutor gpu, long bytes, double secondsPerByte) {
        long[] from = new long[(int) (bytes / Long.BYTES)];
        long[] to = new long[from.length];
        Arrays.parallelSetAll(from, i -> i + 1);
        Rates rates = (name, counted, work) -> {
            work.run();
            double[] samples = new double[SAMPLES];
            Arrays.setAll(samples, i -> Bench.seconds(work));
            bench.bandwidth(name + " over the limit", counted, Bench.median(samples), PINNED, counted * secondsPerByte);
        };

        rates.report("map", 2 * bytes, () -> gpu.launch(() -> scramble(from, to)).get());
        checkAll(to.length, i -> to[i] == from[i] * 31 + 7, "the map");
        long expected = (long) from.length * (from.length + 1) / 2;
        rates.report("sum", bytes, () -> Bench.check(gpu.submit(() -> sum(from)).get() == expected, "the sum"));
        rates.report("map that may throw", 2 * bytes, () -> gpu.launch(() -> divide(from, to)).get());
        checkAll(to.length, i -> to[i] == Long.MAX_VALUE / from[i], "the quotients");
        rates.report("stencil", 2 * bytes, () -> gpu.launch(() -> blur(from, to, WIDTH)).get());
        IntPredicate isBorder = i -> i < WIDTH || i >= to.length - WIDTH || (i + 1) % WIDTH < 2;
        checkAll(to.length, i -> to[i] == (isBorder.test(i) ? Long.MAX_VALUE / from[i] : 4 * from[i]), "the stencil");

        Arrays.parallelSetAll(to, i -> i);
        rates.report("map in place", bytes, () -> gpu.launch(() -> scramble(to, to)).get());
        checkAll(to.length, i -> to[i] == (((i * 31L + 7) * 31 + 7) * 31 + 7) * 31 + 7, "the map in place");
    }

    private interface Rates {
        void report(String name, long bytes, Runnable work);
    }

    private static void checkAll(int length, IntPredicate holds, String what) {
        Bench.check(IntStream.range(0, length).parallel().allMatch(holds), what);
    }
}
