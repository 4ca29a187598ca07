package dev.cortado.internal.runtime.memory;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.Resident;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.schedule.AccessQueue;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import java.lang.reflect.Array;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An array that may be on the device: the state behind a {@code GpuArray}, or a result.
 *
 * <p>Its values change only in a task that has access to write. Tasks that read may run together, and one of them may
 * move the values to the device.
 */
public final class DeviceArray implements Resident {
    /** An array and all its aliases share one. */
    public final AccessQueue queue;

    private final ReentrantLock moving = new ReentrantLock();
    private volatile Contents contents;
    private volatile @Nullable Write lastWrite;

    // Known from the start for a GpuArray, and for a result once its work has been issued.
    private volatile @Nullable Primitive elements;
    private volatile long length;

    /** Whether a {@code GpuArray} stands for it. */
    private volatile boolean isOwned;

    // Set under the queue's monitor, as calls are made.
    private volatile boolean isClosed;
    private volatile @Nullable Owner owner;
    private volatile @Nullable Integer ordinal;

    /** A result's heap array, from when the application is given it until earlier readers are done with the buffer. */
    private @Nullable Object fetched;

    /** Where the values are. */
    public sealed interface Contents {}

    /** Contents that take no memory. */
    public enum Absent implements Contents {
        ZEROS,
        /** A result that its work has not given, yet or ever. */
        NOT_GIVEN,
        CLOSED
    }

    /** On the heap, where nothing writes them. */
    public record Snapshot(Object array) implements Contents {}

    public record OnDevice(Allocation buffer) implements Contents {}

    /** A result that is the application's own object, packed if it is an array of arrays, or null. */
    public record OnHeap(@Nullable Object array) implements Contents {}

    /** It has turned out to be another array. */
    private record Alias(DeviceArray target) implements Contents {}

    /** A {@code GpuArray}'s, or a kept array's. Only kept off-heap memory is longer than a Java array. */
    public DeviceArray(Primitive elements, long length, @Nullable Object snapshot) {
        queue = new AccessQueue();
        contents = snapshot == null ? Absent.ZEROS : new Snapshot(snapshot);
        this.elements = elements;
        this.length = length;
        isOwned = true;
    }

    /** A result's. */
    DeviceArray(AccessQueue queue, Owner owner, int ordinal) {
        this.queue = queue;
        contents = Absent.NOT_GIVEN;
        this.owner = owner;
        this.ordinal = ordinal;
    }

    /** Returns the array of a new {@code GpuArray} that is to take this result over. */
    DeviceArray newHandle(Primitive type) {
        DeviceArray handle = new DeviceArray(queue, requireNonNull(owner), requireNonNull(ordinal));
        handle.elements = type;
        return handle;
    }

    /** Returns the array that this one is. Only a task with access can rely on the answer. */
    public DeviceArray resolve() {
        DeviceArray array = this;
        while (array.contents instanceof Alias alias) {
            array = alias.target;
        }
        return array;
    }

    @Override
    public Class<?> arrayType() {
        return elements().arrayType();
    }

    @Override
    public @Nullable Placement placement() {
        DeviceArray array = resolve();
        Contents now = array.contents;
        return now == Absent.NOT_GIVEN ? null : new Placement(array, array.length, now instanceof Snapshot);
    }

    public Primitive elements() {
        return requireNonNull(elements);
    }

    public int length() {
        return Math.toIntExact(length);
    }

    public long bytes() {
        return length * elements().bytes();
    }

    public Contents contents() {
        return contents;
    }

    public boolean isOwned() {
        return isOwned;
    }

    public @Nullable Owner owner() {
        return owner;
    }

    public boolean isOpen() {
        return !isClosed;
    }

    public void requireOpen() {
        if (isClosed) {
            throw closed();
        }
    }

    public static IllegalStateException closed() {
        return new IllegalStateException("the GpuArray is closed");
    }

    public void requireUsableOn(int device) {
        requireOpen();
        Integer home = ordinal;
        if (home != null && home != device) {
            throw new IllegalStateException("the GpuArray belongs to another device");
        }
    }

    /** Ties the array to a device. */
    public void usedOn(Owner user, int device) {
        if (owner != user || ordinal == null) {
            owner = user;
            ordinal = device;
        }
    }

    /** Work on the JVM ties the array to no device. */
    public void usedOnJvm(Owner user) {
        if (ordinal == null) {
            owner = user;
        }
    }

    void markClosed() {
        isClosed = true;
    }

    public @Nullable Write lastWrite() {
        return lastWrite;
    }

