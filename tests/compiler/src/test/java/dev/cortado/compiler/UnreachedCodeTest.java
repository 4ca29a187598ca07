package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Reason;
import dev.cortado.GpuExclude;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

/** Code that cannot run on the device stops only the work that reaches it. */
class UnreachedCodeTest extends DeviceTest {
    private static final int LARGE = 1 << 20;

    private final int[] small = in.ints(N, 0, 1000);
    private final int[] out = new int[N];

    @GpuExclude
    static int onHost(int value) {
        return -value;
    }

    static int[] map(int[] a, int[] out, IntUnaryOperator f) {
        for (int i = 0; i < a.length; i++) out[i] = f.applyAsInt(a[i]);
        return out;
    }

    static int square(int value) {
        return value < 1 << 15 ? value * value : BigInteger.valueOf(value).pow(2).bitLength();
    }

    private static int[] withOneLarge(int[] values) {
        int[] copy = values.clone();
        copy[N - 5] = LARGE;
        return copy;
    }

    /** The work is one kernel while no value is large, and is refused with nothing written once one is. */
    private void refusedOnlyIfLarge(Reason reason, IntUnaryOperator f) {
        int[] a = small;
        int[] b = withOneLarge(a);
        int[] to = out;
        sameInLaunches(1, () -> map(a, to, f));
        Arrays.fill(to, 7);
        refused(reason, () -> map(b, to, f));
    }

    @Test
    void aCallIntoTheJdk() {
        refusedOnlyIfLarge(Reason.UNSUPPORTED, UnreachedCodeTest::square);
    }

    @Test
    void aLogLine() {
        refusedOnlyIfLarge(Reason.UNSUPPORTED, value -> {
            if (value == LARGE) System.err.println("large: " + value);
            return value + 1;
        });
    }

    @Test
    void anExcludedMethod() {
        refusedOnlyIfLarge(Reason.EXCLUDED, value -> value < LARGE ? value : onHost(value));
    }

    @Test
    void theCodeThatLeadsToAnObstacleIsLeftOut() {
        int[] shared = new int[8];
        refusedOnlyIfLarge(Reason.EXCLUDED, value -> {
            if (value < LARGE) return value;
            int[][] rows = new int[value][];
            for (int k = 0; k < rows.length; k++) rows[k] = new int[k];
            for (int k = 1; k < shared.length; k++) shared[k] += shared[k - 1];
            if (shared[0] < 0) throw new IllegalStateException();
            return onHost(rows.length);
        });
    }

    @Test
    void anObstacleInOneOfSeveralReceivers() {
        IntUnaryOperator usual = value -> value * 3;
        IntUnaryOperator rare = UnreachedCodeTest::onHost;
        refusedOnlyIfLarge(Reason.EXCLUDED, value -> (value < LARGE ? usual : rare).applyAsInt(value));
    }

    @Test
    void anObstacleInAHandlerOrUnderOne() {
        refusedOnlyIfLarge(Reason.EXCLUDED, value -> {
            try {
                return 100_000 / (value - LARGE);
            } catch (ArithmeticException e) {
                return onHost(value);
            }
        });
        refusedOnlyIfLarge(Reason.EXCLUDED, value -> {
            try {
                return value < LARGE ? 100 / value : onHost(100 / value);
            } catch (RuntimeException e) {
                return -1;
            }
        });
    }

    @Test
    void aLoopThatOnlyLargeValuesEnter() {
        refusedOnlyIfLarge(Reason.EXCLUDED, value -> {
            int rest = value;
            while (rest >= LARGE) rest = onHost(rest);
            return rest;
        });
    }

    @Test
    void anExceptionBesideAnObstacleStaysAnException() {
        int[] a = withOneLarge(small);
        int[] to = out;
        sameFault(IllegalArgumentException.class, () -> map(a, to, value -> {
            if (value < LARGE) return value;
            if (value == LARGE) throw new IllegalArgumentException("just too large");
            return onHost(value);
        }));
    }

    @Test
    void aPathThatTheSizesRuleOut() {
        int[] a = small;
        int[] to = out;
        sameInLaunches(1, () -> a.length > LARGE ? new int[onHost(-1)] : map(a, to, value -> value + 1));
        GpuSupplier<int[]> reached = () -> a.length < LARGE ? new int[onHost(-1)] : map(a, to, value -> value + 1);
        assertEquals(Reason.EXCLUDED, assertThrows(GpuException.class, () -> gpu.submit(reached)).getReason());
    }

    @Test
    void aCertainObstacleIsRefusedWhenCompiling() {
        int[] a = small;
        int[] none = {};
        GpuSupplier<?>[] certain = {
            () -> onHost(map(a, a, value -> value < LARGE ? value : (int) System.nanoTime())[0]),
            () -> map(none, none, UnreachedCodeTest::onHost),
            () -> map(a, a, value -> value < 5 ? onHost(1) : onHost(2)),
            () -> {
                for (int y = 0; y < a.length; y++) {
                    for (int x = 0; x < y; x++) a[x] = onHost(x);
                }
                return a;
            },
        };
        for (GpuSupplier<?> work : certain) {
            assertEquals(Reason.EXCLUDED, assertThrows(GpuException.class, () -> gpu.submit(work)).getReason());
            assertFalse(gpu.explain(work).toString().contains("with these arguments"));
        }
    }

    @Test
    void explainNamesWhatMayBeRefused() {
        int[] a = small;
        int[] to = out;
        String text = gpu.explain(() -> map(a, to, UnreachedCodeTest::square)).toString();
        assertTrue(text.contains("the data decide whether the work is refused, for code that cannot run at"
                + " UnreachedCodeTest.java:39"), text);
    }

    @Test
    void theJvmTakesOverFromAKernelThatReachesAnObstacle() {
        int[] a = small;
        int[] b = withOneLarge(a);
        int[] expected = map(b, new int[N], UnreachedCodeTest::square);
        try (GpuExecutor either = settings().fallbackToJvm(true).open()) {
            either.submit(() -> map(a, new int[a.length], UnreachedCodeTest::square)).get();
            assertEquals(0, either.stats().jvmFallbacks());

            int[] inPlace = b.clone();
            assertArrayEquals(expected, either.submit(() -> map(inPlace, inPlace, UnreachedCodeTest::square)).get());
            assertEquals(1, either.stats().jvmFallbacks());

            assertArrayEquals(expected, either.submit(() -> map(b, new int[b.length], value -> value))
                    .thenApplyGpu(copy -> map(copy, new int[copy.length], UnreachedCodeTest::square))
                    .get());

            try (GpuArray<int[]> resident = GpuArray.wrap(b)) {
                either.launch(() -> map(resident.array(), resident.array(), UnreachedCodeTest::square)).get();
                assertArrayEquals(expected, resident.toHost().get());
            }
        }
    }
}
