package dev.cortado.tests.segments;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Memory that an {@code int} cannot index. Most tests shrink the windows, so that small segments count as such. */
class LargeSegmentTest extends DeviceTest {
    private static final int WINDOW_BITS = 11;
    private static final int COUNT = 8 * N;

    private final Arena arena = Arena.ofAuto();
    private final MemorySegment ints = arena.allocateFrom(JAVA_INT, in.ints(COUNT));
    private final MemorySegment floats = arena.allocateFrom(JAVA_FLOAT, in.floats(COUNT));

    @BeforeEach
    void shrinkWindows() {
        Schedules.forceWindow(WINDOW_BITS);
    }

    @Test
    void totalsRunInChunksAndKeepTheirOrder() {
        long launches = gpu.stats().kernelLaunches();
        same(() -> {
            long sum = 0;
            for (long i = 0; i < ints.byteSize() / 4; i++) sum += ints.getAtIndex(JAVA_INT, i);
            return sum;
        });
        assertTrue(gpu.stats().kernelLaunches() - launches >= COUNT >> WINDOW_BITS);
        same(() -> {
            float sum = 0;
            for (long at = floats.byteSize() - 4; at >= 0; at -= 4) sum += floats.get(JAVA_FLOAT, at);
            return sum;
        });
        same(() -> LongStream.range(0, COUNT).map(i -> ints.getAtIndex(JAVA_INT, i)).max().orElse(0));
    }

    @Test
    void mapsAndStencils() {
        sameEffect(() -> {
            for (long i = 1; i < COUNT - 1; i++) {
                floats.setAtIndex(JAVA_FLOAT, i, ints.getAtIndex(JAVA_INT, i - 1) - ints.getAtIndex(JAVA_INT, i + 1));
            }
        });
        for (long half : new long[] {COUNT / 2, 100}) {
            sameEffect(() -> {
                for (long i = 0; i < half; i++) ints.setAtIndex(JAVA_INT, i, ints.getAtIndex(JAVA_INT, i + half) / 2);
            });
        }
    }

    @Test
    void rowsOfAMatrix() {
        int columns = 77;
        float[] x = in.floats(columns);
        for (int rows : new int[] {5, 100}) {
            same(() -> {
                float[] y = new float[rows];
                for (int row = 0; row < rows; row++) {
                    for (int j = 0; j < columns; j++) {
                        y[row] += floats.getAtIndex(JAVA_FLOAT, (long) row * columns + j) * x[j];
                    }
                }
                return y;
            });
        }
    }

    @Test
    void timeStepsAroundALongLoop() {
        sameEffect(() -> {
            for (int step = 0; step < 3; step++) {
                for (long i = 0; i < COUNT; i++) ints.setAtIndex(JAVA_INT, i, ints.getAtIndex(JAVA_INT, i) * 3 + step);
            }
        });
    }

    @Test
    void offsetsFromData() {
        long[] places = new Random(1).longs(N, 0, COUNT - 1).toArray();
        same(() -> Arrays.stream(places)
                .map(at -> ints.getAtIndex(JAVA_INT, at) + ints.get(JAVA_LONG_UNALIGNED, at)).toArray());
        sameEffect(() -> {
            for (long at : places) ints.setAtIndex(JAVA_INT, at, ints.getAtIndex(JAVA_INT, at) + 1);
        });
        places[N / 2] = 1L << 32;
        sameFault(IndexOutOfBoundsException.class,
                () -> Arrays.stream(places).map(at -> ints.getAtIndex(JAVA_INT, at)).sum());
    }

    @Test
    void searchesAndFaultsInALaterChunk() {
        int wanted = ints.getAtIndex(JAVA_INT, COUNT - 5);
        same(() -> {
            for (long i = 0; i < COUNT; i++) if (ints.getAtIndex(JAVA_INT, i) == wanted) return i;
            return -1L;
        });
        sameFault(IndexOutOfBoundsException.class, () -> {
            for (long i = 0; i <= COUNT; i++) ints.setAtIndex(JAVA_INT, i, 1);
            return null;
        });
    }

    @Test
    void bulkOperationsAndMisalignedData() {
        sameEffect(() -> floats.asSlice(1).fill((byte) 3));
        sameEffect(() -> MemorySegment.copy(ints, 3, floats, 0, 3 * COUNT));
        for (long base : new long[] {4, 1}) {
            sameEffect(() -> {
                for (long i = 0; i < COUNT - 1; i++) {
                    floats.set(JAVA_INT_UNALIGNED, base + 4 * i, ints.get(JAVA_INT_UNALIGNED, base + 4 * i));
                }
            });
        }
    }

    @Test
    void layersAtOffsetsInOneFile() {
        long[] starts = {2, 20_000, 9_002};
        ints.fill((byte) 0x21);
        float[] x = in.floats(64);
        float[] y = new float[20];
        sameEffect(() -> {
            for (long start : starts) SegmentTest.multiply(ints, start, x, y);
        });
    }

    @Test
    void offsetsPastTwoGibibytes(@TempDir Path directory) throws IOException {
        Schedules.release();
        long base = (1L << 31) + 12;
        Path path = directory.resolve("sparse");
        try (Arena mapping = Arena.ofConfined();
                FileChannel file = FileChannel.open(
                        path, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MemorySegment huge = file.map(FileChannel.MapMode.READ_WRITE, 0, base + (1 << 20), mapping);
            MemorySegment.copy(ints, 0, huge, base, 4L * N);
            long sum = gpu.submit(() -> {
                long total = 0;
                for (long i = base / 4; i < base / 4 + N; i++) {
                    total += huge.getAtIndex(JAVA_INT, i);
                    huge.setAtIndex(JAVA_INT, i, (int) i);
                }
                return total;
            }).get();
            assertEquals(LongStream.range(0, N).map(i -> ints.getAtIndex(JAVA_INT, i)).sum(), sum);
            assertEquals((int) (base / 4 + 7), huge.get(JAVA_INT, base + 28));
        }
    }
}
