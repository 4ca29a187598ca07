package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What {@code explain} says of each loop. */
class ExplainTest extends DeviceTest {
    private final float[] f = in.floats(16);
    private final int[] a = in.ints(N, 0, 256);

    private void assertReport(GpuSupplier<?> work, String expected) {
        assertEquals(expected.strip(), gpu.explain(work).toString().split("with these arguments:", 2)[0].strip());
    }

    @Test
    void aMap() {
        assertReport(() -> Loops.add(f, f), """
                Loops.add
                loop at Loops.java:75: parallel along x
                    16-byte accesses, 4 iterations to a thread
                    1 of 1 checks are made once, at launch
                """);
    }

    @Test
    void aNest() {
        float[] square = new float[2048 * 2048];
        assertReport(() -> Loops.multiply(square, square, a.length + 1017), """
                Loops.multiply
                loop at Loops.java:83: parallel along y
                    independence is confirmed at launch
                    tiled in shared memory and registers, 128 by 64 to a block
                    4 of 4 checks are made once, at launch
                  loop at Loops.java:84: parallel along x
                    loop at Loops.java:85: sequential in each thread
                        one iteration may write an element of `c` that another reads
                """);
    }

    @Test
    void timeStepsAroundAMapAndAHistogram() {
        int[] bins = new int[256];
        assertReport(() -> Loops.count(a, bins, a.length), """
                Loops.count
                loop at Loops.java:95: sequential on the host
                    one iteration may write an element of `keys` that another reads
                  loop at Loops.java:96: parallel along x
                      reduces `total` (sum)
                      updates `bins` atomically
                      independence is confirmed at launch
                      bins are kept in shared memory
                      16-byte accesses, 4 iterations to a thread
                      1 of 1 checks are made once, at launch
                      2 loops are one kernel where their sizes match and only the last can throw
                  loop at Loops.java:99: fused into the loop at Loops.java:96
                """);
    }

    @Test
    void aRefusalIsReportedAndNotThrown() {
        assertEquals(
                List.of("Loops.mix", "loop at Loops.java:109: refused",
                        "    each iteration needs the value of `hash` from the one before"),
                gpu.explain(() -> Loops.mix(a)).toString().lines().limit(3).toList());
    }

    @Test
    void itShowsThePtxAndRunsNothing() {
        int[] before = a.clone();
        String ptx = gpu.explain(() -> IntArrays.add(a, a, a)).ptx();
        assertTrue(ptx.contains(".entry") && ptx.contains("st.global.v4"), ptx);
        assertEquals(0, gpu.stats().kernelLaunches());
        assertArrayEquals(before, a);
    }
}
