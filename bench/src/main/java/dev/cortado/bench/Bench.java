package dev.cortado.bench;

import dev.cortado.GpuExecutor;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * What a benchmark works with.
 *
 * @param arrayBytes the size of a large array
 */
record Bench(GpuExecutor gpu, int arrayBytes, References references, Consumer<Row> rows) {
    /** The same counts as {@code median_seconds} in bench.cuh. */
    private static final int WARM_UPS = 5;
    private static final int SAMPLES = 31;

    /** Runs CUDA C programs. */
    interface References {
        /** The seconds that the program printed, by name. */
        Map<String, Double> run(String program, long... arguments);
    }

    /** The median duration of {@code action}, which must wait for its own work. */
    static double medianSeconds(Runnable action) {
        for (int i = 0; i < WARM_UPS; i++) {
            action.run();
        }
        double[] samples = new double[SAMPLES];
        Arrays.setAll(samples, i -> seconds(action));
        return median(samples);
    }

    static double seconds(Runnable action) {
        long start = System.nanoTime();
        action.run();
        return (System.nanoTime() - start) / 1e9;
    }

    /** One park would end at once if an earlier wait had left a permit. */
    static void idle(long nanos) {
        long end = System.nanoTime() + nanos;
        for (long left = nanos; left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    static double median(double[] samples) {
        return Arrays.stream(samples).sorted().toArray()[samples.length / 2];
    }

    /** A figure counts only if the work behind it gave the right answer. */
    static void check(boolean holds, String what) {
        if (!holds) {
            throw new IllegalStateException("wrong answer: " + what);
        }
    }

    /** One figure of a reference program's output; NaN if the program could not run. */
    static double figure(Map<String, Double> output, String name) {
        return output.getOrDefault(name, Double.NaN);
    }

    /** Reports a rate. Its ratio is better when higher. */
    void bandwidth(String name, long bytes, double seconds, String reference, double referenceSeconds) {
        rows.accept(new Row(name, "GB/s", bytes / seconds / 1e9, reference, bytes / referenceSeconds / 1e9));
    }

    /** Reports floating-point operations a second. Its ratio is better when higher. */
    void rate(String name, double operations, double seconds, String reference, double referenceSeconds) {
        double trillions = operations / 1e12;
        rows.accept(new Row(name, "TF/s", trillions / seconds, reference, trillions / referenceSeconds));
    }

    /** Reports a duration. Its ratio is better when lower. */
    void duration(String name, double seconds, String reference, double referenceSeconds) {
        boolean brief = seconds < 1e-3;
        double scale = brief ? 1e6 : 1e3;
        rows.accept(new Row(name, brief ? "us" : "ms", seconds * scale, reference, referenceSeconds * scale));
    }
}
