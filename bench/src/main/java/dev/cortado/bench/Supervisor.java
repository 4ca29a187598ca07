package dev.cortado.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cortado.bench.Worker.Signal;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Has trials measured in another process, and starts a new one for the rest whenever a trial ends it. Only the end of
 * its process stops a kernel that runs too long, or recovers a device that is lost.
 */
final class Supervisor {
    private final String benchmark;
    private final int limitSeconds;
    private final Options options;
    private final List<Trial> trials;
    private final Consumer<Measurement> progress;
    private final List<Measurement> measurements = new ArrayList<>();
    private final long start = System.nanoTime();

    /** {@code limitSeconds} is for one run of a trial's work, and {@code progress} gets each result as it comes. */
    Supervisor(
            String benchmark, int limitSeconds, Options options, List<Trial> trials, Consumer<Measurement> progress) {
        this.benchmark = benchmark;
        this.limitSeconds = limitSeconds;
        this.options = options;
        this.trials = trials;
        this.progress = progress;
    }

    /** One measurement for each trial, in their order. */
    List<Measurement> measure(Class<?> workerClass) throws IOException {
        while (!remaining().isEmpty()) {
            if (isOverBudget()) {
                failNext("skipped: the budget is spent");
                continue;
            }
            Process worker = new ProcessBuilder(command(workerClass))
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            try {
                follow(worker);
            } finally {
                worker.destroyForcibly().onExit().join();
            }
        }
        return measurements;
    }

    /** Returns when the worker can or should do no more. */
    private void follow(Process worker) throws IOException {
        boolean hasStarted = false;
        BufferedReader lines = worker.inputReader(UTF_8);
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            Object message = Messages.read(line);
            if (message instanceof Measurement measurement) {
                add(measurement);
                if (remaining().isEmpty() || isOverBudget()) {
                    return;
                }
            } else if (message == Signal.STARTED) {
                hasStarted = true;
            } else if (message == Signal.OVERRAN) {
                failNext("timed out after " + limitSeconds + " s");
                return;
            } else if (message == Signal.LOST_THE_DEVICE) {
                return;
            } else {
                System.out.println(message);
            }
        }
        String status = " with status " + worker.onExit().join().exitValue();
        // A worker that could not even start would fare no better a second time.
        do {
            failNext("failed: the process ended" + (hasStarted ? "" : " at its start") + status);
        } while (!hasStarted && !remaining().isEmpty());
    }

    private List<String> command(Class<?> workerClass) {
        List<String> command = Processes.java();
        command.add("-Xmx" + (Runtime.getRuntime().maxMemory() >> 20) + "m");
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), workerClass.getName()));
        command.addAll(List.of(benchmark, Integer.toString(limitSeconds)));
        command.add(remaining().stream().map(Trial::toString).collect(Collectors.joining(",")));
        command.addAll(options.arguments());
        return command;
    }

    private List<Trial> remaining() {
        return trials.subList(measurements.size(), trials.size());
    }

    private boolean isOverBudget() {
        return (System.nanoTime() - start) / 1e9 >= options.number("--budget", Integer.MAX_VALUE);
    }

    private void failNext(String problem) {
        add(Measurement.failed(remaining().get(0), problem));
    }

    private void add(Measurement measurement) {
        measurements.add(measurement);
        progress.accept(measurement);
    }
}