    /** Returns the failed or pending write that decides a read called at {@code time}, if there is one. */
    public @Nullable Write writeSeenAt(long time) {
        return Write.seenAt(lastWrite, time);
    }

    /** Returns work that has to end before {@link #writeSeenAt} is final, if there is any. */
    public @Nullable Completion unfinishedWriter(long time) {
        for (Write write; (write = writeSeenAt(time)) != null; ) {
            if (!write.work.poll()) {
                return write.work;
            }
            if (write == writeSeenAt(time)) {
                break;
            }
        }
        return null;
    }

    /** For a worker: waits until {@link #writeSeenAt} is final. */
    public void awaitWriters(long time) {
        for (Completion writer; (writer = unfinishedWriter(time)) != null; ) {
            writer.join();
        }
    }

    /** {@code write} is null if it has succeeded, or is sure to. */
    public void written(@Nullable Write write) {
        if (lastWrite != write) {
            lastWrite = write;
        }
    }

    /** Notes that work which was called at {@code time}, and would have written the array, did not run. */
    public void skipped(Failure failure, long time) {
        written(Write.skipped(failure, lastWrite, time));
    }

    /**
     * Puts the array on the device, with its values unless they are about to be overwritten. Waits.
     *
     * @param allocate gives the handle of a new buffer of so many bytes
     */
    public Allocation makeResident(Context context, LongUnaryOperator allocate, boolean withValues) {
        moving.lock();
        try {
            Contents before = contents;
            if (before instanceof OnDevice resident) {
                return resident.buffer;
            }
            Allocation fresh = allocate(context, allocate);
            try {
                if (withValues && before instanceof Snapshot snapshot) {
                    fresh.upload(snapshot.array);
                } else if (withValues) {
                    Native.bufferZero(context.handle, fresh.handle);
                }
                contents = new OnDevice(fresh);
            } catch (RuntimeException | Error e) {
                fresh.free();
                throw e;
            }
            return fresh;
        } finally {
            moving.unlock();
        }
    }

    private Allocation allocate(Context context, LongUnaryOperator allocate) {
        long handle = allocate.applyAsLong(bytes());
        try {
            return new Allocation(context, handle, bytes(), this, !isOwned);
        } catch (OutOfMemoryError e) {
            Native.bufferFree(handle);
            throw e;
        }
    }

    /** Returns zeros to copy the values into. A heap with no room for them is a failure, and not worth waiting for. */
    Object newHostArray() {
        try {
            return elements().newArray(length());
        } catch (OutOfMemoryError e) {
            throw Failures.from(e);
        }
    }

    /** Copies the values, whatever has become of the last write. Waits. */
    void copyTo(Object target) {
        Contents now = contents;
        if (now instanceof OnDevice resident) {
            resident.buffer.download(target);
        } else {
            Object values = now instanceof Snapshot snapshot ? snapshot.array : newHostArray();
            System.arraycopy(values, 0, target, 0, length());
        }
    }

    /** Replaces the contents, and frees any buffer. */
    public synchronized void replace(Contents replacement) {
        Contents old = contents;
        contents = replacement;
        if (old instanceof OnDevice resident) {
            resident.buffer.free();
        }
    }

    /** Gives a result its buffer. */
    void give(Context context, long buffer, Primitive type, int count, @Nullable Write write) {
        elements = type;
        length = count;
        lastWrite = write;
        contents = new OnDevice(new Allocation(context, buffer, bytes(), this, true));
    }

    void becomeAliasOf(DeviceArray target) {
        length = target.length;
        contents = new Alias(target);
    }

    /** Has {@code handle}, the array of a new {@code GpuArray}, stand for this result. */
    synchronized void giveTo(DeviceArray handle) {
        handle.becomeAliasOf(this);
        isOwned = true;
    }

    /** Gives the array of a new {@code GpuArray} values of its own. */
    void own(Object snapshot) {
        length = Array.getLength(snapshot);
        isOwned = true;
        contents = new Snapshot(snapshot);
    }

    /**
     * Frees a result of failed work. That needs no access, as the stages that have some fail whatever they find. A
     * {@code GpuArray} keeps its memory, to be overwritten.
     */
    synchronized void discard(Write failed) {
        if (!isOwned && (contents instanceof OnDevice || contents instanceof Snapshot)) {
            lastWrite = failed;
            replace(Absent.ZEROS);
        }
    }

    /** Returns the heap array that is to be this result, which is {@code candidate} unless another came first. */
    synchronized @Nullable Object fetched(@Nullable Object candidate) {
        fetched = fetched == null ? candidate : fetched;
        return fetched;
    }
}
