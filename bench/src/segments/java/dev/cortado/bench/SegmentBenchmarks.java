package dev.cortado.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.cortado.GpuKernel;
import dev.cortado.GpuResidency;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuSupplier;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** Kernels on a kept segment of 20 GiB, against a copy within device memory and against the same code on arrays. */
final class SegmentBenchmarks implements Consumer<Bench> {
    private static final int ARRAYS = 20;
    private static final String COPY = "device copy, read and written";
    private static final int BLOCK_BYTES = 34;

    @Override
    public void accept(Bench bench) {
        long bytes = (long) ARRAYS * bench.arrayBytes();
        double copy = Bench.figure(bench.references().run("device_copy", bench.arrayBytes()), "copy") * ARRAYS / 2;
        try (Arena arena = Arena.ofShared()) {
            MemorySegment data = uninitialised(bytes, arena);
            LongStream.range(0, bytes / 1024).parallel().forEach(part -> fill(data, part * 256, part * 256 + 256));
            // Each of these takes the JVM several seconds, in Java's order.
            CompletableFuture<Float> floats = CompletableFuture.supplyAsync(() -> sumOfFloats(data));
            CompletableFuture<Double> doubles = CompletableFuture.supplyAsync(() -> sumOfDoubles(data));
            CompletableFuture<Long> ints = CompletableFuture.supplyAsync(() -> sumOfInts(data));
            CompletableFuture<Long> longs = CompletableFuture.supplyAsync(() -> sumOfLongs(data));
            try (GpuResidency _ = bench.gpu().keep(data)) {
                products(bench, data);
                sum(bench, "ints", copy, ints.join(), () -> sumOfInts(data));
                sum(bench, "longs", copy, longs.join(), () -> sumOfLongs(data));
                sum(bench, "doubles, in Java's order", copy, doubles.join(), () -> sumOfDoubles(data));
                sum(bench, "floats, in Java's order", copy, floats.join(), () -> sumOfFloats(data));
                GpuSupplier<Double> regrouped = () -> regroupedSumOfDoubles(data);
                double error = bench.gpu().submit(regrouped).get() / doubles.join() - 1;
                Bench.check(Math.abs(error) < 1e-6, "the regrouped sum");
                sum(bench, "doubles, regrouped", copy, bench.gpu().submit(regrouped).get(), regrouped);
            }
        }
    }

    private static <T> void sum(Bench bench, String name, double copySeconds, T expected, GpuSupplier<T> work) {
        double[] seconds = new double[7];
        Runnable run = () -> Bench.check(expected.equals(bench.gpu().submit(work).get()), "the sum of " + name);
        Arrays.setAll(seconds, at -> Bench.seconds(run));
        long bytes = (long) ARRAYS * bench.arrayBytes();
        bench.bandwidth("sum of a kept segment's " + name, bytes, Bench.median(seconds), COPY, copySeconds);
    }

    /** A matrix at the far end of the segment, times a vector. */
    private static void products(Bench bench, MemorySegment data) {
        int columns = Math.min(4096, bench.arrayBytes() / 128);
        int rows = bench.arrayBytes() / 8 / columns;
        long base = data.byteSize() - bench.arrayBytes();
        short[] halves = data.asSlice(base, 2L * rows * columns).toArray(JAVA_SHORT);
        byte[] blocks = data.asSlice(base, (long) rows * columns / 32 * BLOCK_BYTES).toArray(JAVA_BYTE);
        float[] x = new float[columns];
        Arrays.fill(x, 0.25f);
        float[] y = new float[rows];
        try (GpuResidency kept = bench.gpu().keep(halves, blocks, x, y)) {
            Weights inSegment = at -> Float.float16ToFloat(data.get(JAVA_SHORT_UNALIGNED, base + 2L * at));
            Weights inArray = at -> Float.float16ToFloat(halves[at]);
            product(bench, "FP16", 2L * halves.length, kept, y, () -> multiply(inSegment, x, y),
                    () -> multiply(inArray, x, y));
            Weights quantised = at -> {
                long block = base + (long) (at / 32) * BLOCK_BYTES;
                return Float.float16ToFloat(data.get(JAVA_SHORT_UNALIGNED, block))
                        * data.get(JAVA_BYTE, block + 2 + at % 32);
            };
            Weights quantisedArray = at -> {
                int block = at / 32 * BLOCK_BYTES;
                return Float.float16ToFloat((short) (blocks[block] & 0xff | blocks[block + 1] << 8))
                        * blocks[block + 2 + at % 32];
            };
            product(bench, "int8 blocks", blocks.length, kept, y, () -> multiply(quantised, x, y),
                    () -> multiply(quantisedArray, x, y));
        }
    }

