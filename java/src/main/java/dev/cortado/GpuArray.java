package dev.cortado;

import dev.cortado.internal.runtime.ArrayHandle;
import java.nio.Buffer;

/**
 * A primitive array that stays on the device from one submission to the next.
 *
 * <p>Any thread and any stream may use it. Uses take effect in the order in which they were called, so no sequence of
 * calls reads stale data. If work that was writing the array fails, reading it reports that failure until it is
 * overwritten. If work that would have written it does not run, reading it reports why, unless the application has been
 * given that failure already or cancelled the work. It belongs to the first device that uses it, and moves to the host
 * if its executor closes first.
 *
 * <p>This interface is not for applications to implement.
 *
 * @param <T> a primitive array type, such as {@code float[]}
 */
public interface GpuArray<T> extends AutoCloseable {
    /**
     * Returns an array with a snapshot of {@code host}, which is uploaded when work first uses it.
     *
     * @throws IllegalArgumentException if {@code host} is not a primitive array
     */
    static <T> GpuArray<T> wrap(T host) {
        return ArrayHandle.wrap(host);
    }

    /**
     * Returns an array of zeros, which takes no memory until work first uses it.
     *
     * @throws IllegalArgumentException if {@code type} is not a primitive array type, or {@code length} is negative
     */
    static <T> GpuArray<T> allocate(Class<T> type, int length) {
        return ArrayHandle.allocate(type, length);
    }

    /**
     * Inside submitted work, returns the device's copy, and moves nothing.
     *
     * @throws IllegalStateException anywhere else
     */
    T array();

    /**
     * Downloads the contents to a new array, after the work submitted so far that writes them. Inside submitted work,
     * {@code toHost().get()} means the same as {@link #array()}.
     *
     * @throws IllegalStateException if the array is closed
     */
    GpuFuture<T> toHost();

    /**
     * As {@link #toHost()}, but fills {@code into}, which belongs to the download until its future is done.
     *
     * @throws IllegalArgumentException if {@code into} has another length
     * @throws IllegalStateException if the array is closed
     */
    GpuFuture<T> toHost(T into);

    /**
     * As {@link #toHost(Object)}, for the {@code length} elements from {@code index} on, which go to {@code into} from
     * {@code intoIndex} on. The rest of {@code into} is not touched.
     *
     * @throws IndexOutOfBoundsException if either range is not within its array
     * @throws IllegalStateException if the array is closed
     */
    GpuFuture<T> toHost(int index, T into, int intoIndex, int length);

    /**
     * As {@link #toHost(Object)}, but fills what remains of a buffer with the elements from {@code index} on. The
     * buffer is one that {@link #write(int, Buffer)} would take, and its position does not move. If it views an arena,
     * that cannot be closed until the future is done.
     *
     * @throws IllegalArgumentException if the buffer has elements of another type, or bytes left over
     * @throws IndexOutOfBoundsException if this array has too few elements from {@code index} on
     * @throws java.nio.ReadOnlyBufferException if the buffer is read-only
     * @throws IllegalStateException if the array or the buffer's arena is closed
     */
    <B extends Buffer> GpuFuture<B> toHost(int index, B into);

    /**
     * Replaces the contents for all later work. {@code from} is free once it returns. It waits only while too much work
     * is queued.
     *
     * @throws GpuException if that wait times out or is interrupted
     * @throws IllegalArgumentException if {@code from} has another length
     * @throws IllegalStateException if the array is closed
     */
    void write(T from);

    /**
     * As {@link #write(Object)}, for the {@code length} elements from {@code index} on, which come from {@code from} at
     * {@code fromIndex}. Unless they are the whole array, a failure that reading it would report is still reported.
     *
     * @throws GpuException if the wait for room times out or is interrupted
     * @throws IndexOutOfBoundsException if either range is not within its array
     * @throws IllegalStateException if the array is closed
     */
    void write(int index, T from, int fromIndex, int length);

    /**
     * As {@link #write(int, Object, int, int)}, with what remains of a heap, direct or mapped buffer. That has this
     * array's type of elements, or is a {@code ByteBuffer}, which is read in its own byte order. Its position does not
     * move.
     *
     * @throws GpuException if the wait for room times out or is interrupted, or a mapped file has been truncated
     * @throws IllegalArgumentException if the buffer has elements of another type, or bytes left over
     * @throws IndexOutOfBoundsException if this array has too few elements from {@code index} on
     * @throws IllegalStateException if the array or the buffer's arena is closed
     */
    void write(int index, Buffer from);

    /**
     * Returns the number of elements. For an array from {@link GpuFuture#toGpuArray()}, it waits until that is known.
     *
     * @throws GpuException if the work that was to give the array failed before its length was known
     * @throws IllegalStateException if the array is closed
     */
    int length();

    /** Returns whether the array has memory on a device now. */
    boolean isResident();

    /** Frees the array once the work already submitted is done with it. It does not wait, and may be called twice. */
    @Override
    void close();
}
