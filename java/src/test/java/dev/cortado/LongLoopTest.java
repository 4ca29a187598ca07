package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The launches of a long loop on the host go to the device as graphs, without being asked to. */
class LongLoopTest extends DeviceTest {
    private static final int WIDTH = 37;

    @BeforeEach
    void keepStepsOnTheHost() {
        Schedules.force("on the host");
    }

    private void usesGraphs(Runnable check) {
        long before = gpu.stats().graphLaunches();
        check.run();
        assertTrue(gpu.stats().graphLaunches() > before, "no graph was launched");
    }

    static int[] diffuse(int[] now, int[] next, int steps) {
        for (int t = 0; t < steps; t++) {
            for (int i = 1; i < now.length - 1; i++) next[i] = now[i - 1] * 3 + now[i + 1];
            int[] spare = now;
            now = next;
            next = spare;
        }
        return now;
    }

    @Test
    void stepsThatTakeTurnsWithTwoArrays() {
        int[] a = in.ints(WIDTH), b = in.ints(WIDTH);
        usesGraphs(() -> sameInLaunches(1001, () -> diffuse(a, b, 1001)));
    }

    @Test
    void aShortLoopMakesNoGraph() {
        int[] a = in.ints(WIDTH), b = in.ints(WIDTH);
        sameInLaunches(200, () -> diffuse(a, b, 200));
        assertEquals(0, gpu.stats().graphLaunches());
    }

    /** Each step has its own rows and scalars. Some steps have a further kernel, and some a store of host code. */
    static int[] march(int[] rows, int[] history, int[] order, int[] state, int[] spare, int[] periods) {
        int further = periods[0], stores = periods[1];
        for (int t = 0; t < rows.length / WIDTH; t++) {
            for (int i = 0; i < WIDTH; i++) spare[i] = state[order[t * WIDTH + i]] * 31 + rows[t * WIDTH + i] + t;
            for (int i = 0; i < WIDTH; i++) state[i] = spare[WIDTH - 1 - i] ^ t;
            if (t % further == 0) {
                for (int i = 0; i < WIDTH; i++) history[t * WIDTH + i] += state[WIDTH - 1 - i];
            }
            if (t % stores == 0) {
                state[3] = t;
            }
        }
        return state;
    }

    @Test
    void stepsThatDifferInTheirArgumentsAndKernels() {
        Random random = new Random(1);
        usesGraphs(() -> {
            for (int round = 0; round < 12; round++) {
                int length = WIDTH * random.nextInt(200, 400);
                int[] rows = in.ints(length), history = in.ints(length), order = in.ints(length, 0, WIDTH - 1);
                int[] state = in.ints(WIDTH), periods = {1 << random.nextInt(7), random.nextInt(20, 300)};
                same(() -> march(rows, history, order, state, new int[WIDTH], periods));
            }
        });
    }

    @Test
    void theFirstFaultOfALateStepIsReported() {
        int length = WIDTH * 400;
        int[] rows = in.ints(length), history = in.ints(length), order = in.ints(length, 0, WIDTH - 1);
        int[] state = in.ints(WIDTH), periods = {1, 1000};
        order[300 * WIDTH + 5] = -7;
        order[301 * WIDTH] = 99;
        usesGraphs(() -> sameFault(ArrayIndexOutOfBoundsException.class,
                () -> march(rows, history, order, state, new int[WIDTH], periods)));
    }

    @Test
    void aLoopBehindAStageThatFailsLeavesNoTrace() {
        int[] before = in.ints(WIDTH);
        try (GpuArray<int[]> a = GpuArray.wrap(before.clone()); GpuArray<int[]> b = GpuArray.wrap(before.clone())) {
            int[] divisors = new int[WIDTH];
            GpuFuture<int[]> failing = gpu.submit(() -> Kernels.divide(new int[WIDTH], divisors));
            GpuFuture<Integer> loop = failing.thenApplyGpu(unused -> diffuse(a.array(), b.array(), 600).length);
            Checks.fails(Kind.KERNEL_THREW, loop::get);
            assertArrayEquals(before, a.toHost().get());
        }
    }
}
