package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuException.Reason;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.Resident;
import java.lang.reflect.Array;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * An array that may be on the device: the state behind a {@code GpuArray}, or a result.
 *
 * <p>Its contents are in its allocation if it has one, else in its host array, and otherwise are zeros. They change
 * only in a task that has its turn to write; tasks that read may run together, and lock to move them.
 */
final class DeviceArray implements Resident {
    final Turns turns;

    /** Opens once a result's length is known. */
    final Completion shaped = new Completion();

    private final ReentrantLock moving = new ReentrantLock();
    private volatile @Nullable Primitive elements;
    private volatile int length;
    private volatile @Nullable Allocation allocation;

    /** A private snapshot if the array is owned, and otherwise the very array that the application gets. */
    private volatile @Nullable Object host;

    private volatile @Nullable Doubt doubt;

    /** The stream that last used the array, which ties it to a device. */
    private volatile @Nullable DeviceStream stream;

    /** Where work on the JVM last used the array, which ties it to no device. */
    private volatile @Nullable Route lender;

    /** Whether a {@code GpuArray} stands for it. */
    private volatile boolean owned;

    private volatile boolean closed;

    /** Whether a result is on its way to the application. Guarded by the order lock. */
    private boolean leaving;

    /** An owned array. */
    DeviceArray(Primitive elements, int length, @Nullable Object snapshot) {
        this.turns = new Turns();
        this.elements = elements;
        this.length = length;
        this.host = snapshot;
        this.owned = true;
        shaped.end(null);
    }

    /** A result that {@code producer} has yet to give. */
    DeviceArray(Turns turns, Completion producer, DeviceStream stream) {
        this.turns = turns;
        this.doubt = Doubt.of(producer);
        this.stream = stream;
    }

    @Override
    public Class<?> arrayType() {
        return elements().arrayType();
    }

    Primitive elements() {
        return requireNonNull(elements);
    }

    int length() {
        return length;
    }

    long bytes() {
        return (long) length * elements().bytes();
    }

    boolean isOwned() {
        return owned;
    }

    @Nullable Allocation allocation() {
        return allocation;
    }

    @Nullable Object host() {
        return host;
    }

    /** Returns where a stage after a download of the array goes, or null if no executor has used it. */
    @Nullable Route route() {
        Route last = stream;
        return last == null ? lender : last;
    }

    @Nullable DeviceEngine engine() {
        DeviceStream last = stream;
        return last == null ? null : last.engine;
    }

    boolean isOpen() {
        return !closed;
    }

