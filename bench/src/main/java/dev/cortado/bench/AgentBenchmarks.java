package dev.cortado.bench;

import dev.cortado.bench.unchanged.NBodyProgram;
import dev.cortado.bench.unchanged.SmallCalls;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Programs with no Cortado on their class path, each in a new JVM with the agent and in one without. */
final class AgentBenchmarks {
    private static final String REFERENCE = "the same JVM without the agent";
    private static final String PROCESS = "process";
    private static final int STEPS = 8;
    /** Two JVMs with the same options can differ by more than the loss that is sought. */
    private static final int PAIRS_OF_JVMS = 9;

    private AgentBenchmarks() {}

    static void nBody(Bench bench) {
        int bodies = (int) Math.sqrt(bench.arrayBytes());
        Map<String, Double> with = run(true, NBodyProgram.class, bodies, STEPS);
        Map<String, Double> without = run(false, NBodyProgram.class, bodies, STEPS);
        Bench.check(Bench.figure(with, "hash") == Bench.figure(without, "hash"), "n-body under the agent");
        // As rates, so that the ratio is the speed-up.
        bench.rows().accept(new Row("n-body, steps of " + bodies + " bodies", "1/s",
                1 / Bench.figure(with, "step"), REFERENCE, 1 / Bench.figure(without, "step")));
        bench.rows().accept(new Row("n-body, over a whole process of " + STEPS + " steps", "1/s",
                STEPS / Bench.figure(with, PROCESS), REFERENCE, STEPS / Bench.figure(without, PROCESS)));
    }

    static void overhead(Bench bench) {
        int floats = bench.arrayBytes() / 32;
        int millis = Math.max(1, bench.arrayBytes() >> 22);
        List<Map<String, Double>> with = new ArrayList<>();
        List<Map<String, Double>> without = new ArrayList<>();
        for (int pair = 0; pair < PAIRS_OF_JVMS; pair++) {
            with.add(run(true, SmallCalls.class, floats, millis));
            without.add(run(false, SmallCalls.class, floats, millis));
        }
        double[] tiny = {1e9 * median(with, "tiny"), 1e9 * median(without, "tiny")};
        bench.rows().accept(new Row("left on the CPU, sum of 8 ints", "ns", tiny[0], REFERENCE, tiny[1]));
        for (String name : List.of("medium", "large")) {
            String title = "left on the CPU, saxpy of " + (name.equals("large") ? floats : floats / 256);
            bench.duration(title, median(with, name), REFERENCE, median(without, name));
        }
    }

    private static double median(List<Map<String, Double>> runs, String name) {
        return Bench.median(runs.stream().mapToDouble(figures -> Bench.figure(figures, name)).toArray());
    }

    /** Returns what the program printed, and how long its process lived. */
    private static Map<String, Double> run(boolean withAgent, Class<?> program, int first, int second) {
        try {
            List<String> command = Processes.java();
            if (withAgent) {
                Path jar = locationOf(Class.forName("dev.cortado.agent.internal.Agent"));
                command.add("-javaagent:" + jar + "=packages=" + program.getPackageName());
            }
            command.addAll(List.of("-cp", locationOf(program).toString(), program.getName(), "" + first, "" + second));
            long start = System.nanoTime();
            Map<String, Double> figures = new HashMap<>(Processes.figures(command));
            figures.put(PROCESS, (System.nanoTime() - start) / 1e9);
            return figures;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (ClassNotFoundException | URISyntaxException e) {
            throw new IllegalStateException("the agent's jar is not on the class path", e);
        }
    }

    private static Path locationOf(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }
}
