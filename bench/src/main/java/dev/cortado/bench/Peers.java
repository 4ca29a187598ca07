package dev.cortado.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cortado.bench.yardsticks.Case;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs the Python scripts that do the same work in PyTorch, CuPy and JAX. They are unpacked to build/peers. */
final class Peers {
    static final List<String> SCRIPTS = List.of(
            "peers.py", "everyday_peers.py", "poly_inputs.py", "poly_kernels.py", "poly_peers.py",
            "decoder_peers.py");

    private static final Path DIRECTORY = Path.of("build", "peers");

    private Peers() {}

    /** What the benchmark's script printed for those rows. It is echoed as it comes, since the peers take minutes. */
    static List<String> run(String benchmark, List<Case> rows, Options options, boolean onCpu) {
        Path script = DIRECTORY.resolve(benchmark + "_peers.py");
        List<String> command = new ArrayList<>(List.of("python3", script.toString()));
        if (onCpu) {
            command.add("--cpu");
        }
        rows.forEach(row -> command.add(row.name() + "=" + YardstickSuite.timedSizes(row, options)));
        List<String> lines = new ArrayList<>();
        try {
            unpack();
            Process python = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
            python.inputReader(UTF_8).lines().forEach(line -> {
                System.out.println(line);
                lines.add(line);
            });
            int status = python.onExit().join().exitValue();
            if (status != 0) {
                System.out.println("The peers ended with status " + status + ".");
            }
        } catch (IOException e) {
            System.out.println("The peers did not run; is python3 on PATH? " + e.getMessage());
        }
        return lines;
    }

    /** The seconds that a script printed, by name. */
    static Map<String, Double> figures(String benchmark) {
        try {
            unpack();
            return Processes.figures(List.of("python3", DIRECTORY.resolve(benchmark + "_peers.py").toString()));
        } catch (IOException e) {
            System.out.println("The peers did not run; is python3 on PATH? " + e.getMessage());
            return Map.of();
        }
    }

    private static void unpack() throws IOException {
        Files.createDirectories(DIRECTORY);
        for (String script : SCRIPTS) {
            try (InputStream in = Peers.class.getResourceAsStream("peers/" + script)) {
                if (in == null) {
                    throw new IllegalStateException("no resource " + script);
                }
                Files.copy(in, DIRECTORY.resolve(script), StandardCopyOption.REPLACE_EXISTING);
            }
        }
    }
}
