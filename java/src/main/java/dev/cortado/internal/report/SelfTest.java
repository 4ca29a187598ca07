package dev.cortado.internal.report;

import dev.cortado.GpuArray;
import dev.cortado.GpuDevice;
import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.Grid;
import java.io.PrintStream;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;

/** Runs one small program of each kind on a device, and holds it against the JVM. */
final class SelfTest {
    private static final int LENGTH = 1 << 12;
    private static final int BLOCK = 64;

    private final GpuExecutor gpu;
    private final PrintStream out;
    private boolean passed = true;

    private SelfTest(GpuExecutor gpu, PrintStream out) {
        this.gpu = gpu;
        this.out = out;
    }

    /** Returns whether every check passed. */
    static boolean run(GpuDevice device, PrintStream out) {
        out.println("\nSelf-test on " + device.name());
        try (GpuExecutor gpu = GpuExecutor.open(device)) {
            SelfTest test = new SelfTest(gpu, out);
            test.checkAll(new SplittableRandom(1).ints(LENGTH).toArray());
            return test.passed;
        }
    }

    private void checkAll(int[] values) {
        check("element-wise loop", () -> agrees(() -> roots(values)));
        if (!gpu.isAvailable()) {
            return;
        }
        check("reduction", () -> agrees(() -> sum(values)));
        check("grid with shared memory", () -> agrees(() -> reverseBlocks(values)));
        check("resident array and chain", () -> {
            try (GpuArray<int[]> resident = GpuArray.wrap(values)) {
                long total = gpu.submit(() -> histogram(resident.array())).thenApplyGpu(SelfTest::sum).get();
                return total == values.length;
            }
        });
        check("exception in a kernel", () -> {
            int[] divisors = values.clone();
            divisors[LENGTH / 2] = 0;
            try {
                gpu.submit(() -> quotients(divisors)).get();
                return false;
            } catch (GpuException e) {
                if (e.getKind() != GpuException.Kind.KERNEL_THREW) {
                    throw e;
                }
                return e.getCause() instanceof ArithmeticException;
            }
        });
    }

    private boolean agrees(GpuSupplier<?> work) {
        return Objects.deepEquals(work.get(), gpu.submit(work).get());
    }

    private void check(String name, BooleanSupplier test) {
        long launches = gpu.stats().kernelLaunches();
        String problem;
        try {
            problem = !test.getAsBoolean() ? "the outcome is not the JVM's"
                    : gpu.stats().kernelLaunches() == launches ? "no kernel ran" : "";
        } catch (GpuException e) {
            problem = e.getMessage() + (e.getCause() == null ? "" : ": " + e.getCause().getMessage());
        }
        passed &= problem.isEmpty();
        out.printf("  %-26s %s%n", name, problem.isEmpty() ? "ok" : "FAILED: " + problem);
    }

    private static double[] roots(int[] values) {
        double[] roots = new double[values.length];
        for (int i = 0; i < roots.length; i++) {
            roots[i] = Math.sqrt(values[i] >>> 1) * 0.1 + i;
        }
        return roots;
    }

    private static long sum(int[] values) {
        long sum = 0;
        for (int value : values) {
            sum += value;
        }
        return sum;
    }

    private static int[] histogram(int[] values) {
        int[] bins = new int[256];
        for (int value : values) {
            bins[value & 255]++;
        }
        return bins;
    }

    private static int[] quotients(int[] divisors) {
        int[] quotients = new int[divisors.length];
        for (int i = 0; i < quotients.length; i++) {
            quotients[i] = i / divisors[i];
        }
        return quotients;
    }

    private static int[] reverseBlocks(int[] values) {
        int[] reversed = new int[values.length];
        Grid.of(values.length).block(BLOCK).run(context -> {
            int[] block = context.allocateIntLocalArray(BLOCK);
            block[context.localIdx] = values[context.globalIdx];
            context.localBarrier();
            reversed[context.globalIdx] = block[BLOCK - 1 - context.localIdx];
        });
        return reversed;
    }
}
