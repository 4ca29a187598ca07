package dev.cortado.bench;

import dev.cortado.GpuExecutor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * Ten million submissions from 16 threads with faults among them, then a thousand opens and closes, with every outcome
 * checked and the process measured before and after each. It runs in a JVM of its own with a fixed heap, so that growth
 * is native growth.
 */
final class Soak {
    private static final int THREADS = 16;
    private static final int SUBMISSIONS = Integer.getInteger("cortado.bench.submissions", 10_000_000);
    private static final int ROUND = 1_000_000;
    private static final int OPENS = 1000;

    /** Idle pool threads end after two seconds. */
    private static final long QUIET_NANOS = 2_500_000_000L;

    private static final List<String> PHASES = List.of("submissions with faults", "1,000 opens");
    private static final List<String> GAUGES = List.of("resident memory", "device memory", "threads");

    private Soak() {}

    static void run(Bench bench) {
        List<String> command = Processes.java();
        command.addAll(List.of("-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Soak.class.getName()));
        Map<String, Double> figures;
        try {
            figures = Processes.figures(command);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        for (String phase : PHASES) {
            bench.rows().accept(new Row(phase + ", all right", "s", Bench.figure(figures, phase), "", Double.NaN));
            for (String gauge : GAUGES) {
                double after = Bench.figure(figures, phase + gauge + "after");
                double before = Bench.figure(figures, phase + gauge + "before");
                String unit = gauge.equals("threads") ? "" : "MiB";
                bench.rows().accept(new Row("  " + gauge + " after", unit, after, "before, warmed up", before));
            }
        }
    }

    public static void main(String[] args) throws IOException {
        try (GpuExecutor gpu = GpuExecutor.builder().memoryLimit(SoakThread.MEMORY_LIMIT).open()) {
            measure(PHASES.get(0), SUBMISSIONS, count -> submitInRounds(gpu, count));
            Bench.check(gpu.stats().deviceBytesInUse() == 0, "no device memory is left in use");
        }
        measure(PHASES.get(1), OPENS, Soak::openAndClose);
    }

    private static void measure(String phase, int count, IntConsumer work) throws IOException {
        work.accept(count / 25);
        printGauges(phase, "before");
        System.out.println(phase + " " + Bench.seconds(() -> work.accept(count)));
        printGauges(phase, "after");
    }

    /** Reports each round, so that a slow run can be told from a hung one. */
    private static void submitInRounds(GpuExecutor gpu, int count) {
        for (int left = count; left > 0; left -= ROUND) {
            submitFromThreads(gpu, Math.min(left, ROUND));
            System.err.println("soak: " + Math.max(0, left - ROUND) + " submissions to go");
        }
    }

    private static void submitFromThreads(GpuExecutor gpu, int count) {
        IntStream.range(0, THREADS)
                .mapToObj(thread -> CompletableFuture.runAsync(
                        () -> SoakThread.run(gpu, thread, count / THREADS), task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private static void openAndClose(int count) {
        int[] host = IntStream.range(0, SoakThread.LENGTH).toArray();
        for (int i = 0; i < count; i++) {
            int factor = i;
            try (GpuExecutor gpu = GpuExecutor.open()) {
                int[] products = gpu.submit(() -> SoakThread.scaled(host, factor)).get();
                Bench.check(Arrays.equals(products, SoakThread.scaled(host, factor)), "a fresh executor's result");
            }
        }
    }

    private static void printGauges(String phase, String when) throws IOException {
        System.gc();
        Bench.idle(QUIET_NANOS);
        String device = Processes.output(
                List.of("nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"));
        List<Number> values = List.of(status("VmRSS:") / 1024.0, Long.parseLong(device.trim()), status("Threads:"));
        for (int gauge = 0; gauge < GAUGES.size(); gauge++) {
            System.out.println(phase + GAUGES.get(gauge) + when + " " + values.get(gauge));
        }
    }

    private static long status(String key) throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith(key))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .findFirst()
                .orElseThrow();
    }
}
