package dev.cortado.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs other programs to completion. */
final class Processes {
    private Processes() {}

    /** The start of a command that runs another JVM like this one. */
    static List<String> java() {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("cortado."))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.add("--enable-native-access=ALL-UNNAMED");
        return command;
    }

    /** The standard output of a command that succeeded. The driver's disk cache is off, so no run helps another. */
    static String output(List<String> command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().put("CUDA_CACHE_DISABLE", "1");
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        int status = process.onExit().join().exitValue();
        if (status != 0) {
            throw new IOException(command.get(0) + " exited with status " + status + "\n" + output);
        }
        return output;
    }

    /** The figures of a command that prints lines of a name, a space and a number. */
    static Map<String, Double> figures(List<String> command) throws IOException {
        Map<String, Double> figures = new HashMap<>();
        output(command).lines().forEach(line -> {
            int space = line.lastIndexOf(' ');
            figures.put(line.substring(0, space), Double.valueOf(line.substring(space + 1)));
        });
        return figures;
    }
}
