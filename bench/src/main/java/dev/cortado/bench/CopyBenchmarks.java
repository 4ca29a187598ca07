package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.function.Supplier;

/** Moving data that is not in one heap array: mapped files, arrays of arrays, and results that do not exist yet. */
final class CopyBenchmarks {
    private static final String PINNED = "page-locked buffer";
    private static final String ONE_CORE = "one JVM core";

    /** For what takes too long to be run as often as {@link Bench#medianSeconds} would. */
    private static final int FEW_SAMPLES = 7;

    /** A gibibyte gives four million. */
    private static final double BYTES_PER_POINT = (1 << 30) / 4e6;

    private CopyBenchmarks() {}

    static int sum(IntBuffer values) {
        int sum = 0;
        for (int i = 0; i < values.limit(); i++) {
            sum += values.get(i);
        }
        return sum;
    }

    static int countInside(double[][] points) {
        int count = 0;
        for (double[] p : points) {
            count += p[0] * p[0] + p[1] * p[1] + p[2] * p[2] < 1 ? 1 : 0;
        }
        return count;
    }

    static void rotate(double[][] points) {
        for (double[] p : points) {
            double x = p[0];
            p[0] = 0.6 * x - 0.8 * p[1];
            p[1] = 0.8 * x + 0.6 * p[1];
            p[2] = -p[2];
        }
    }

    static double[][] points(int count) {
        double[][] points = new double[count][3];
        for (int i = 0; i < count; i++) {
            for (int axis = 0; axis < 3; axis++) {
                points[i][axis] = (i * (2 * axis + 7) % 1009) / 1009.0;
            }
        }
        return points;
    }

    static int[] scrambled(int length, int rounds) {
        int[] values = new int[length];
        for (int i = 0; i < length; i++) {
            values[i] = scramble(i, rounds);
        }
        return values;
    }

    private static int scramble(int seed, int rounds) {
        int x = seed;
        for (int round = 0; round < rounds; round++) {
            x = (x ^ x >>> 15) * 0x2c1b_3c6d + round;
        }
        return x;
    }

    static void run(Bench bench) {
        mappedFile(bench);
        rows(bench);
        largeResult(bench);
    }

    private static void mappedFile(Bench bench) {
        int bytes = bench.arrayBytes();
        GpuExecutor gpu = bench.gpu();
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, bytes / Integer.BYTES);
                FileChannel file = FileChannel.open(Files.createTempFile("cortado", ".ints"),
                        StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            ByteBuffer locked = gpu.allocatePageLocked(bytes);
            IntBuffer contents = locked.asIntBuffer();
            for (int i = 0; i < contents.limit(); i++) {
                contents.put(i, i * i);
            }
            for (ByteBuffer rest = locked.duplicate(); rest.hasRemaining(); ) {
                file.write(rest);
            }
            double pinned = Bench.medianSeconds(() -> gpu.upload(locked, array).get());
            IntBuffer mapped = map(file);
            bench.bandwidth("mapped file up, by write", bytes, Bench.medianSeconds(() -> array.write(0, mapped)),
                    PINNED, pinned);
            bench.bandwidth("the same, newly mapped", bytes, fewMedianSeconds(() -> {
                IntBuffer untouched = map(file);
                return () -> array.write(0, untouched);
            }), PINNED, pinned);

            IntBuffer back = ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder()).asIntBuffer();
            double down = Bench.medianSeconds(() -> array.toHost(0, back).get());
            Bench.check(back.equals(contents), "the round trip from a mapped file");
            int expected = sum(contents);
            Runnable read = () -> Bench.check(gpu.submit(() -> sum(mapped)).get() == expected, "the file's sum");
            bench.bandwidth("mapped file up, read by a kernel", bytes, fewMedianSeconds(() -> read), PINNED, pinned);
            bench.bandwidth("direct buffer down, by toHost", bytes, down,
                    PINNED, Bench.medianSeconds(() -> gpu.download(array, locked).get()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static IntBuffer map(FileChannel file) {
        try {
            return file.map(MapMode.READ_ONLY, 0, file.size()).order(ByteOrder.nativeOrder()).asIntBuffer();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void rows(Bench bench) {
        GpuExecutor gpu = bench.gpu();
        int count = (int) Math.round(bench.arrayBytes() / BYTES_PER_POINT);
        double[][] points = points(count);
        double[][] onJvm = points(count);
        String name = "double[" + count + "][3]";
        int inside = countInside(onJvm);
        Runnable read = () -> Bench.check(gpu.submit(() -> countInside(points)).get() == inside, "the count");
        Runnable readOnJvm = () -> Bench.check(countInside(onJvm) == inside, "the count on the JVM");
        bench.duration(name + ", read", Bench.medianSeconds(read), ONE_CORE, Bench.medianSeconds(readOnJvm));

        Runnable update = () -> gpu.launch(() -> rotate(points)).get();
        double reference = Bench.medianSeconds(() -> rotate(onJvm));
        bench.duration(name + ", updated", Bench.medianSeconds(update), ONE_CORE, reference);
        bench.duration("the same, after a row is replaced", fewMedianSeconds(() -> {
            rotate(onJvm);
            points[count / 2] = points[count / 2].clone();
            return update;
        }), ONE_CORE, reference);
        Bench.check(Arrays.deepEquals(points, onJvm), "the rotated points");

        bench.duration(name + ", returned", fewMedianSeconds(() -> () -> gpu.submit(() -> points(count)).get()),
                ONE_CORE, fewMedianSeconds(() -> () -> Bench.check(points(count).length == count, "the length")));
        Bench.check(Arrays.deepEquals(gpu.submit(() -> points(count)).get(), points(count)), "the new points");
    }

    /** The reference waits for the kernel before it asks for the value, so nothing is allocated meanwhile. */
    private static void largeResult(Bench bench) {
        GpuExecutor gpu = bench.gpu();
        int length = bench.arrayBytes() / 2 / Integer.BYTES;
        int rounds = Math.max(length >> 16, 1);
        double[] seconds = new double[2];
        for (int side = 0; side < 2; side++) {
            boolean waitsFirst = side == 1;
            seconds[side] = fewMedianSeconds(() -> () -> {
                var future = gpu.submit(() -> scrambled(length, rounds));
                while (waitsFirst && !future.isDone()) {
                    Thread.onSpinWait();
                }
                Bench.check(future.get()[length - 1] == scramble(length - 1, rounds), "the large result");
            });
        }
        bench.duration("a long kernel's large result", seconds[0], "allocated afterwards", seconds[1]);
    }

    /** What {@code prepared} does before it gives an action is not timed. */
    private static double fewMedianSeconds(Supplier<Runnable> prepared) {
        double[] samples = new double[FEW_SAMPLES];
        Arrays.setAll(samples, i -> Bench.seconds(prepared.get()));
        return Bench.median(samples);
    }
}
