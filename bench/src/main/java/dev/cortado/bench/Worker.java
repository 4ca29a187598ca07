package dev.cortado.bench;

import dev.cortado.GpuDevice;
import dev.cortado.GpuException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** The process that measures trials for a {@link Supervisor}. */
final class Worker {
    /** Small enough that little is prepared in vain when a trial ends the process. */
    private static final int BATCH = 32;
    private static final int PREPARATION_SECONDS = 120;

    private Worker() {}

    /** Takes the benchmark's name, the limit for one run in seconds, the trials, and then the user's arguments. */
    public static void main(String[] args) throws InterruptedException {
        List<Trial> trials = Arrays.stream(args[2].split(",")).map(Trial::parse).toList();
        Options options = Options.of(Arrays.copyOfRange(args, 3, args.length));
        GpuDevice device = Runner.defaultDevice();
        Runner runner = new Runner(device, Duration.ofSeconds(Long.parseLong(args[1])), () -> end(Signal.OVERRAN));
        if (!options.has("--small")) {
            WarmUp.run(device);
        }
        Suite suite = args[0].equals(NestBenchmark.NAME)
                ? new NestSuite(runner, options, trials)
                : new YardstickSuite(runner, options);
        Messages.send(Signal.STARTED);
        for (int from = 0; from < trials.size(); from += BATCH) {
            List<Trial> batch = trials.subList(from, Math.min(from + BATCH, trials.size()));
            prepare(suite, batch);
            for (Trial trial : batch) {
                Messages.send(attempt(suite, trial));
                if (!runner.isAvailable()) {
                    end(Signal.LOST_THE_DEVICE);
                }
            }
        }
        Runtime.getRuntime().halt(0);
    }

    /** What a worker tells its supervisor, besides its measurements. */
    enum Signal {
        STARTED,
        OVERRAN,
        LOST_THE_DEVICE
    }

    /** What fails here fails again in its trial, and is reported there. */
    private static void prepare(Suite suite, List<Trial> trials) throws InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
        List<Callable<Object>> tasks = trials.stream().map(it -> Executors.callable(() -> suite.prepare(it))).toList();
        threads.invokeAll(tasks, PREPARATION_SECONDS, TimeUnit.SECONDS);
        threads.shutdown();
    }

    private static Measurement attempt(Suite suite, Trial trial) {
        try {
            return suite.measure(trial);
        } catch (GpuException e) {
            String kind = e.getKind() == GpuException.Kind.REJECTED ? "refused" : "failed with " + e.getKind();
            return Measurement.failed(trial, kind + ": " + firstLine(String.valueOf(e.getMessage())));
        } catch (RuntimeException e) {
            return Measurement.failed(trial, "failed: " + firstLine(e.toString()));
        }
    }

    private static String firstLine(String text) {
        return text.lines().findFirst().orElse("");
    }

    private static void end(Signal why) {
        Messages.send(why);
        Runtime.getRuntime().halt(1);
    }
}
