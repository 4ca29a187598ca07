package dev.cortado.bench;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Builds the CUDA C reference programs with nvcc, under build/references, and runs them. */
final class CudaReference {
    private static final Path DIRECTORY = Path.of("build", "references").toAbsolutePath();
    private static final String HEADER = "bench.cuh";

    private CudaReference() {}

    /** Builds the programs side by side. One that fails is reported, and its figures are then missing. */
    static void build(List<String> programs) {
        programs.stream()
                .map(program -> CompletableFuture.runAsync(() -> build(program), task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    static Map<String, Double> run(String program, long... arguments) {
        try {
            List<String> command = new ArrayList<>(List.of(executable(program).toString()));
            Arrays.stream(arguments).mapToObj(Long::toString).forEach(command::add);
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
            Files.write(directory.resolve(HEADER), source(HEADER));
            Path source = Files.write(directory.resolve(program + ".cu"), source(program + ".cu"));
            Processes.output(List.of("nvcc", "-O3", "-std=c++17", "-arch=native", source.toString(),
                    "-lcuda", "-lnvrtc", "-o", executable.toString()));
        } catch (IOException e) {
            System.out.println("Could not build " + program + ".cu; is nvcc on PATH? " + e.getMessage());
        }
    }

    /** Named after its source's hash, so that an edit builds it again. */
    private static Path executable(String program) {
        int hash = 31 * Arrays.hashCode(source(HEADER)) + Arrays.hashCode(source(program + ".cu"));
        return DIRECTORY.resolve(program + "-" + Integer.toHexString(hash)).resolve(program);
    }

    private static byte[] source(String name) {
        try (InputStream in = CudaReference.class.getResourceAsStream(name)) {
            if (in == null) {
                throw new IllegalArgumentException("no reference source " + name);
            }
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
