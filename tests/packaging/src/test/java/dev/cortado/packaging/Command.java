package dev.cortado.packaging;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A process to start, and then to judge by what it prints. */
final class Command {
    private final ProcessBuilder builder;

    Command(Object... words) {
        builder = new ProcessBuilder(new ArrayList<>()).redirectErrorStream(true);
        with(words);
    }

    Command with(Object... words) {
        Stream.of(words).map(Object::toString).forEach(builder.command()::add);
        return this;
    }

    /** Has another program start this one. */
    Command under(Object... words) {
        builder.command().addAll(0, new Command(words).builder.command());
        return this;
    }

    Command environment(String name, Object value) {
        builder.environment().put(name, value.toString());
        return this;
    }

    Process start() throws IOException {
        return builder.start();
    }

    /** Whether the program is installed, and succeeds. */
    boolean works() {
        try {
            return run().status == 0;
        } catch (UncheckedIOException notInstalled) {
            return false;
        }
    }

    /** Returns what it printed, which must hold each of {@code parts}, once it has succeeded. */
    String prints(String... parts) {
        return exitsWith(0, parts);
    }

    String exitsWith(int status, String... parts) {
        Outcome outcome = run();
        assertEquals(status, outcome.status, outcome.output);
        List.of(parts).forEach(part -> assertTrue(outcome.output.contains(part), part + " not in:\n" + outcome.output));
        return outcome.output;
    }

    private record Outcome(int status, String output) {}

    private Outcome run() {
        try {
            Path log = Files.createTempFile("command", ".log");
            try {
                Process process = builder.redirectOutput(log.toFile()).start();
                process.getOutputStream().close();
                if (!process.waitFor(5, TimeUnit.MINUTES)) {
                    process.destroyForcibly();
                    throw new AssertionError(builder.command() + " did not exit:\n" + Files.readString(log));
                }
                return new Outcome(process.exitValue(), Files.readString(log));
            } finally {
                Files.delete(log);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
