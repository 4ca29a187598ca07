package dev.cortado.examples.chat;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Answers each line that it is given with a language model. */
public final class Chat {
    private static final String DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
    private static final String OPTION = "--(quantise|exact|jvm|(tokens|context)=[1-9][0-9]{0,5})";
    private static final String USAGE =
            "usage: chat [FOLDER | OWNER/MODEL] [--quantise] [--exact] [--jvm] [--tokens=N] [--context=N]";

    private Chat() {}

    /** Talks on the standard streams until the input ends. */
    public static void main(String[] args) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, Charset.defaultCharset()));
        try {
            run(List.of(args), in, System.out);
        } catch (BadModel e) {
            System.err.println("chat: " + e.getMessage());
            System.exit(1);
        }
    }

    static void run(List<String> args, BufferedReader in, PrintStream out) throws IOException {
        List<String> names = args.stream().filter(it -> !it.matches(OPTION)).toList();
        if (names.size() > 1 || names.stream().anyMatch(it -> it.startsWith("-"))) {
            throw new BadModel(USAGE);
        }
        Path folder = folderOf(names.isEmpty() ? DEFAULT_MODEL : names.get(0), out);
        Llama model = Loader.load(folder, args.contains("--quantise"));
        Conversation conversation = new Conversation(folder);
        int context = Math.min(model.config().context(), number(args, "--context=").orElse(2048));
        int limit = number(args, "--tokens=").orElse(512);
        try (GpuExecutor gpu = open(args, out); Decoder decoder = new Decoder(model, context, gpu)) {
            for (String line; (line = ask(in, out)) != null; ) {
                Conversation.Timing timing = conversation.reply(line, decoder, limit, text -> {
                    out.print(text);
                    out.flush();
                });
                out.printf("%n[%d tokens of prompt in %.2f s; %d tokens at %.1f a second]%n", timing.promptTokens(),
                        timing.promptSeconds(), timing.tokens(), timing.tokens() / Math.max(timing.seconds(), 1e-9));
            }
        }
    }

    private static @Nullable String ask(BufferedReader in, PrintStream out) throws IOException {
        out.print("> ");
        out.flush();
        return in.readLine();
    }

    private static Path folderOf(String name, PrintStream out) {
        if (Files.isDirectory(Path.of(name))) {
            return Path.of(name);
        }
        if (!name.matches("\\w[\\w.-]*/\\w[\\w.-]*")) {
            throw new BadModel(name + " is neither a folder nor a model's name, such as " + DEFAULT_MODEL);
        }
        String endpoint = System.getenv().getOrDefault("HF_ENDPOINT", "https://huggingface.co");
        return Hub.fetch(endpoint, name, Path.of("build", "models"), out);
    }

    /** The simulator would take minutes for a token, so with no GPU the model runs on the JVM. */
    private static @Nullable GpuExecutor open(List<String> args, PrintStream out) {
        List<GpuDevice> gpus = args.contains("--jvm") ? List.of() : GpuDevice.list();
        out.println("On " + (gpus.isEmpty() ? "the JVM" : gpus.get(0).name()) + ". End with Ctrl-D.");
        GpuExecutor.Builder settings = GpuExecutor.builder().fastMath(!args.contains("--exact"));
        return gpus.isEmpty() ? null : settings.device(gpus.get(0)).open();
    }

    private static Optional<Integer> number(List<String> args, String option) {
        Optional<String> given = args.stream().filter(it -> it.startsWith(option)).findFirst();
        return given.map(it -> Integer.valueOf(it.substring(option.length())));
    }
}
