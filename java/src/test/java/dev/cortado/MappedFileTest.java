package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException.Kind;
import dev.cortado.testing.DeviceTest;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A mapped file as work's argument: its order on a stream, and what happens when it shrinks. */
class MappedFileTest extends DeviceTest {
    /** Large enough for the copying threads to take part. */
    private static final int LARGE = 150_000;

    private FileChannel file;

    @BeforeEach
    void openFile(@TempDir Path folder) throws IOException {
        file = FileChannel.open(
                folder.resolve("data"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
    }

    @AfterEach
    void closeFile() throws IOException {
        file.close();
    }

    private IntBuffer map(MapMode mode, int count) throws IOException {
        return file.map(mode, 0, 4L * count).order(ByteOrder.nativeOrder()).asIntBuffer();
    }

    private static void step(IntBuffer values, int addend) {
        for (int i = 0; i < values.limit(); i++) values.put(i, values.get(i) * 3 + addend);
    }

    private static void fill(IntBuffer values) {
        for (int i = 0; i < values.limit(); i++) values.put(i, i);
    }

    private static void copy(IntBuffer from, int[] to) {
        for (int i = 0; i < to.length; i++) to[i] = from.get(i);
    }

    @ParameterizedTest
    @ValueSource(ints = {4096, LARGE})
    void workSeesWhatEarlierWorkOnItsStreamWroteToAnOverlappingPart(int count) throws IOException {
        IntBuffer mapped = map(MapMode.READ_WRITE, count);
        IntBuffer expected = IntBuffer.allocate(count);
        for (int round = 1; round <= 4; round++) {
            int addend = round;
            IntBuffer part = mapped.slice(round * count / 10, count / 3);
            IntBuffer other = mapped.slice(round * count / 9, count / 4);
            gpu.launch(() -> step(part, addend)).thenApplyGpu(unused -> {
                step(other, -addend);
                return 0;
            });
            step(expected.slice(round * count / 10, count / 3), addend);
            step(expected.slice(round * count / 9, count / 4), -addend);
        }
        int[] seen = new int[count];
        IntBuffer readOnly = mapped.asReadOnlyBuffer();
        gpu.launch(() -> copy(readOnly, seen)).get();
        assertArrayEquals(expected.array(), seen);
        assertEquals(expected, mapped);
    }

    @Test
    void aPrivateMappingLeavesTheFileAlone() throws IOException {
        IntBuffer shared = map(MapMode.READ_WRITE, N);
        IntBuffer own = map(MapMode.PRIVATE, N);
        gpu.launch(() -> fill(own)).get();
        assertEquals(IntBuffer.wrap(IntStream.range(0, N).toArray()), own);
        assertEquals(IntBuffer.allocate(N), shared);
    }

    @ParameterizedTest
    @ValueSource(ints = {4096, LARGE})
    void aTruncatedFileFailsOnlyTheWorkThatReachesPastItsEnd(int count) throws IOException {
        IntBuffer mapped = map(MapMode.READ_WRITE, count);
        fill(mapped);
        IntBuffer readOnly = map(MapMode.READ_ONLY, count);
        file.truncate(2L * count);
        int[] all = new int[count];
        assertFaults(gpu.launch(() -> copy(readOnly, all)));
        assertArrayEquals(new int[count], all);
        assertFaults(gpu.launch(() -> step(mapped, 1)));
        int[] some = new int[count / 4];
        gpu.launch(() -> copy(readOnly, some)).get();
        assertArrayEquals(IntStream.range(0, count / 4).toArray(), some);
        assertFaults(gpu.launch(() -> fill(mapped)));
    }

    @Test
    void aFileMayShrinkAtAnyMomentOfTheWork() throws IOException {
        for (int round = 0; round < 8; round++) {
            IntBuffer mapped = map(MapMode.READ_WRITE, LARGE);
            long launches = gpu.stats().kernelLaunches();
            GpuFuture<Void> work = gpu.launch(() -> step(mapped, 1));
            if (round % 2 == 1) {
                Checks.eventually("a launch", () -> gpu.stats().kernelLaunches() > launches || work.isDone());
            }
            file.truncate(0);
            try {
                work.get();
            } catch (GpuException e) {
                assertFaults(work);
            }
        }
    }

    private static void assertFaults(GpuFuture<?> work) {
        GpuException failure = assertThrows(GpuException.class, work::get);
        assertEquals(Kind.KERNEL_THREW, failure.getKind());
        assertInstanceOf(InternalError.class, failure.getCause());
    }
}
