package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuFuture;
import dev.cortado.GpuStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** Batches that are uploaded, computed on for as long, and downloaded: on one stream, and then on two. */
final class OverlapBenchmark {
    private static final int BATCHES = 16;
    private static final int TRIAL_ROUNDS = 512;

    private final Bench bench;
    private final int batchBytes;
    private final ByteBuffer input;
    private final ByteBuffer output;

    private OverlapBenchmark(Bench bench) {
        this.bench = bench;
        batchBytes = bench.arrayBytes() / BATCHES;
        input = bench.gpu().allocatePageLocked(bench.arrayBytes());
        output = bench.gpu().allocatePageLocked(bench.arrayBytes());
        input.asIntBuffer().put(new SplittableRandom(5).ints(bench.arrayBytes() / Integer.BYTES).toArray());
    }

    static void stirAll(int[] values, int rounds) {
        for (int i = 0; i < values.length; i++) {
            values[i] = stir(values[i], rounds);
        }
    }

    static int stir(int value, int rounds) {
        int x = value;
        for (int round = 0; round < rounds; round++) {
            x = x * 1664525 + (x >>> 15);
        }
        return x;
    }

    static void run(Bench bench) {
        new OverlapBenchmark(bench).measure();
    }

    private void measure() {
        try (Pipe first = new Pipe(); Pipe second = new Pipe()) {
            double copy = Bench.medianSeconds(() -> first.stream.upload(input, first.batch).get());
            double trial = Bench.medianSeconds(() -> first.compute(TRIAL_ROUNDS).get());
            int rounds = (int) Math.max(1, TRIAL_ROUNDS * copy / trial);
            double compute = Bench.medianSeconds(() -> first.compute(rounds).get());
            Map<String, Double> cuda = bench.references().run("overlap", batchBytes, BATCHES, rounds);

            double one = pipeline(List.of(first), rounds);
            double two = pipeline(List.of(first, second), rounds);
            double cudaOne = Bench.figure(cuda, "one stream");
            double cudaTwo = Bench.figure(cuda, "two streams");
            bench.duration("pipeline: computing one batch", compute, "uploading it", copy);
            bench.duration("pipeline on one stream", one, "CUDA C", cudaOne);
            bench.duration("pipeline on two streams", two, "CUDA C", cudaTwo);
            bench.rows().accept(new Row("gain from two streams", "times", one / two, "CUDA C", cudaOne / cudaTwo));
        }
    }

    private double pipeline(List<Pipe> pipes, int rounds) {
        output.asIntBuffer().put(input.asIntBuffer());
        double seconds = Bench.medianSeconds(() -> {
            for (int index = 0; index < BATCHES; index++) {
                Pipe pipe = pipes.get(index % pipes.size());
                pipe.stream.upload(input.slice(index * batchBytes, batchBytes), pipe.batch);
                pipe.compute(rounds);
                pipe.stream.download(pipe.batch, output.slice(index * batchBytes, batchBytes));
            }
            pipes.forEach(pipe -> pipe.stream.synchronize());
        });
        for (int at = 0; at < output.capacity(); at += batchBytes / 64) {
            Bench.check(output.getInt(at) == stir(input.getInt(at), rounds), "the pipeline's output");
        }
        return seconds;
    }

    /** A stream and the array that its batches pass through. */
    private final class Pipe implements AutoCloseable {
        final GpuStream stream = bench.gpu().newStream();
        final GpuArray<int[]> batch = GpuArray.allocate(int[].class, batchBytes / Integer.BYTES);

        GpuFuture<Void> compute(int rounds) {
            GpuArray<int[]> values = batch;
            return stream.launch(() -> stirAll(values.array(), rounds));
        }

        @Override
        public void close() {
            batch.close();
            stream.close();
        }
    }
}
