package dev.cortado.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.spark.TaskKilledException;

/** The machine's GPUs as {@code nvidia-smi}, and therefore a discovery script, numbers them. */
final class NvidiaSmi {
    private static final Pattern LINE = Pattern.compile("^(\\d{1,9}), (GPU-\\S+), (.+)$", Pattern.MULTILINE);
    private static final int TIMEOUT_SECONDS = 30;

    private NvidiaSmi() {}

    record Card(int index, String uuid, String model) {}

    /** Returns the GPUs, or none if the program is missing or does not answer. */
    static List<Card> cards() {
        ProcessBuilder query = new ProcessBuilder("nvidia-smi", "--query-gpu=index,uuid,name", "--format=csv,noheader");
        try {
            return parse(output(query.redirectError(Redirect.DISCARD).start()));
        } catch (IOException missing) {
            return List.of();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TaskKilledException("interrupted while waiting for nvidia-smi");
        }
    }

    static List<Card> parse(String output) {
        return LINE.matcher(output)
                .results()
                .map(line -> new Card(Integer.parseInt(line.group(1)), line.group(2), line.group(3)))
                .toList();
    }

    /** A line for each GPU fits in the pipe, so the wait can come before the read. */
    private static String output(Process process) throws IOException, InterruptedException {
        try (InputStream output = process.getInputStream()) {
            return process.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS) ? new String(output.readAllBytes(), UTF_8) : "";
        } finally {
            process.destroyForcibly();
        }
    }
}
