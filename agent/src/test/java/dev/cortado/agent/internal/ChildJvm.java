package dev.cortado.agent.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.agent.programs.Scenarios;
import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a JVM that has ended printed. Unless a test says otherwise, its class path has no Cortado. */
record ChildJvm(int status, String out, String err) {
    static final String PROGRAMS = Scenarios.class.getPackageName();
    static final String CLASS_PATH = locationOf(Scenarios.class);

    static String locationOf(Class<?> type) {
        try {
            return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    static String agent(String options) {
        return "-javaagent:" + locationOf(Agent.class) + (options.isEmpty() ? "" : "=" + options);
    }

    /** Runs one of the test programs, which must succeed. */
    static ChildJvm program(Class<?> main, String... options) {
        return start(List.of(options), main).succeeded();
    }

    static ChildJvm start(List<String> options, Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>(List.of("-cp", CLASS_PATH));
        command.addAll(options);
        command.add(main.getName());
        command.addAll(List.of(arguments));
        return java(command.toArray(String[]::new));
    }

    static ChildJvm java(String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC", "-XX:-OmitStackTraceInFastThrow", "--enable-native-access=ALL-UNNAMED",
                "-Dcortado.device=" + (TestDevice.isGpu() ? "cuda" : "simulator")));
        command.addAll(List.of(arguments));
        try {
            Path out = Files.createTempFile("agent", ".out");
            Path err = Files.createTempFile("agent", ".err");
            Process child =
                    new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile()).start();
            try {
                assertTrue(child.waitFor(2, TimeUnit.MINUTES), "the JVM did not exit");
                return new ChildJvm(child.exitValue(), Files.readString(out), Files.readString(err));
            } finally {
                child.destroyForcibly();
                Files.delete(out);
                Files.delete(err);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    ChildJvm succeeded() {
        assertEquals(0, status, err);
        return this;
    }

    /** Returns the report's lines on a method, which is given as {@code Class.method}. */
    String reportOn(String method) {
        Matcher entry =
                Pattern.compile("(?m)^(\\S*[.$])?" + Pattern.quote(method) + "\\(.*\\): (.*\n( .*\n)*)").matcher(err);
        assertTrue(entry.find(), () -> method + " is not in\n" + err);
        return entry.group(2);
    }

    int offloaded(String method) {
        Matcher count = Pattern.compile("^offloaded (\\d+) call").matcher(reportOn(method));
        return count.find() ? Integer.parseInt(count.group(1)) : 0;
    }

    void assertReports(String method, int offloaded, String reason) {
        assertEquals(offloaded, offloaded(method), reportOn(method));
        assertTrue(reportOn(method).contains(reason), reportOn(method));
    }
}
