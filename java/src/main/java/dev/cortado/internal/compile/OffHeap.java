package dev.cortado.internal.compile;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A span of native memory, which the runtime treats as a heap array of bytes that may be longer than 2^31. Like an
 * array, it is equal only to itself. It keeps its owners reachable, and its arenas are open whenever it is copied.
 */
public final class OffHeap {
    // The native library reads these three.
    private final long address;
    private final long bytes;
    private final boolean isReadOnly;

    /** The buffers and segments that it was made from. */
    private final List<Object> owners;

    private final List<ArenaLock> arenas;

    private OffHeap(long address, long bytes, boolean isReadOnly, List<Object> owners, List<ArenaLock> arenas) {
        this.address = address;
        this.bytes = bytes;
        this.isReadOnly = isReadOnly;
        this.owners = owners;
        this.arenas = arenas;
    }

    /**
     * Returns all of a direct buffer, whatever its position and limit. If it views an arena that is closed, or confined
     * to another thread, this throws what the buffer's accessors would.
     */
    public static OffHeap of(Buffer direct) {
        if (!direct.isDirect()) {
            throw new IllegalArgumentException("the buffer is not direct");
        }
        long bytes = (long) direct.capacity() * elementsOf(direct).bytes();
        return new OffHeap(addressOf(direct), bytes, direct.isReadOnly(), List.of(direct), ArenaLock.of(direct));
    }

    /** As {@link #of(Buffer)}, for a native {@code MemorySegment}. */
    public static OffHeap ofSegment(Object segment) {
        if (!Segments.isNative(segment)) {
            throw new IllegalArgumentException("the segment is not native");
        }
        long address = Segments.address(segment);
        // A pointer of unknown size is often given the greatest one, whose end would overflow.
        long bytes = Math.min(Segments.byteSize(segment), Long.MAX_VALUE - Math.max(address, 0));
        return new OffHeap(
                address, bytes, Segments.isReadOnly(segment), List.of(segment), ArenaLock.ofSegment(segment));
    }

    /** Returns whether an object is a direct buffer or a native segment. */
    public static boolean isNativeMemory(Object object) {
        return object instanceof Buffer buffer
                ? buffer.isDirect()
                : Segments.isSegment(object) && Segments.isNative(object);
    }

    /** Returns the type of the elements of any buffer. */
    public static Primitive elementsOf(Buffer buffer) {
        if (buffer instanceof ByteBuffer) {
            return Primitive.BYTE;
        } else if (buffer instanceof CharBuffer) {
            return Primitive.CHAR;
        } else if (buffer instanceof ShortBuffer) {
            return Primitive.SHORT;
        } else if (buffer instanceof LongBuffer) {
            return Primitive.LONG;
        } else if (buffer instanceof DoubleBuffer) {
            return Primitive.DOUBLE;
        }
        return buffer instanceof IntBuffer ? Primitive.INT : Primitive.FLOAT;
    }

    public long address() {
        return address;
    }

    public long bytes() {
        return bytes;
    }

    /** Returns the address after the last byte. */
    public long end() {
        return address + bytes;
    }

    /** Returns whether every owner is read-only. The runtime refuses to store to such a span. */
    public boolean isReadOnly() {
        return isReadOnly;
    }

    /** Returns whether it is in an arena that the application can close. */
    public boolean isCloseable() {
        return arenas.stream().anyMatch(ArenaLock::isCloseable);
    }

    /** Returns whether the two have a byte in common. */
    public boolean overlaps(OffHeap other) {
        return Math.max(address, other.address) < Math.min(end(), other.end());
    }

    public boolean contains(OffHeap other) {
        return address <= other.address && other.end() <= end();
    }

    /** Returns a new span that covers both. They must overlap, or one must contain the other. */
    public OffHeap join(OffHeap other) {
        if (!overlaps(other) && !contains(other) && !other.contains(this)) {
            throw new IllegalArgumentException(this + " and " + other + " do not overlap");
        }
        long start = Math.min(address, other.address);
        // An empty span says nothing of whether the pages can be written.
        boolean areReadOnly = (isReadOnly || bytes == 0) && (other.isReadOnly || other.bytes == 0);
        long size = Math.max(end(), other.end()) - start;
        return new OffHeap(start, size, areReadOnly, both(owners, other.owners), both(arenas, other.arenas));
    }

    /** Returns a part of this span, with the same owners. */
    public OffHeap slice(long offset, long size) {
        Objects.checkFromIndexSize(offset, size, bytes);
        return new OffHeap(address + offset, size, isReadOnly, owners, arenas);
    }

    /**
     * Keeps the arenas from closing until {@link #release}, and lets any thread copy the span meanwhile. Calls nest.
     * The outermost throws the JDK's exception for an arena that is closed, or confined to another thread.
     */
    public void acquire() {
        ArenaLock.acquire(arenas);
    }

    /** Acquires all the spans or none, and returns what releases them. */
    public static Runnable acquireAll(List<OffHeap> spans) {
        List<ArenaLock> all = spans.stream().flatMap(span -> span.arenas.stream()).toList();
        Runnable release = () -> ArenaLock.release(all, all.size());
        ArenaLock.acquire(all);
        return release;
    }

    /** Undoes one {@link #acquire}, on any thread. It allocates nothing. */
    public void release() {
        ArenaLock.release(arenas, arenas.size());
    }

    @Override
    public String toString() {
        return "the " + bytes + " bytes of off-heap memory at 0x" + Long.toHexString(address);
    }

    @SuppressWarnings("UnusedMethod") // The native library calls it before each copy.
    private void acquireForCopy() {
        try {
            acquire();
        } catch (RuntimeException e) {
            throw Failures.thrownBy("using " + this, e);
        }
    }

    @SuppressWarnings("UnusedMethod") // The native library calls it after a copy that met a bus error.
    private void throwBusError() {
        String problem = "a fault occurred in " + this + ", as it does when a mapped file has been truncated";
        throw Failures.of(Kind.KERNEL_THREW, problem, null, null, new InternalError(problem));
    }

    private static <T> List<T> both(List<T> first, List<T> second) {
        List<T> all = new ArrayList<>(first);
        all.addAll(second);
        return all;
    }

    private static native long addressOf(Buffer direct);
}
