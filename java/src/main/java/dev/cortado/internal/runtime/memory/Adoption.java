package dev.cortado.internal.runtime.memory;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuException.Reason;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.runtime.memory.DeviceArray.Absent;
import dev.cortado.internal.runtime.memory.DeviceArray.Contents;
import dev.cortado.internal.runtime.memory.DeviceArray.OnHeap;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Task;
import org.jspecify.annotations.Nullable;

/**
 * Hands a result to a new {@code GpuArray}, in order with the stages that use the result. A result on the device stays
 * where it is. One that is the application's heap array, or another {@code GpuArray}'s already, is copied. The
 * completion ends when the length is known, or with the reason that there is no array.
 */
public final class Adoption extends Task {
    /** The new {@code GpuArray}'s state. */
    public final DeviceArray handle;

    private final DeviceArray result;
    private final Completion producer;

    /** Of a heap array, from the moment that the work was done with it. */
    private volatile @Nullable Object snapshot;

    Adoption(DeviceArray result, DeviceArray handle, Completion producer) {
        this.result = result;
        this.handle = handle;
        this.producer = producer;
        uses(result.queue, true);
    }

    /** Called before the application, or later work, can change the heap array that the work has returned. */
    void copyIfOnHeap() {
        if (snapshot == null && result.resolve().contents() instanceof OnHeap heap && heap.array() != null) {
            try {
                snapshot = Primitive.copyOf(heap.array());
            } catch (OutOfMemoryError e) {
                snapshot = Failures.from(e);
            }
        }
    }

    @Override
    protected boolean tryRun() {
        DeviceArray array = result.resolve();
        Contents contents = array.contents();
        if (contents instanceof OnHeap || contents == Absent.NOT_GIVEN || array.isOwned()) {
            return false;
        }
        array.giveTo(handle);
        return true;
    }

    @Override
    protected void runWaiting() {
        if (tryRun()) {
            return;
        }
        producer.join();
        failure = producer.failure();
        if (failure == null) {
            takeCopy(result.resolve());
        }
        if (failure != null) {
            handle.written(Write.poisoned(failure));
        }
    }

    private void takeCopy(DeviceArray array) {
        if (!(array.contents() instanceof OnHeap)) {
            array.awaitWriters(time);
            Write write = array.writeSeenAt(time);
            if (write != null) {
                failure = write.work.failure();
                return;
            }
            if (array.contents() == Absent.CLOSED) {
                throw DeviceArray.closed();
            }
            Object copy = array.newHostArray();
            array.copyTo(copy);
            snapshot = copy;
        }
        copyIfOnHeap();
        if (snapshot instanceof GpuException noRoom) {
            throw noRoom;
        } else if (snapshot != null) {
            handle.own(snapshot);
        } else {
            String message = "the work returned null, which a GpuArray cannot stand for";
            throw Failures.of(Kind.REJECTED, message, Reason.TYPE_MISMATCH, null, null);
        }
    }

    @Override
    protected void onError(Throwable error) {
        failure = new Failure(Failures.from(error));
        handle.written(Write.poisoned(failure));
    }
}
