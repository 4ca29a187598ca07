package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuArray;
import dev.cortado.GpuDevice;
import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuGraph;
import dev.cortado.GpuRunnable;
import dev.cortado.Parallel;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The simulator fails work whose {@code @Parallel} is false. True ones run on the test's device. */
class FalseParallelTest extends DeviceTest {
    private static final int SIDE = 96;

    /** Static, so that the snapshot of work which refers to its test does not reach it. */
    private static GpuExecutor simulator;

    @BeforeEach
    void openSimulator() {
        simulator = GpuExecutor.open(GpuDevice.simulator());
    }

    @AfterEach
    void theDeviceStillWorks() {
        try (GpuExecutor used = simulator) {
            assertArrayEquals(new int[] {0, 1, 2}, used.submit(() -> Tabulate.ints(3, i -> i)).get());
        }
    }

    /** The line of the caller. */
    private static int here() {
        return new Throwable().getStackTrace()[1].getLineNumber();
    }

    private static void assertFalseParallel(int write, String verb, int other, GpuFuture<?> future) {
        GpuException failure = assertThrows(GpuException.class, future::get);
        assertEquals(GpuException.Kind.KERNEL_THREW, failure.getKind(), failure::getMessage);
        assertEquals("false @Parallel: one iteration writes an element at FalseParallelTest.java:" + write
                + " and another " + verb + " it at FalseParallelTest.java:" + other,
                assertInstanceOf(IllegalStateException.class, failure.getCause()).getMessage());
    }

    private static final int SHIFT = here();

    static void shift(int[] from, int[] to) {
        for (@Parallel int i = 1; i < to.length; i++) {
            int before = from[i - 1];
            to[i] = before + 1;
        }
    }

    @Test
    void aReadOfAnotherIterationsElementNamesBothLines() {
        int[] a = in.ints(N), b = new int[N], before = a.clone();
        assertFalseParallel(SHIFT + 5, "reads", SHIFT + 4, simulator.launch(() -> shift(a, a)));
        assertArrayEquals(before, a);
        sameEffect(() -> shift(a, b));
    }

    private static final int SCALE = here();

    static void scaleByOne(int[] a, int[] factors, int which) {
        for (@Parallel int i = 0; i < a.length; i++) {
            int factor = factors[which];
            a[i] = a[i] * factor;
        }
    }

    @Test
    void anElementThatEveryIterationReadsIsReported() {
        int[] a = in.ints(N), alias = a;
        int which = in.opaque(500);
        assertFalseParallel(SCALE + 5, "reads", SCALE + 4, simulator.launch(() -> scaleByOne(a, alias, which)));
    }

    private static final int SCATTER = here();

    static void scatter(int[] values, int[] target, int[] out) {
        for (@Parallel int i = 0; i < values.length; i++) out[target[i]] = values[i];
    }

    @Test
    void twoWritesAreReportedUnlessTheyAgree() {
        int[] values = Tabulate.ints(N, i -> i), target = in.permutation(N), out = new int[N];
        target[900] = target[3];
        assertFalseParallel(SCATTER + 3, "writes", SCATTER + 3, simulator.launch(() -> scatter(values, target, out)));
        values[900] = values[3];
        sameEffect(() -> scatter(values, target, out));
    }

    private static final int COUNT = here();

    static long count(int[] keys, int[] counts) {
        long sum = 0;
        for (@Parallel int i = 0; i < keys.length; i++) sum += counts[keys[i]]++;
        return sum;
    }

    @Test
    void aLostUpdateIsReportedBesideAReduction() {
        int[] keys = in.ints(N, 0, 16), counts = new int[16];
        assertFalseParallel(COUNT + 4, "reads", COUNT + 4, simulator.submit(() -> count(keys, counts)));
    }

    private static final int TRANSPOSE = here();

    static void transpose(float[] from, float[] to, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            for (@Parallel int j = 0; j < n; j++) {
                float element = from[j * n + i];
                to[i * n + j] = element;
            }
        }
    }

    private static final int BLUR = here();

    static void blur(float[] a, int n) {
        for (@Parallel int i = 1; i < n - 1; i++) {
            for (@Parallel int j = 1; j < n - 1; j++) {
                float sum = a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1];
                a[i * n + j] = sum / 4;
            }
        }
    }

    private static final int MULTIPLY = here();

    static void multiply(float[] a, float[] to, int n) {
        for (@Parallel int i = 0; i < n; i++) {
            for (@Parallel int j = 0; j < n; j++) {
                float sum = 0;
                for (int k = 0; k < n; k++) sum += a[i * n + k] * a[k * n + j];
                to[i * n + j] = sum;
            }
        }
    }

    @Test
    void nestsThatWorkInPlaceAreReported() {
        float[] a = in.floats(SIDE * SIDE), b = new float[a.length], alias = a;
        int n = in.opaque(SIDE);
        assertFalseParallel(TRANSPOSE + 6, "reads", TRANSPOSE + 5, simulator.launch(() -> transpose(a, alias, n)));
        assertFalseParallel(BLUR + 6, "reads", BLUR + 5, simulator.launch(() -> blur(a, n)));
        assertFalseParallel(MULTIPLY + 7, "reads", MULTIPLY + 6, simulator.launch(() -> multiply(a, alias, n)));
        sameEffect(() -> transpose(a, b, n));
        sameEffect(() -> multiply(a, b, n));
    }

    @Test
    void aResidentArrayThatItWroteReportsTheFailure() {
        try (GpuArray<int[]> a = GpuArray.wrap(in.ints(N))) {
            GpuFuture<Void> future = simulator.launch(() -> shift(a.array(), a.array()));
            GpuException failure = assertThrows(GpuException.class, () -> a.toHost().get());
            assertTrue(failure.getMessage().contains("false @Parallel"), failure::getMessage);
            assertFalseParallel(SHIFT + 5, "reads", SHIFT + 4, future);
        }
    }

    @Test
    void aReplayReportsItToo() {
        int[] a = in.ints(N);
        GpuRunnable work = () -> shift(a, a);
        try (GpuGraph graph = simulator.newStream().capture(work)) {
            assertFalseParallel(SHIFT + 5, "reads", SHIFT + 4, graph.replay());
        }
    }
}
