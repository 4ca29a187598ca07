package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.longs;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.NeedsGpu;
import org.junit.jupiter.api.Test;

/** Arrays past 2 GiB and loops of up to 2^31 iterations, where 32-bit offsets and grid limits give out. */
class LargeArrayTest extends DeviceTest {
    private static final int FLOATS = 600_000_000;

    record Ends(float first, float middle, float last) {}

    @NeedsGpu
    @Test
    void theLastOfSixHundredMillionFloats() {
        Ends ends = gpu.submit(() -> {
            float[] a = floats(FLOATS, i -> i % 1000);
            for (int i = 0; i < a.length; i++) a[i] += 0.5f;
            return new Ends(a[0], a[(1 << 29) + 1], a[FLOATS - 1]);
        }).get();
        assertEquals(new Ends(0.5f, 913.5f, 999.5f), ends);
        assertTrue(gpu.stats().kernelLaunches() > 0);
    }

    @NeedsGpu
    @Test
    void aGatherReachesPastFourGibibytes() {
        int[] index = {0, 1 << 28, 1 << 29, FLOATS - 1};
        long[] picked = gpu.submit(() -> {
            long[] table = longs(FLOATS, i -> 3L * i);
            return longs(index.length, i -> table[index[i]]);
        }).get();
        assertArrayEquals(longs(index.length, i -> 3L * index[i]), picked);
        assertTrue(gpu.stats().kernelLaunches() > 0);
    }

    @NeedsGpu
    @Test
    void aLoopOfIntMaxIterations() {
        int n = Integer.MAX_VALUE;
        same(() -> {
            long sum = 0;
            for (int i = 0; i < n; i++) sum += i;
            return sum;
        });
    }

    @NeedsGpu
    @Test
    void aNestOfMoreThanFourBillionIterations() {
        int side = 70_000;
        long count = gpu.submit(() -> {
            long below = 0;
            for (int y = 0; y < side; y++) {
                for (int x = 0; x < side; x++) below += x <= y ? 2 : 1;
            }
            return below;
        }).get();
        assertEquals((long) side * side + (long) side * (side + 1) / 2, count);
        assertTrue(gpu.stats().kernelLaunches() > 0);
    }
}
