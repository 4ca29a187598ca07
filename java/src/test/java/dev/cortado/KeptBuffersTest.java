package dev.cortado;

import static dev.cortado.Kernels.mix;
import static dev.cortado.Kernels.ramp;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** NIO buffers under {@code keep}. */
class KeptBuffersTest extends KeepFixture {
    private final ByteBuffer bytes = ByteBuffer.allocateDirect(4 * N).order(ByteOrder.nativeOrder());
    private final IntBuffer ints = bytes.asIntBuffer().put(0, ramp(N, 1));
    private final int[] expected = ramp(N, 1);

    record Layer(IntBuffer weights, int[] bias) {}

    private static int mixAll(IntBuffer values, int amount) {
        int sum = 0;
        for (int i = 0; i < values.limit(); i++) {
            values.put(i, values.get(i) * 31 + amount);
            sum += values.get(i);
        }
        return sum;
    }

    private static int sum(IntBuffer values) {
        int sum = 0;
        for (int i = 0; i < values.limit(); i++) sum += values.get(i);
        return sum;
    }

    private static int[] contents(IntBuffer values) {
        int[] all = new int[values.limit()];
        values.get(0, all);
        return all;
    }

    private void mixExpected(int from, int length, int amount) {
        System.arraycopy(mix(Arrays.copyOfRange(expected, from, from + length), amount), 0, expected, from, length);
    }

    @Test
    void everyViewAndSliceUsesTheOneCopy() {
        IntBuffer whole = ints;
        IntBuffer slice = ints.slice(3, 500);
        IntBuffer readOnly = ints.asReadOnlyBuffer();
        try (GpuResidency kept = gpu.keep(bytes, slice)) {
            assertEquals(4 * N, kept.bytes());
            movesNothing(() -> {
                gpu.launch(() -> mixAll(whole, 1));
                gpu.launch(() -> mixAll(slice, 2));
                mixExpected(0, N, 1);
                mixExpected(3, 500, 2);
                assertEquals(Kernels.sum(expected), gpu.submit(() -> sum(readOnly)).get());
            });
            assertEquals(2000, bytesDown(() -> kept.toHost(slice).get()));
            assertEquals(expected[3], ints.get(3));
            ints.put(700, 5);
            expected[700] = 5;
            String message = assertThrows(IllegalStateException.class, kept::toHost).getMessage();
            assertTrue(message.contains("the off-heap memory at root 1"), message);
            kept.write(ints.slice(700, 1));
        }
        assertArrayEquals(expected, contents(ints));
    }

    @Test
    void aHeapBufferIsItsArray() {
        int[] array = ramp(N, 1);
        IntBuffer wrapped = IntBuffer.wrap(array);
        IntBuffer view = ByteBuffer.allocate(4 * N).asIntBuffer().put(0, array);
        try (GpuResidency kept = gpu.keep(wrapped, view)) {
            assertEquals(8 * N, kept.bytes());
            GpuSupplier<Integer> work = () -> mixAll(wrapped, 1) + mixAll(view, 1) + Kernels.sum(mix(array, 2));
            movesNothing(() -> gpu.submit(work).get());
        }
        assertArrayEquals(mix(expected, 1), contents(view));
        assertArrayEquals(mix(expected, 2), array);
    }

    @Test
    void memoryThatIsKeptInPartOrReadOnlyHasTheCurrentValues() {
        IntBuffer whole = ints;
        IntBuffer front = ints.slice(0, 100);
        IntBuffer back = ints.slice(900, 100);
        try (GpuResidency kept = gpu.keep(front, back.asReadOnlyBuffer())) {
            gpu.launch(() -> mixAll(front, 1));
            gpu.launch(() -> mixAll(whole, 2));
            gpu.launch(() -> mixAll(back, 3));
            mixExpected(0, 100, 1);
            mixExpected(0, N, 2);
            mixExpected(900, 100, 3);
            int total = Kernels.sum(Arrays.copyOf(expected, 100)) + Kernels.sum(Arrays.copyOfRange(expected, 900, N));
            movesNothing(() -> assertEquals(total, gpu.submit(() -> sum(front) + sum(back)).get()));
            assertEquals(800, kept.bytes());
        }
        assertArrayEquals(expected, contents(ints));
    }

    @Test
    void aModelWhoseLayersHaveBuffersMovesNothing() {
        Layer[] layers = new Layer[80];
        Arrays.setAll(layers, at -> new Layer(ints.slice(12 * at, 12), ramp(12, at)));
        GpuSupplier<Integer> work = () -> {
            int total = 0;
            for (Layer layer : layers) total = total * 3 + sum(layer.weights()) + Kernels.sum(layer.bias());
            return total;
        };
        try (GpuResidency kept = gpu.keep(layers)) {
            assertEquals(80 * 96, kept.bytes());
            long before = gpu.stats().bytesToDevice();
            assertEquals(work.get(), gpu.submit(work).get());
            assertEquals(before, gpu.stats().bytesToDevice());
            assertTrue(gpu.stats().kernelLaunches() > 0);
        }
    }

    @Test
    void aMappedFileIsWrittenBackAndATruncatedOneIsAnException(@TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("data"), new byte[4 * N]);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            IntBuffer mapped = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4 * N).asIntBuffer();
            try (GpuResidency kept = gpu.keep(mapped)) {
                movesNothing(() -> gpu.launch(() -> mixAll(mapped, 7)).get());
                assertEquals(4 * N, kept.bytes());
            }
            assertEquals(7 * N, sum(ByteBuffer.wrap(Files.readAllBytes(file)).asIntBuffer()));
            GpuResidency kept = gpu.keep(mapped);
            gpu.launch(() -> mixAll(mapped, 1));
            channel.truncate(0);
            assertTrue(assertThrows(GpuException.class, kept::close).getMessage().contains("truncated"));
            assertTrue(assertThrows(GpuException.class, () -> gpu.keep(mapped)).getMessage().contains("truncated"));
        }
    }

    @Test
    void aResultThatIsOrHoldsAKeptBufferIsUpToDate() {
        IntBuffer values = ints;
        Layer layer = new Layer(IntBuffer.wrap(ramp(N, 1)), ramp(N, 2));
        mix(expected, 5);
        try (GpuResidency kept = gpu.keep(values, layer)) {
            assertArrayEquals(expected, contents(gpu.submit(() -> mixAll(values, 5) == 0 ? null : values).get()));
            gpu.launch(() -> mixAll(layer.weights, 5));
            assertArrayEquals(expected, contents(gpu.submit(() -> layer).toCompletableFuture().join().weights));
        }
    }

    @Test
    void manySlicesAreEachFound() {
        IntBuffer[] slices = new IntBuffer[N / 20];
        Arrays.setAll(slices, at -> ints.slice(20 * at, at % 2 == 0 ? 20 : 17));
        try (GpuResidency kept = gpu.keep(slices[1], slices[30]); GpuResidency rest = gpu.keep((Object) slices)) {
            for (IntBuffer slice : slices) {
                int before = sum(slice);
                movesNothing(() -> assertEquals(before, gpu.submit(() -> sum(slice)).get()));
            }
        }
    }
}
