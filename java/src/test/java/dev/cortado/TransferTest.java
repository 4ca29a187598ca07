package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Moving heap arrays and page-locked buffers. */
class TransferTest extends DeviceTest {
    /** Either side of a staging slot, of a chunk, of a whole ring, and of the size that takes the larger ring. */
    @ParameterizedTest
    @ValueSource(ints = {1, 65_536, 65_537, (1 << 20) + 1, (3 << 20) + 5, (17 << 20) + 3})
    void everyByteArrivesWhateverTheSize(int size) {
        byte[] bytes = in.bytes(size);
        ByteBuffer locked = gpu.allocatePageLocked(size);
        try (GpuArray<byte[]> array = GpuArray.wrap(bytes)) {
            gpu.download(array, locked).get();
            assertEquals(ByteBuffer.wrap(bytes), locked);
            assertEquals(size, gpu.stats().bytesToDevice());
            assertEquals(size, gpu.stats().bytesToHost());
            // This goes to the device only if the download has stepped aside, and otherwise is kept as a snapshot.
            byte[] other = in.bytes(size);
            array.write(other);
            assertArrayEquals(other, array.toHost().get());
            long downloaded = gpu.stats().bytesToHost();
            gpu.upload(locked, array);
            assertArrayEquals(bytes, array.toHost(other).get());
            assertEquals(downloaded + size, gpu.stats().bytesToHost());
        }
    }

    @Test
    void everyElementTypeMakesTheRoundTrip() {
        List<Object> arrays = List.of(in.booleans(N), in.bytes(N), in.chars(N), in.shorts(N), in.ints(N), in.longs(N),
                in.edgeFloats(N), in.edgeDoubles(N));
        ByteBuffer locked = gpu.allocatePageLocked(8 * N);
        for (Object host : arrays) {
            try (GpuArray<?> from = GpuArray.wrap(host); GpuArray<?> to = GpuArray.allocate(host.getClass(), N)) {
                gpu.download(from, locked);
                gpu.upload(locked, to);
                assertTrue(Objects.deepEquals(host, to.toHost().get()), host.getClass().getTypeName());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {N, 40_000})
    void aHeapArrayMovesOnlyInTheDirectionsNeeded(int length) {
        int[] read = in.ints(length);
        int[] written = in.ints(length);
        int[] both = in.ints(length);
        int[] expected = both.clone();
        Kernels.mixFrom(expected, read);
        gpu.launch(() -> {
            Kernels.fill(written, 7);
            Kernels.mixFrom(both, read);
        }).get();
        assertArrayEquals(expected, both);
        assertTrue(Arrays.stream(written).allMatch(value -> value == 7));
        assertEquals(8L * length, gpu.stats().bytesToDevice());
        assertEquals(8L * length, gpu.stats().bytesToHost());
    }

    @Test
    void laterWorkOnAStreamSeesEarlierWritesToAHeapArray() {
        int[] a = in.ints(N);
        int[] expected = a.clone();
        for (int i = 0; i < 20; i++) {
            int amount = i;
            gpu.launch(() -> Kernels.mix(a, amount));
            Kernels.mix(expected, amount);
        }
        assertArrayEquals(Kernels.plus(expected, 1), gpu.submit(() -> Kernels.plus(a, 1)).get());
    }

    @Test
    void aCopyStartsAtTheBuffersPosition() {
        ByteBuffer locked = gpu.allocatePageLocked(32);
        assertEquals(ByteOrder.nativeOrder(), locked.order());
        assertEquals(ByteBuffer.allocate(32), locked);
        try (GpuArray<int[]> array = GpuArray.wrap(new int[] {5, 6})) {
            gpu.download(array, locked.position(12)).get();
        }
        assertEquals(12, locked.position());
        assertEquals(IntBuffer.wrap(new int[] {0, 0, 0, 5, 6, 0, 0, 0}), locked.position(0).asIntBuffer());
    }

    @Test
    void aBufferMustBePageLockedWritableAndLargeEnough() {
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, 4)) {
            ByteBuffer locked = gpu.allocatePageLocked(16);
            ByteBuffer small = locked.slice(1, 15);
            for (ByteBuffer bad : List.of(ByteBuffer.allocate(16), ByteBuffer.allocateDirect(16), small)) {
                assertThrows(IllegalArgumentException.class, () -> gpu.upload(bad, array));
            }
            assertThrows(IllegalArgumentException.class, () -> gpu.download(array, locked.asReadOnlyBuffer()));
            assertThrows(IllegalArgumentException.class, () -> gpu.allocatePageLocked(-1));
        }
    }

    @Test
    void aSliceKeepsItsMemoryAfterTheExecutorHasGone() {
        ByteBuffer slice;
        try (GpuExecutor other = TestDevice.open()) {
            slice = other.allocatePageLocked(1 << 20).slice(4096, 4).order(ByteOrder.nativeOrder());
        }
        System.gc();
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, 1)) {
            gpu.upload(slice.putInt(0, 42), array);
            assertArrayEquals(new int[] {42}, array.toHost().get());
        }
    }
}
