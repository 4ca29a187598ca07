package dev.cortado.bench;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** Builds the CUDA C reference programs with nvcc, under build/references, and runs them. */
final class CudaReference {
    private static final Path DIRECTORY = Path.of("build", "references").toAbsolutePath();
    private static final List<String> HEADERS = List.of("bench.cuh", "workloads.cuh");

    /** A source names the libraries that it needs in a line of its own. */
    private static final Pattern LINK = Pattern.compile("^// Link with (.*)$", Pattern.MULTILINE);

    private CudaReference() {}

    /** Builds the programs side by side. One that fails is reported, and its figures are then missing. */
    static void build(List<String> programs) {
        programs.stream()
                .map(program -> CompletableFuture.runAsync(() -> build(program), task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    static Map<String, Double> run(String program, long... arguments) {
        return run(program, Arrays.stream(arguments).mapToObj(Long::toString).toList());
    }

    static Map<String, Double> run(String program, List<String> arguments) {
        try {
            List<String> command = new ArrayList<>(List.of(executable(program).toString()));
            command.addAll(arguments);
            return Processes.figures(command);
        } catch (IOException e) {
            System.out.println("The reference " + program + " did not run: " + e.getMessage());
            return Map.of();
        }
    }

    private static void build(String program) {
        Path executable = executable(program);
        if (Files.exists(executable)) {
            return;
        }
        try {
            Path directory = Files.createDirectories(executable.resolveSibling("source"));
            for (String header : HEADERS) {
                Files.writeString(directory.resolve(header), source(header));
            }
            String text = source(program + ".cu");
            Path file = Files.writeString(directory.resolve(program + ".cu"), text);
            List<String> command = new ArrayList<>(List.of(
                    "nvcc", "-O3", "-std=c++17", "-arch=native", file.toString(), "-o", executable.toString()));
            LINK.matcher(text).results().forEach(line -> command.addAll(List.of(line.group(1).split(" "))));
            Processes.output(command);
        } catch (IOException e) {
            System.out.println("Could not build " + program + ".cu; is nvcc on PATH? " + e.getMessage());
        }
    }

    /** Named after its source's hash, so that an edit builds it again. */
    private static Path executable(String program) {
        int hash = Objects.hash(HEADERS.stream().map(CudaReference::source).toList(), source(program + ".cu"));
        return DIRECTORY.resolve(program + "-" + Integer.toHexString(hash)).resolve(program);
    }

    private static String source(String name) {
        try (InputStream in = CudaReference.class.getResourceAsStream(name)) {
            if (in == null) {
                throw new IllegalArgumentException("no reference source " + name);
            }
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
