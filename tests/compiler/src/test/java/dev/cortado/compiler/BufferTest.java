package dev.cortado.compiler;

import static dev.cortado.GpuException.Reason.UNSUPPORTED;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuResidency;
import dev.cortado.GpuRunnable;
import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.ShortBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** NIO buffers and the byte views of {@code VarHandle}. */
class BufferTest extends DeviceTest {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle FLOATS = MethodHandles.byteArrayViewVarHandle(float[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private final byte[] bytes = in.bytes(8 * N);
    private final long[] numbers = in.longs(N);

    @Test
    void aLoopOverRecordsMayTestWhatRemains() {
        ByteBuffer records = ByteBuffer.wrap(in.bytes(12 * N + 5));
        same(() -> {
            long total = 0;
            while (records.remaining() >= 12) total += records.getInt() ^ records.getLong();
            return total;
        });
    }

    @Test
    void viewsOfBytes() {
        same(() -> longs(N, i -> (long) LONGS.get(bytes, 7 * i)));
        sameEffect(() -> IntStream.range(0, N).forEach(i -> FLOATS.set(bytes, 4 * i, 0.3f * i)));
        sameFault(ArrayIndexOutOfBoundsException.class, () -> longs(N, i -> (long) LONGS.get(bytes, 8 * i + 1)));
    }

    @Test
    void aBufferInEachIteration() {
        same(() -> longs(N, i -> {
            ByteBuffer buffer = ByteBuffer.allocate(24).putLong(numbers[i]).putChar((char) i).putDouble(i / 3.0);
            buffer.order(ByteOrder.LITTLE_ENDIAN).putInt(i).put((byte) i).flip();
            return buffer.getShort() + buffer.getLong() + buffer.getInt(17) + buffer.remaining() + buffer.get();
        }));
        sameFault(BufferUnderflowException.class, () -> ints(N, i -> ByteBuffer.allocate(8).putLong(i).getInt()));
    }

    @Test
    void aBufferThatIsFilledInOrder() {
        sameInLaunches(1, () -> {
            ByteBuffer buffer = ByteBuffer.allocate(8 * N);
            for (long number : numbers) buffer.putLong(number);
            return buffer.array();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void capturedBuffersAreRead(boolean isDirect) {
        ByteBuffer whole = isDirect ? ByteBuffer.allocateDirect(8 * N).put(bytes) : ByteBuffer.wrap(bytes);
        ByteBuffer buffer = whole.position(3).slice();
        IntBuffer view = buffer.asIntBuffer();
        same(() -> longs(N, i -> buffer.getLong(5 * i) + buffer.get(i) + view.get(i)));
        same(() -> {
            short[] shorts = new short[N];
            buffer.asShortBuffer().get(shorts);
            return shorts;
        });
        // HotSpot's message for this differs between its interpreter and its compilers.
        GpuException fault = assertThrows(GpuException.class, () -> gpu.submit(() -> ints(3 * N, view::get)).get());
        assertEquals(IndexOutOfBoundsException.class, fault.getCause().getClass());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyViewIsReadAndWritten(boolean isDirect) {
        for (ByteOrder order : List.of(ByteOrder.LITTLE_ENDIAN, ByteOrder.BIG_ENDIAN)) {
            CharBuffer chars = filled(isDirect).order(order).asCharBuffer();
            ShortBuffer shorts = filled(isDirect).order(order).asShortBuffer();
            IntBuffer ints = filled(isDirect).order(order).asIntBuffer();
            LongBuffer longs = filled(isDirect).order(order).asLongBuffer();
            FloatBuffer floats = filled(isDirect).order(order).asFloatBuffer();
            DoubleBuffer doubles = filled(isDirect).order(order).asDoubleBuffer();
            sameEffect(() -> {
                for (int i = 0; i < N; i++) {
                    longs.put(i, longs.get(i) + chars.get(i) + shorts.get(i) + ints.get(i));
                    floats.put(i, ints.get(i) / 3f);
                    doubles.put(i, shorts.get(i) * 0.1);
                    chars.put(i, (char) i);
                    shorts.put(i, (short) -i);
                    ints.put(i, i * i);
                }
            });
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void alignedAccessesAreWholeElements(boolean isDirect) {
        ByteBuffer x = floats(isDirect);
        ByteBuffer y = floats(isDirect);
        GpuSupplier<?> saxpy = () -> {
            for (int i = 0; i < N; i++) y.putFloat(4 * i, 2 * x.getFloat(4 * i) + y.getFloat(4 * i));
            return null;
        };
        Schedules.force("vector");
        sameInLaunches(1, saxpy);
        String ptx = gpu.explain(saxpy).ptx();
        assertTrue(ptx.contains("st.global.v4.f32") && !ptx.contains(".s8"), ptx);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void offsetsAndStridesOfAnyAlignment(boolean isDirect) {
        ByteBuffer from = filled(isDirect);
        ByteBuffer to = filled(isDirect).order(ByteOrder.LITTLE_ENDIAN);
        for (int[] shape : new int[][] {{0, 4}, {8, 12}, {2, 4}, {4, 7}}) {
            int base = shape[0];
            int stride = shape[1];
            sameEffect(() -> {
                for (int i = 0; i < N / 2; i++) to.putInt(base + i * stride, from.getInt(base + 4 * i) + 1);
            });
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void relativeAccessesMoveThePosition(boolean isDirect) {
        ByteBuffer from = filled(isDirect).position(4).limit(4 * N);
        ByteBuffer to = filled(isDirect).position(1);
        sameEffect(() -> {
            while (from.hasRemaining()) to.putLong(from.getInt() * 3L);
            to.flip();
        });
        FloatBuffer floats = floats(isDirect).asFloatBuffer();
        same(() -> {
            float sum = 0;
            while (floats.hasRemaining()) sum += floats.get();
            return sum;
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void recordsOfMixedFields(boolean isDirect) {
        ByteBuffer records = filled(isDirect).order(ByteOrder.LITTLE_ENDIAN);
        sameEffect(() -> {
            for (int at = 0; at + 16 <= records.limit(); at += 16) {
                records.putDouble(at + 8, records.getInt(at) * 0.5 + records.getShort(at + 4));
                records.put(at + 6, (byte) at);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void bulkTransfers(boolean isDirect) {
        ByteBuffer from = filled(isDirect);
        ByteBuffer to = filled(isDirect);
        sameEffect(() -> to.put(3, from, 10, 4 * N));
        sameEffect(() -> to.asLongBuffer().put(numbers));
        sameEffect(() -> to.asIntBuffer().put(from.duplicate().order(ByteOrder.LITTLE_ENDIAN).asIntBuffer()));
        sameEffect(() -> to.position(5).compact());
        sameEffect(() -> from.get(7, bytes, 0, N));
        same(() -> to.clear().mismatch(from) + (to.equals(to.duplicate()) ? 1 : 0));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void overlappingViewsOfOneMemory(boolean isDirect) {
        ByteBuffer whole = filled(isDirect).order(ByteOrder.LITTLE_ENDIAN);
        IntBuffer ints = whole.asIntBuffer();
        ShortBuffer shorts = whole.asShortBuffer();
        for (int shift : new int[] {N, 0, 1}) {
            IntBuffer later = ints.slice(shift, N);
            sameOrRefused(() -> ints(N, i -> later.put(i, ints.get(i) + 1).limit()));
        }
        same(() -> {
            for (int i = 0; i < N; i++) ints.put(i, shorts.get(2 * i) * shorts.get(2 * i + 1));
            int sum = shorts.get(1);
            ints.put(0, -1);
            for (int i = 0; i < N; i++) sum += shorts.get(i);
            return sum + shorts.get(1);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void slicesMadeInTheWork(boolean isDirect) {
        ByteBuffer whole = floats(isDirect);
        same(() -> {
            float[] sums = new float[30];
            for (int row = 0; row < sums.length; row++) {
                FloatBuffer floats = whole.slice(row * 128, 128).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
                for (int j = 0; j < floats.limit(); j++) sums[row] += floats.get(j);
            }
            return sums;
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void handlesForBuffers(boolean isDirect) {
        ByteBuffer buffer = filled(isDirect);
        sameEffect(() -> IntStream.range(0, N)
                .forEach(i -> INTS.set(buffer, 4 * i, (int) INTS.get(buffer, 4 * i) / 3)));
        sameFault(IndexOutOfBoundsException.class, () -> ints(N, i -> (int) INTS.get(buffer, 9 * i)));
    }

    @Test
    void bigEndianHistogramsAndRunningTotalsAreParallel() {
        ByteBuffer keys = filled(true);
        ByteBuffer counts = filled(true);
        FloatBuffer weights = ByteBuffer.allocateDirect(4 * N).asFloatBuffer();
        LongBuffer totals = filled(false).asLongBuffer();
        sameEffect(() -> {
            for (int i = 0; i < N; i++) {
                counts.putInt(4 * (keys.get(i) & 63), counts.getInt(4 * (keys.get(i) & 63)) + 1);
            }
        });
        sameEffect(() -> {
            for (int i = 0; i < N; i++) weights.put(keys.get(i) & 255, weights.get(keys.get(i) & 255) + 0.1f * i);
        });
        sameEffect(() -> {
            for (int i = 5; i < N; i++) totals.put(i, totals.get(i - 1) + totals.get(i));
        });
        sameEffect(() -> {
            for (int i = 0; i < N; i++) totals.put(3, totals.get(3) + keys.get(i));
        });
    }

    @Test
    void neighbouringSlicesOfAKeptBufferAreIndependent() {
        ByteBuffer whole = ByteBuffer.allocateDirect(4 * N + 256);
        IntBuffer keys = whole.slice(0, 4 * N).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
        IntBuffer counts = whole.slice(4 * N, 256).asIntBuffer();
        int[] data = in.ints(N);
        GpuRunnable count = () -> {
            for (int i = 0; i < N; i++) {
                int key = Math.abs(data[i] % 64);
                keys.put(i, key);
                counts.put(key, counts.get(key) + 1);
            }
        };
        count.run();
        ByteBuffer expected = ByteBuffer.allocate(whole.capacity()).put(0, whole, 0, whole.capacity());
        whole.put(0, new byte[whole.capacity()]);
        GpuResidency kept = gpu.keep(whole);
        gpu.launch(count).get();
        kept.close();
        assertEquals(expected, whole);
    }

    @Test
    void layersOfBuffers() {
        Layer[] layers = new Layer[5];
        Arrays.setAll(layers, at -> new Layer(floats(true).asFloatBuffer(), floats(true).asFloatBuffer()));
        float[] x = in.floats(N);
        sameEffect(() -> {
            for (Layer layer : layers) {
                for (int i = 0; i < N; i++) layer.cache.put(i, x[i] * layer.weights.get(i));
                for (int i = 0; i < N; i++) x[i] += layer.cache.get(N - 1 - i);
            }
        });
    }

    @Test
    void aMappedFile(@TempDir Path directory) throws IOException {
        Path path = Files.write(directory.resolve("numbers"), bytes);
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            LongBuffer read = file.map(FileChannel.MapMode.READ_ONLY, 0, bytes.length).asLongBuffer();
            same(() -> longs(N, read::get));
            sameFault(ReadOnlyBufferException.class, () -> longs(N, i -> read.put(i, i).get(0)));
            ByteBuffer written = file.map(FileChannel.MapMode.READ_WRITE, 8, N);
            gpu.launch(() -> IntStream.range(0, N).forEach(i -> written.put(i, (byte) i))).get();
        }
        IntStream.range(0, N).forEach(i -> bytes[8 + i] = (byte) i);
        assertArrayEquals(bytes, Files.readAllBytes(path));
    }

    @Test
    void workThatThrowsWritesNothing() {
        ByteBuffer direct = filled(true);
        sameFault(BufferOverflowException.class, () -> ints(N + 1, i -> direct.putLong(i).position()));
    }

    @Test
    void anOffsetThatOverflowsIsNotMisread() {
        ByteBuffer direct = filled(true);
        int far = 1 << 30;
        sameOrRefused(() -> ints(N, i -> direct.getInt(4 * (i + far))));
    }

    @Test
    void aViewOfADirectBufferIsNotReturned() {
        ByteBuffer direct = filled(true);
        refused(UNSUPPORTED, () -> direct.asLongBuffer().put(numbers));
    }

    private record Layer(FloatBuffer weights, FloatBuffer cache) {}

    private ByteBuffer filled(boolean isDirect) {
        return (isDirect ? ByteBuffer.allocateDirect(8 * N) : ByteBuffer.allocate(8 * N)).put(0, in.bytes(8 * N));
    }

    private ByteBuffer floats(boolean isDirect) {
        ByteBuffer buffer = filled(isDirect).order(ByteOrder.LITTLE_ENDIAN);
        buffer.asFloatBuffer().put(in.floats(2 * N));
        return buffer;
    }
}
