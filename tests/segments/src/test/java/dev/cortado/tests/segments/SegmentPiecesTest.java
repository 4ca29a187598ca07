package dev.cortado.tests.segments;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loops over segments and buffers that are each larger than the memory limit. */
class SegmentPiecesTest extends DeviceTest {
    private static final int COUNT = 40_009;

    private final Arena arena = Arena.ofAuto();
    private final MemorySegment x = arena.allocateFrom(JAVA_DOUBLE, in.doubles(COUNT));
    private final MemorySegment y = arena.allocateFrom(JAVA_DOUBLE, in.doubles(COUNT));

    @Override
    protected GpuExecutor.Builder settings() {
        return super.settings().memoryLimit(256 << 10);
    }

    private static double smooth(MemorySegment from, MemorySegment to) {
        double sum = 0;
        for (long i = 1; i < from.byteSize() / 8 - 1; i++) {
            double mean = (from.getAtIndex(JAVA_DOUBLE, i - 1) + from.getAtIndex(JAVA_DOUBLE, i + 1)) / 2;
            to.setAtIndex(JAVA_DOUBLE, i, mean);
            sum += mean;
        }
        return sum;
    }

    @Test
    void stencilsAndTotalsAlsoInChunksOfALongLoop() {
        same(() -> smooth(x, y));
        same(() -> smooth(x.asSlice(8, 8 * (COUNT / 2)), x.asSlice(8 * (COUNT / 2 + 1))));
        Schedules.forceWindow(14);
        same(() -> smooth(y, x));
    }

    @Test
    void buffersOfEitherOrderAndMisalignedData() {
        DoubleBuffer from = x.asByteBuffer().order(ByteOrder.nativeOrder()).asDoubleBuffer();
        DoubleBuffer to = y.asByteBuffer().asDoubleBuffer();
        sameEffect(() -> {
            for (int i = 0; i < COUNT; i++) if (from.get(i) < 0.5) to.put(i, from.get(i));
        });
        sameEffect(() -> {
            for (long i = 0; i < COUNT - 1; i++) y.set(JAVA_LONG_UNALIGNED, 8 * i + 3, x.get(JAVA_BYTE, 8 * i + 1));
        });
    }

    @Test
    void theBytesOfAHeapArrayOfAnotherType() {
        MemorySegment longs = MemorySegment.ofArray(in.longs(COUNT));
        sameEffect(() -> {
            for (long i = 3; i < COUNT; i++) longs.set(JAVA_BYTE, 8 * i - 5, (byte) i);
        });
    }

    @Test
    void aMappedFileThatIsLongerThanAnIntCanSay(@TempDir Path directory) throws IOException {
        long base = (1L << 31) - 8 * (COUNT / 2);
        try (Arena mapping = Arena.ofConfined();
                FileChannel file = FileChannel.open(directory.resolve("sparse"), CREATE, READ, WRITE)) {
            MemorySegment huge = file.map(FileChannel.MapMode.READ_WRITE, 0, base + x.byteSize(), mapping);
            MemorySegment.copy(x, 0, huge, base, x.byteSize());
            gpu.launch(() -> {
                for (long at = base; at < huge.byteSize(); at += 8) {
                    huge.set(JAVA_LONG, at, huge.get(JAVA_LONG, at) ^ at);
                }
            }).get();
            long[] expected = new long[COUNT];
            Arrays.setAll(expected, i -> x.getAtIndex(JAVA_LONG, i) ^ base + 8L * i);
            assertArrayEquals(expected, huge.asSlice(base).toArray(JAVA_LONG));
        }
    }

    @Test
    void aTruncatedFileLeavesTheOutputAsItWas(@TempDir Path directory) throws IOException {
        double[] output = in.doubles(COUNT);
        double[] before = output.clone();
        try (Arena mapping = Arena.ofConfined();
                FileChannel file = FileChannel.open(directory.resolve("short"), CREATE, READ, WRITE)) {
            MemorySegment mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, x.byteSize(), mapping);
            file.truncate(x.byteSize() - 20_000);
            GpuException failure = assertThrows(GpuException.class,
                    () -> gpu.launch(() -> Arrays.setAll(output, i -> mapped.getAtIndex(JAVA_DOUBLE, i))).get());
            assertEquals(InternalError.class, failure.getCause().getClass());
        }
        assertArrayEquals(before, output);
    }
}
