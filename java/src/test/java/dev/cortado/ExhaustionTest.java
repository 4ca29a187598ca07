package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The library outlives a full heap and a full stack, and a fast producer cannot make it fill the heap. */
class ExhaustionTest {
    private static final int N = 2000;
    private static final int ROUNDS = TestDevice.isGpu() ? 2_000_000 : 20_000;

    @ParameterizedTest
    @ValueSource(classes = {FullHeap.class, FullStack.class, FastProducer.class})
    void inAJvmWithASmallHeap(Class<?> program) throws IOException, InterruptedException {
        assertEquals("ok", ChildJvm.run(program, "-Xmx32m").strip());
    }

    private static int addSlowly(int[] values, int count, int rounds) {
        for (int i = 0; i < count; i++) values[i]++;
        return Kernels.sum(Kernels.churn(rounds));
    }

    private static void succeed(GpuExecutor gpu) {
        assertTrue(gpu.stats().kernelLaunches() > 0);
        gpu.close();
        System.out.println("ok");
    }

    static final class FullHeap {
        public static void main(String[] args) throws Exception {
            GpuExecutor gpu = TestDevice.open();
            int[] values = new int[N];
            GpuSupplier<Integer> work = () -> addSlowly(values, N, ROUNDS);
            int expected = gpu.submit(work).get();
            GpuFuture<?>[] inFlight = {gpu.submit(work), gpu.submit(work), gpu.submit(work).thenApplyAsync(sum -> sum)};
            fillTheHeap();
            for (GpuFuture<?> future : inFlight) {
                assertEquals(expected, future.toCompletableFuture().get(60, TimeUnit.SECONDS));
            }
            assertEquals(4, values[N - 1]);
            try (GpuExecutor fresh = TestDevice.open()) {
                assertEquals(expected, fresh.submit(work).toCompletableFuture().get(60, TimeUnit.SECONDS));
            }
            succeed(gpu);
        }

        private static void fillTheHeap() {
            Object[] held = null;
            int size = 1 << 16;
            for (long start = System.nanoTime(); System.nanoTime() - start < 1_500_000_000L; ) {
                try {
                    Object[] next = new Object[size];
                    next[0] = held;
                    held = next;
                } catch (OutOfMemoryError e) {
                    size = Math.max(1, size / 16);
                }
            }
        }
    }

    static final class FullStack {
        private static int launches;

        public static void main(String[] args) {
            GpuExecutor gpu = TestDevice.open();
            GpuArray<int[]> counts = GpuArray.allocate(int[].class, N);
            GpuFuture<?>[] last = new GpuFuture<?>[1];
            Runnable launch = () -> {
                last[0] = gpu.launch(() -> addSlowly(counts.array(), N, 0));
                launches++;
            };
            Runnable get = () -> last[0].get();
            for (int round = 0; round < 3; round++) {
                launch.run();
                get.run();
                atTheBottomOfTheStack(launch);
                atTheBottomOfTheStack(get);
            }
            assertEquals(launches, counts.toHost().get()[0], "a launch either throws or runs");
            succeed(gpu);
        }

        /** Tries again one frame higher after each overflow. */
        private static void atTheBottomOfTheStack(Runnable action) {
            try {
                atTheBottomOfTheStack(action);
            } catch (StackOverflowError e) {
                action.run();
            }
        }
    }

    static final class FastProducer {
        public static void main(String[] args) {
            GpuExecutor gpu = TestDevice.open();
            int length = 250_000;
            int[] next = new int[length];
            try (GpuArray<int[]> frame = GpuArray.allocate(int[].class, length)) {
                for (int sent = 0; sent < 60; sent++) {
                    next[1] = sent;
                    frame.write(next);
                    gpu.submit(() -> addSlowly(frame.array(), 1, ROUNDS));
                }
                next[0] = 1;
                assertArrayEquals(next, frame.toHost().get());
            }
            for (int sent = 0; sent < 60; sent++) {
                int[] fresh = new int[length];
                gpu.submit(() -> addSlowly(fresh, 1, ROUNDS));
            }
            int[][] rows = new int[100_000][1];
            for (int sent = 0; sent < 40; sent++) {
                gpu.submit(() -> addSlowly(rows[0], 1, ROUNDS));
            }
            succeed(gpu);
        }
    }
}
