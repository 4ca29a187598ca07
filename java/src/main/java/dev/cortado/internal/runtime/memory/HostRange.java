package dev.cortado.internal.runtime.memory;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.NativeLibrary;
import dev.cortado.internal.compile.OffHeap;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.runtime.jni.Native;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Some of the application's elements, in an array or a buffer, as the host's end of a copy. Off-heap memory is touched
 * only by the native library where there is one, since the JVM reports a truncated file at some later time.
 */
public final class HostRange {
    /** Elements that have to be converted pass through the heap this much at a time. */
    private static final int CHUNK_BYTES = 4 << 20;

    final int length;

    private final Primitive elements;

    /** An array of the elements, a {@code byte[]} or an {@link OffHeap}; or null, if only the buffer has them. */
    private final @Nullable Object memory;

    /** In bytes. */
    private final long start;

    private final ByteOrder order;
    private final @Nullable Buffer buffer;

    private HostRange(Primitive elements, int length, @Nullable Object memory, long start, ByteOrder order,
            @Nullable Buffer buffer) {
        this.elements = elements;
        this.length = length;
        this.memory = memory;
        this.start = start;
        this.order = order;
        this.buffer = buffer;
    }

    public static HostRange of(Object array, int index, int length) {
        Primitive elements = Primitive.ofArray(array.getClass());
        return new HostRange(elements, length, array, (long) index * elements.bytes(), ByteOrder.nativeOrder(), null);
    }

    /** Returns what remains of a buffer of such elements, or of bytes that make a whole number of them. */
    public static HostRange of(Buffer buffer, Primitive elements) {
        Buffer rest = buffer.slice();
        ByteOrder order = Buffers.orderOf(buffer);
        int width = OffHeap.elementsOf(buffer).bytes();
        int length = (int) ((long) rest.remaining() * width / elements.bytes());
        if (rest.hasArray() && Buffers.isPlain(elements, order)) {
            return new HostRange(elements, length, rest.array(), (long) rest.arrayOffset() * width, order, null);
        }
        OffHeap span = spanOf(rest);
        Buffer view = span == null ? Buffers.view(rest, elements, order) : null;
        return new HostRange(elements, length, span, 0, order, view);
    }

    public int length() {
        return length;
    }

    long bytes() {
        return (long) length * elements.bytes();
    }

    /** Returns the off-heap memory whose arena a worker's copy needs held open, if there is any. */
    @Nullable OffHeap span() {
        return memory instanceof OffHeap span ? span : null;
    }

    /** Returns a new array of the elements. */
    Object snapshot() {
        Object array = elements.newArray(length);
        copyTo(array, 0);
        return array;
    }

    /** Here and below, {@code index} is where the range lies in the array or the device's buffer. */
    public void copyTo(Object array, int index) {
        copy(0, array, index, length, true);
    }

    public void copyFrom(Object array, int index) {
        copy(0, array, index, length, false);
    }

    void clear() {
        inChunks((from, chunk, count) -> copy(from, chunk, 0, count, false));
    }

    /** Waits. */
    void upload(Allocation to, int index) {
        if (memory != null && Buffers.isPlain(elements, order)) {
            to.upload(bytes(index), memory, start, bytes());
            return;
        }
        inChunks((from, chunk, count) -> {
            copy(from, chunk, 0, count, true);
            to.upload(bytes(index + from), chunk, 0, bytes(count));
        });
    }

    /** Waits. */
    void download(Allocation from, int index) {
        if (memory != null && Buffers.isPlain(elements, order)) {
            from.download(bytes(index), memory, start, bytes());
            return;
        }
        inChunks((at, chunk, count) -> {
            from.download(bytes(index + at), chunk, 0, bytes(count));
            copy(at, chunk, 0, count, false);
        });
    }

    /** Returns false if the download cannot be done quickly. */
    boolean tryDownload(Allocation from, int index) {
        return memory != null
                && Buffers.isPlain(elements, order)
                && from.tryDownload(bytes(index), memory, start, bytes());
    }

    private long bytes(int count) {
        return (long) count * elements.bytes();
    }

    private void copy(int from, Object array, int index, int count, boolean toArray) {
        if (buffer != null) {
            Buffers.copy(buffer, from, array, index, count, toArray);
        } else if (requireNonNull(memory).getClass() == array.getClass()) {
            int own = (int) (start / elements.bytes()) + from;
            System.arraycopy(toArray ? memory : array, toArray ? own : index, toArray ? array : memory,
                    toArray ? index : own, count);
        } else if (memory instanceof byte[] bytes) {
            Buffer view = Buffers.view(ByteBuffer.wrap(bytes, (int) start, (int) bytes()).slice(), elements, order);
            Buffers.copy(view, from, array, index, count, toArray);
        } else if (Buffers.isPlain(elements, order)) {
            copyBytes(from, array, bytes(index), count, toArray);
        } else {
            convert(from, array, index, count, toArray);
        }
    }

    private void copyBytes(int from, Object array, long offset, int count, boolean toArray) {
        if (toArray) {
            Native.copyOnHost(requireNonNull(memory), bytes(from), array, offset, bytes(count));
        } else {
            Native.copyOnHost(array, offset, requireNonNull(memory), bytes(from), bytes(count));
        }
    }

    private void convert(int from, Object array, int index, int count, boolean toArray) {
        int most = Math.min(count, CHUNK_BYTES / elements.bytes());
        byte[] raw = new byte[most * elements.bytes()];
        Buffer view = Buffers.view(ByteBuffer.wrap(raw), elements, order);
        for (int done = 0, some; done < count; done += some) {
            some = Math.min(most, count - done);
            if (toArray) {
                copyBytes(from + done, raw, 0, some, true);
            }
            Buffers.copy(view, 0, array, index + done, some, toArray);
            if (!toArray) {
                copyBytes(from + done, raw, 0, some, false);
            }
        }
    }

    private interface Step {
        void run(int from, Object chunk, int count);
    }

    /** The chunk has zeros at first. */
    private void inChunks(Step step) {
        int most = Math.min(length, CHUNK_BYTES / elements.bytes());
        Object chunk = elements.newArray(most);
        for (int done = 0, some; done < length; done += some) {
            some = Math.min(most, length - done);
            step.run(done, chunk, some);
        }
    }

    private static @Nullable OffHeap spanOf(Buffer buffer) {
        try {
            return buffer.isDirect() && NativeLibrary.problem() == null ? OffHeap.of(buffer) : null;
        } catch (Refusal cannotBeHeldOpen) {
            return null;
        }
    }
}
