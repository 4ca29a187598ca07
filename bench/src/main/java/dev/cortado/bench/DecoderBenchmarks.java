package dev.cortado.bench;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuResidency;
import dev.cortado.examples.chat.Config;
import dev.cortado.examples.chat.Llama;
import dev.cortado.examples.chat.Loader;
import dev.cortado.examples.chat.SeededModel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The chat example on seeded weights of Llama-3.2-1B's shape, by plain {@code submit}, beside PyTorch in FP16. */
final class DecoderBenchmarks {
    private static final Config LLAMA = new Config(2048, 8192, 16, 32, 8, 64, 128256, 1024, 1e-5f, 5e5, null, true);
    private static final String GRAPH = "PyTorch's CUDA graph";
    private static final double TOLERANCE = 2e-3;

    private final Bench bench;
    private final int[] prompt;
    private final Map<String, Double> peer;
    private final double secondsPerByte;

    private DecoderBenchmarks(Bench bench) {
        this.bench = bench;
        prompt = new Random(1).ints(LLAMA.context() / 2, 0, LLAMA.vocabulary()).toArray();
        peer = Peers.figures("decoder");
        double copy = Bench.figure(bench.references().run("device_copy", bench.arrayBytes()), "copy");
        secondsPerByte = copy / (2.0 * bench.arrayBytes());
    }

    static void run(Bench bench) {
        try {
            Path folder = Files.createTempDirectory("decoder");
            try {
                new DecoderBenchmarks(bench).run(folder);
            } finally {
                try (Stream<Path> files = Files.list(folder)) {
                    for (Path file : files.toList()) {
                        Files.delete(file);
                    }
                }
                Files.delete(folder);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void run(Path folder) throws IOException {
        new SeededModel(LLAMA, "F16", 1).write(folder);
        Llama halves = Loader.load(folder, false);
        Llama blocks = Loader.load(folder, true);
        Llama.State state = new Llama.State(LLAMA, LLAMA.context());
        try (GpuExecutor fast = GpuExecutor.builder().device(Runner.defaultDevice()).fastMath(true).open()) {
            prompt("FP16", fast, halves, state);
            token("FP16, fastMath", fast, halves, state);
            token("FP16, exact", bench.gpu(), halves, state);
            prompt("8-bit", fast, blocks, state);
            token("8-bit, fastMath", fast, blocks, state);
        }
    }

    /** The JVM would take minutes over the prompt, so it repeats the last token, on the others' keys and values. */
    private void prompt(String mode, GpuExecutor gpu, Llama model, Llama.State state) {
        int[] tokens = prompt;
        int last = tokens.length - 1;
        double seconds;
        try (GpuResidency kept = gpu.keep(model, state)) {
            seconds = Bench.medianSeconds(() -> gpu.submit(() -> model.next(state, tokens, 0)).get());
            kept.toHost().get();
        }
        check(state, () -> model.next(state, tokens[last], last), "the prompt's logits");
        bench.duration(tokens.length + " tokens, " + mode, seconds, "PyTorch", Bench.figure(peer, "prompt"));
    }

    /**
     * The token and its position change at every step, as they do in a chat. HotSpot takes some hundreds of steps to
     * compile {@code submit}, so the early ones have a row of their own.
     */
    private void token(String mode, GpuExecutor gpu, Llama model, Llama.State state) {
        int middle = prompt.length;
        int reach = middle / 32;
        int[] next = {prompt[0], middle - reach};
        int[] last = next.clone();
        Runnable step = () -> {
            int token = next[0];
            int position = next[1];
            last[0] = token;
            last[1] = position;
            next[0] = gpu.submit(() -> model.next(state, token, position)).get();
            next[1] = position < middle + reach ? position + 1 : middle - reach;
        };
        try (GpuResidency weights = gpu.keep(model); GpuResidency cache = gpu.keep(state)) {
            double graph = Bench.figure(peer, "token");
            bench.duration("the first token, " + mode, Bench.seconds(step), "-", Double.NaN);
            bench.duration("  the next few dozen", Bench.medianSeconds(step), GRAPH, graph);
            IntStream.range(0, middle).forEach(unused -> step.run());
            double seconds = Bench.medianSeconds(step);
            bench.duration("  after " + middle + " more", seconds, GRAPH, graph);
            bench.bandwidth("  its weights", weights.bytes(), seconds, "device copy", weights.bytes() * secondsPerByte);
            cache.toHost().get();
        }
        check(state, () -> model.next(state, last[0], last[1]), "a token's logits");
    }

    private static void check(Llama.State state, Runnable onJvm, String what) {
        float[] logits = state.logits();
        float[] found = logits.clone();
        onJvm.run();
        Bench.check(IntStream.range(0, found.length).allMatch(i -> Math.abs(found[i] - logits[i]) < TOLERANCE), what);
    }
}