    private static void product(
            Bench bench, String name, long bytes, GpuResidency kept, float[] y, GpuRunnable own, GpuRunnable onArrays) {
        double seconds = Bench.medianSeconds(() -> bench.gpu().launch(own).get());
        kept.toHost(y).get();
        float[] found = y.clone();
        double reference = Bench.medianSeconds(() -> bench.gpu().launch(onArrays).get());
        kept.toHost(y).get();
        Bench.check(Arrays.equals(found, y) && Float.isFinite(y[0]) && y[0] != 0, "the product with " + name);
        bench.bandwidth("matrix of " + name + " there, by a vector", bytes, seconds, "in an array", reference);
    }

    private interface Weights {
        float get(int at);
    }

    private static void multiply(Weights weights, float[] x, float[] y) {
        for (int row = 0; row < y.length; row++) {
            float sum = 0;
            for (int j = 0; j < x.length; j++) {
                sum += weights.get(row * x.length + j) * x[j];
            }
            y[row] = sum;
        }
    }

    private static long sumOfInts(MemorySegment data) {
        long sum = 0;
        for (long i = 0; i < data.byteSize() / Integer.BYTES; i++) {
            sum += data.getAtIndex(JAVA_INT, i);
        }
        return sum;
    }

    private static long sumOfLongs(MemorySegment data) {
        long sum = 0;
        for (long i = 0; i < data.byteSize() / Long.BYTES; i++) {
            sum += data.getAtIndex(JAVA_LONG, i);
        }
        return sum;
    }

    private static float sumOfFloats(MemorySegment data) {
        float sum = 0;
        for (long i = 0; i < data.byteSize() / Float.BYTES; i++) {
            sum += data.getAtIndex(JAVA_FLOAT, i);
        }
        return sum;
    }

    private static double sumOfDoubles(MemorySegment data) {
        double sum = 0;
        for (long i = 0; i < data.byteSize() / Double.BYTES; i++) {
            sum += data.getAtIndex(JAVA_DOUBLE, i);
        }
        return sum;
    }

    @GpuKernel(reassociate = true)
    private static double regroupedSumOfDoubles(MemorySegment data) {
        return sumOfDoubles(data);
    }

    /** With bits that are finite as halves, floats and doubles alike. */
    private static void fill(MemorySegment data, long from, long until) {
        for (long i = from; i < until; i++) {
            data.setAtIndex(JAVA_INT, i, (int) (i * 0x9e3779b97f4a7c15L >>> 32) & 0x00ff3fff | 0x3f000000);
        }
    }

    /** An arena would clear the memory on one thread, which takes longer than all the rest. */
    @SuppressWarnings("restricted")
    private static MemorySegment uninitialised(long bytes, Arena arena) {
        MemorySegment memory =
                (MemorySegment) call("malloc", FunctionDescriptor.of(ValueLayout.ADDRESS, JAVA_LONG), bytes);
        if (memory.address() == 0) {
            throw new OutOfMemoryError("no room for a segment of " + bytes + " bytes");
        }
        return memory.reinterpret(bytes, arena, it -> call("free", FunctionDescriptor.ofVoid(ValueLayout.ADDRESS), it));
    }

    @SuppressWarnings("restricted")
    private static Object call(String name, FunctionDescriptor type, Object argument) {
        Linker linker = Linker.nativeLinker();
        try {
            return linker.downcallHandle(linker.defaultLookup().find(name).orElseThrow(), type).invoke(argument);
        } catch (Throwable e) {
            throw new IllegalStateException(name + " failed", e);
        }
    }
}
