package dev.cortado.compiler;

import static dev.cortado.GpuException.Reason.UNSUPPORTED;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException;
import dev.cortado.testing.DeviceTest;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** NIO buffers and the byte views of {@code VarHandle}. */
class BufferTest extends DeviceTest {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle FLOATS = MethodHandles.byteArrayViewVarHandle(float[].class, ByteOrder.BIG_ENDIAN);

    private final byte[] bytes = in.bytes(8 * N);
    private final long[] numbers = in.longs(N);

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

    @Test
    void aDirectBufferIsNotWritten() {
        FloatBuffer direct = ByteBuffer.allocateDirect(4 * N).asFloatBuffer();
        refused(UNSUPPORTED, () -> ints(N, i -> direct.put(i, 1).capacity()));
        assertEquals(0, direct.get(0));
    }
}
