package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuStream;
import dev.cortado.GpuSupplier;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

/**
 * One thread of the {@link Soak}. It keeps a running state on the device and the same on the heap. One submission in
 * a hundred throws, finds no memory, is skipped behind a stage that threw, is cancelled or is waited for too briefly.
 */
final class SoakThread {
    static final int LENGTH = 64;
    static final long MEMORY_LIMIT = 256 << 20;

    private static final int FAULT_KINDS = 5;
    private static final int IN_FLIGHT = 8;

    private final Submitter submitter;
    private final GpuArray<int[]> state;
    private final int[] host;
    private final int[] expected;
    private final Deque<Runnable> checks = new ArrayDeque<>();

    private interface Submitter {
        <T> GpuFuture<T> submit(GpuSupplier<T> work);
    }

    private SoakThread(Submitter submitter, GpuArray<int[]> state, int[] host) {
        this.submitter = submitter;
        this.state = state;
        this.host = host;
        expected = host.clone();
    }

    /** Even threads share the executor's stream, and odd ones have their own. */
    static void run(GpuExecutor gpu, int number, int submissions) {
        SplittableRandom random = new SplittableRandom(number);
        int[] host = random.ints(LENGTH).toArray();
        try (GpuStream own = gpu.newStream(); GpuArray<int[]> state = GpuArray.wrap(host)) {
            SoakThread thread = new SoakThread(number % 2 == 0 ? gpu::submit : own::submit, state, host);
            for (int i = 0; i < submissions; i++) {
                thread.step(random.nextInt(100 * FAULT_KINDS), random.nextInt());
            }
            thread.checks.forEach(Runnable::run);
            Bench.check(Arrays.equals(state.toHost().get(), thread.expected), "the final state");
        }
    }

    static int[] scaled(int[] values, int factor) {
        int[] products = new int[values.length];
        for (int i = 0; i < products.length; i++) {
            products[i] = values[i] * factor + i;
        }
        return products;
    }

    private static int[] mix(int[] values, int amount) {
        for (int i = 0; i < values.length; i++) {
            values[i] = values[i] * 31 + amount;
        }
        return values;
    }

    /** Divides by zero, which only the device can know. */
    private static int[] divide(int[] values, int[] divisors) {
        for (int i = 0; i < values.length; i++) {
            values[i] /= divisors[i] - divisors[i / 2];
        }
        return values;
    }

    private static int[] addTooMuch(int[] values, int length) {
        int[] large = scaled(new int[length], 1);
        for (int i = 0; i < values.length; i++) {
            values[i] += large[(values[i] & Integer.MAX_VALUE) % length];
        }
        return values;
    }

    private void step(int choice, int k) {
        GpuArray<int[]> array = state;
        int[] input = host;
        switch (choice) {
            case 0 -> {
                GpuFuture<int[]> thrower = submitter.submit(() -> divide(array.array(), input));
                requireFailure(Kind.KERNEL_THREW, array.toHost());
                requireFailure(Kind.KERNEL_THREW, thrower);
                array.write(expected);
            }
            case 1 -> {
                int length = (int) MEMORY_LIMIT;
                submitter.submit(() -> addTooMuch(array.array(), length));
                requireFailure(Kind.OUT_OF_MEMORY, array.toHost());
            }
            case 2 -> {
                submitter.submit(() -> divide(scaled(input, k), input)).thenApplyGpu(a -> mix(array.array(), a.length));
                requireFailure(Kind.KERNEL_THREW, array.toHost());
            }
            case 3 -> {
                GpuFuture<int[]> future = submitter.submit(() -> mix(array.array(), k));
                if (!future.cancel(false)) {
                    expect(future, mix(expected, k).clone());
                }
            }
            case 4 -> {
                GpuFuture<int[]> future = submitter.submit(() -> mix(array.array(), k));
                try {
                    future.get(0, TimeUnit.SECONDS);
                } catch (GpuException e) {
                    Bench.check(e.getKind() == Kind.TIMEOUT, "a wait that is too short");
                }
                expect(future, mix(expected, k).clone());
            }
            default -> succeed(choice % 16, k);
        }
    }

    private void succeed(int choice, int k) {
        GpuArray<int[]> array = state;
        int[] input = host;
        if (choice == 0) {
            expect(submitter.submit(() -> scaled(input, k)), scaled(input, k));
        } else if (choice == 1) {
            int[] own = input.clone();
            expect(submitter.submit(() -> mix(own, k)), mix(input.clone(), k));
        } else if (choice == 2) {
            expect(submitter.submit(() -> scaled(array.array(), k)), scaled(expected, k));
        } else if (choice == 3) {
            expect(submitter.submit(() -> mix(array.array(), k)), mix(expected, k).clone());
        } else {
            // Every later value depends on this step, and on its place in the order.
            submitter.submit(() -> mix(array.array(), k).length);
            mix(expected, k);
        }
    }

    private void expect(GpuFuture<int[]> future, int[] value) {
        checks.add(() -> Bench.check(Arrays.equals(future.get(), value), "a submission"));
        if (checks.size() > IN_FLIGHT) {
            checks.remove().run();
        }
    }

    private static void requireFailure(Kind kind, GpuFuture<?> future) {
        try {
            future.get();
        } catch (GpuException e) {
            Bench.check(e.getKind() == kind, "the kind of " + e);
            return;
        }
        Bench.check(false, "a read after a fault");
    }
}
