package dev.cortado.tests.segments;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code -Dcortado.fuzz.segments=N} runs more programs, from the seed {@code cortado.fuzz.seed}. */
class SegmentFuzzerTest extends DeviceTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.segments", 10);
    private static final long FIRST = Long.getLong("cortado.fuzz.seed", 0);

    @Test
    void generatedProgramsBehaveAsOnTheJvm(@TempDir Path directory) throws Exception {
        List<String> options = new ArrayList<>(List.of("-proc:none", "-cp", System.getProperty("java.class.path")));
        for (long seed = FIRST; seed < FIRST + COUNT; seed++) {
            Path file = directory.resolve("Program" + seed + ".java");
            options.add(Files.writeString(file, SegmentGenerator.source(seed)).toString());
        }
        assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, options.toArray(String[]::new)));
        int ran = 0;
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {directory.toUri().toURL()}, getClass().getClassLoader())) {
            for (long seed = FIRST; seed < FIRST + COUNT; seed++) {
                long launches = gpu.stats().kernelLaunches();
                run(loader.loadClass("Program" + seed), seed);
                ran += gpu.stats().kernelLaunches() > launches ? 1 : 0;
            }
        }
        assertTrue(ran > COUNT / 2, ran + " programs ran a kernel");
    }

    private void run(Class<?> program, long seed) throws ReflectiveOperationException {
        Random random = new Random(seed * 0x9e3779b97f4a7c15L);
        if (seed % 2 == 1) Schedules.force(seed);
        if (seed % 3 == 1) Schedules.forceWindow(9 + random.nextInt(3));
        for (int round = 0; round < 3; round++) {
            MemorySegment[] segments = segments(random, seed % 5 == 0, round == 2);
            int[] data = random.ints(2 * SegmentGenerator.COUNT, 0, SegmentGenerator.COUNT).toArray();
            int base = round == 0 ? 16 : random.nextInt(12);
            int stride = round == 0 ? 8 : random.nextInt(18);
            Object work =
                    program.getDeclaredMethod("work", MemorySegment.class, MemorySegment.class, MemorySegment.class,
                            int[].class, int.class, int.class, int.class)
                    .invoke(null, segments[0], segments[1], segments[2], data, SegmentGenerator.COUNT, base, stride);
            try {
                sameOrRefused((GpuSupplier<?>) work);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError(
                        "seed " + seed + ", round " + round + ": " + e + "\n" + SegmentGenerator.source(seed), e);
            }
        }
        Schedules.release();
    }

    private MemorySegment[] segments(Random random, boolean isOnHeap, boolean overlap) {
        MemorySegment[] segments = new MemorySegment[3];
        MemorySegment whole = null;
        for (int at = 0; at < segments.length; at++) {
            if (whole == null || !overlap || random.nextInt(4) == 0) {
                MemorySegment heap = MemorySegment.ofArray(in.bytes(2 * SegmentGenerator.BYTES));
                whole = isOnHeap ? heap : Arena.ofAuto().allocate(heap.byteSize(), 8).copyFrom(heap);
            }
            int[] starts = {0, 0, 8, 2, 3000, SegmentGenerator.BYTES};
            segments[at] = whole.asSlice(overlap ? starts[random.nextInt(starts.length)] : 0, SegmentGenerator.BYTES);
        }
        return segments;
    }
}
