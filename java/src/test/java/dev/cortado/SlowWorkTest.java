package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.internal.compile.Schedules;
import dev.cortado.ops.Blas;
import dev.cortado.testing.DeviceTest;
import java.util.List;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Work that is expected to be much slower than the JVM is logged, once for its call site. */
class SlowWorkTest extends DeviceTest {
    private final Logs logs = new Logs();
    private final int[] a = in.ints(32, 0, 99);
    private final int[] b = new int[32];

    @AfterEach
    void stopListening() {
        logs.close();
    }

    private static void turn(int[] from, int[] to) {
        for (int i = 0; i < from.length; i++) to[i] = from[from.length - 1 - i] / 2;
    }

    /** The work is fast for a small size and slow for {@code size}, for a reason that has these words. */
    private void isLoggedOnce(int size, String words, IntFunction<GpuRunnable> work) {
        gpu.launch(work.apply(100)).get();
        assertFalse(gpu.explain(work.apply(100)).toString().contains("slow:"));
        String report = gpu.explain(work.apply(size)).toString();
        assertEquals(List.of(), logs.containing("slow"));

        gpu.launch(work.apply(size)).get();
        try (GpuExecutor other = settings().reassociate(true).open()) {
            other.launch(work.apply(size)).get();
        }
        List<String> lines = logs.containing("is slow on the device");
        assertEquals(1, lines.size(), () -> lines + "\n" + report);
        String line = lines.get(0);
        assertTrue(line.matches("WARNING .*\\. SlowWorkTest.java:\\d+: the work is expected .*" + words + ".*"), line);
        assertTrue(report.contains("slow: " + line.substring(line.indexOf("SlowWorkTest.java"))), line + "\n" + report);
    }

    @Test
    void aLongLoopOnTheHost() {
        isLoggedOnce(800_000, "interpreted on the host", rounds -> () -> {
            int seed = 1;
            for (int round = 0; round < rounds; round++) seed = seed * seed + round ^ seed >>> 3;
            for (int i = 0; i < b.length; i++) b[i] = seed + i;
        });
    }

    @Test
    void manyTinyLaunches() {
        Schedules.force("on the host");
        isLoggedOnce(2500, "launched many times", rounds -> () -> {
            for (int round = 0; round < rounds; round++) {
                turn(a, b);
                turn(b, a);
            }
        });
    }

    @Test
    void aLongChainInFewThreads() {
        // A tiled kernel's spare threads would repeat the chain, which the simulator takes long over.
        Schedules.force("fast");
        isLoggedOnce(1_000_000, "too few threads", steps -> () -> {
            for (int i = 0; i < 2; i++) {
                int state = a[i];
                for (int step = 0; step < steps; step++) state = state * state + (step ^ state >>> 3);
                b[i] = state;
            }
        });
    }

    @Test
    void aWaitInEveryRound() {
        Schedules.force("on the host");
        isLoggedOnce(1200, "waits here", rounds -> () -> {
            for (int round = 0; round < rounds; round++) {
                turn(a, b);
                a[round % 2] = b[1] % 7;
            }
        });
    }

    @Test
    void scatteredStores() {
        Schedules.force("on the host");
        isLoggedOnce(400, "one at a time", rounds -> () -> {
            for (int round = 0; round < rounds; round++) {
                a[0] = a[2] = a[4] = a[6] = a[8] = a[10] = a[12] = a[14] = a[16] = a[18] = round;
                turn(a, b);
            }
        });
    }

    @Test
    void ordinaryWorkIsNeverLogged() {
        int[] large = in.ints(200_000), other = new int[large.length];
        gpu.launch(() -> turn(large, other)).get();
        gpu.submit(() -> Kernels.sum(large)).get();
        for (int round = 0; round < 2000; round++) {
            gpu.launch(() -> turn(a, b));
        }
        gpu.launch(() -> turn(a, b)).get();
        assertEquals(List.of(), logs.containing("slow"));
    }

    @Test
    void timeStepsThatKeepTheDeviceBusyAreNotSlow() {
        int[] large = new int[1 << 22], other = new int[large.length];
        String report = gpu.explain(() -> {
            for (int round = 0; round < 10_000; round++) {
                turn(large, other);
                turn(other, large);
            }
        }).toString();
        assertTrue(report.contains("20,000 launches") && !report.contains("slow:"), report);
    }

    @Test
    void aLibrarysTimeOnTheJvmIsNotGuessed() {
        float[] x = in.floats(8), y = in.floats(8);
        String report = gpu.explain(() -> {
            float sum = 0;
            for (int round = 0; round < 5000; round++) {
                Blas.saxpy(8, 2, x, y);
                sum = sum * sum + y[0];
            }
            return sum;
        }).toString();
        assertTrue(report.contains("5,000 library calls") && !report.contains("slow:"), report);
    }
}