    void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the GpuArray is closed");
        }
    }

    void requireUsableOn(DeviceStream user) {
        requireOpen();
        DeviceEngine home = engine();
        if (home != null && home.ordinal != user.engine.ordinal) {
            throw new IllegalStateException("the GpuArray belongs to another device");
        }
    }

    void usedOn(DeviceStream user) {
        if (stream != user) {
            stream = user;
        }
    }

    void lentOn(Route user) {
        lender = user;
    }

    /** Under the order lock. Returns false if it was closed already. */
    boolean markClosed() {
        boolean wasOpen = !closed;
        closed = true;
        return wasOpen;
    }

    /** Under the order lock. */
    void markLeaving() {
        leaving = true;
    }

    /** Keeps a result from being adopted, unless it has been. */
    void endAdoption() {
        synchronized (Task.ORDER) {
            leaving = true;
        }
    }

    /** Makes a result into an owned array, unless the application has it or soon will. */
    boolean adopt(Primitive type) {
        synchronized (Task.ORDER) {
            synchronized (this) {
                if (leaving || host != null) {
                    return false;
                }
                elements = type;
                owned = true;
                if (shaped.isDone() && allocation == null && failure() == null) {
                    returnedNull();
                }
                return true;
            }
        }
    }

    /** The result is a buffer on the device. */
    void give(DeviceEngine engine, long handle, Primitive type, int count) {
        elements = type;
        length = count;
        allocation = new Allocation(engine, handle, bytes(), this);
        shaped.end(null);
    }

    /** The result is null, or is on the heap. */
    synchronized void give(@Nullable Object array) {
        if (array != null) {
            length = Array.getLength(array);
            host = owned ? PrimitiveArrays.copyOf(array) : array;
        } else if (owned) {
            returnedNull();
        }
        shaped.end(null);
    }

    private void returnedNull() {
        String message = "the work returned null, which a GpuArray cannot stand for";
        doubt = Doubt.of(Completion.failed(Failures.of(Kind.REJECTED, message, Reason.TYPE_MISMATCH, null, null)));
    }

    /** Returns why there is no array at all, not even one to overwrite; or null if there is one. */
    @Nullable GpuException absence() {
        return allocation == null && host == null && (!owned || length == 0) ? failure() : null;
    }

    /** Notes a write. {@code writer} is null if it has succeeded or is sure to. */
    void written(@Nullable Doubt writer) {
        if (doubt != writer) {
            doubt = writer;
        }
    }

    @Nullable Doubt doubt() {
        return doubt;
    }

    /** Returns whether {@link #failure} is final, waiting for that if allowed. */
    boolean settle(boolean mayWait) {
        Doubt writer = doubt;
        return writer == null || writer.settle(mayWait);
    }

    @Nullable GpuException failure() {
        Doubt writer = doubt;
        return writer == null ? null : writer.failure();
    }

    void throwIfFailed() {
        GpuException failure = failure();
        if (failure != null) {
            throw failure;
        }
    }

    /** Puts an owned array on the device, with its contents unless they are about to be overwritten. */
    Allocation makeResident(DeviceStream user, boolean withContents) {
        moving.lock();
        try {
            Allocation existing = allocation;
            if (existing != null) {
                return existing;
            }
            Allocation fresh;
            try (Reclaimer reclaimer = new Reclaimer(user)) {
                fresh = new Allocation(user.engine, reclaimer.allocate(bytes()), bytes(), this);
            }
            try {
                Object snapshot = host;
                if (withContents && snapshot != null) {
                    fresh.upload(snapshot);
                } else if (withContents) {
                    Native.bufferZero(user.engine.context, fresh.handle);
                }
            } catch (RuntimeException e) {
                fresh.free();
                throw e;
            }
            allocation = fresh;
            host = null;
            return fresh;
        } finally {
            moving.unlock();
        }
    }

    /** Copies the contents to {@code into}, or to a new array. Returns null if that would wait and may not. */
    @Nullable Object read(@Nullable Object into, boolean mayWait) {
        if (!settle(mayWait)) {
            return null;
        }
        throwIfFailed();
        if (!mayWait && bytes() > Native.SLOT_BYTES) {
            return null;
        }
        Object target = into == null ? elements().newArray(length) : into;
        // In this order, since another reader may be moving the contents to the device.
        Object snapshot = host;
        Allocation buffer = allocation;
        if (buffer != null && !buffer.download(target, mayWait)) {
            return null;
        } else if (buffer == null && (snapshot != null || into != null)) {
            System.arraycopy(snapshot == null ? elements().newArray(length) : snapshot, 0, target, 0, length);
        }
        return target;
    }

    /** Makes sure that contents on the device are on the host too. Returns false if that would wait and may not. */
    boolean copyToHost(boolean mayWait) {
        if (allocation == null || host != null) {
            return true;
        }
        Object copy = read(null, mayWait);
        synchronized (this) {
            if (host == null) {
                host = copy;
            }
        }
        return copy != null;
    }

    /** Replaces the contents with those of {@code from} on the device, where the array is. */
    void upload(Allocation buffer, Object from) {
        buffer.upload(from);
        written(null);
    }

    /**
     * Frees a result of failed work. That needs no turn, as the stages that hold one fail whatever they find. A
     * {@code GpuArray} keeps its memory, to be overwritten.
     */
    synchronized void discard() {
        if (!owned) {
            leaveDevice(host);
        }
    }

    /** Gives up the device's copy, and takes {@code snapshot} for the contents. */
    void leaveDevice(@Nullable Object snapshot) {
        Allocation buffer = allocation;
        host = snapshot;
        allocation = null;
        if (buffer != null) {
            buffer.free();
        }
    }
}
