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
 * where it is. One that is the application's heap array, or another {@code GpuArray}'s already, is copied.
 */
public final class Adoption extends Task {
    /** The new {@code GpuArray}'s state. */
    public final DeviceArray handle;

    /** Ends when the length is known, or with the reason that there is no array. */
    public final Completion completion = new Completion();

    private final DeviceArray result;
    private final Completion producer;

    /** Of a heap array, from the moment that the work was done with it. */
    private volatile @Nullable Object snapshot;

    private @Nullable Failure absence;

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
        absence = producer.failure();
        if (absence == null) {
            takeCopy(result.resolve());
        }
        if (absence != null) {
            handle.written(Write.poisoned(absence));
        }
    }

    private void takeCopy(DeviceArray array) {
        if (!(array.contents() instanceof OnHeap)) {
            Download download = new Download(array, null);
            download.runHere();
            absence = download.completion.failure();
            snapshot = absence == null ? download.array() : null;
        }
        copyIfOnHeap();
        if (snapshot instanceof GpuException noRoom) {
            throw noRoom;
        } else if (snapshot != null) {
            handle.own(snapshot);
        } else if (absence == null) {
            String message = "the work returned null, which a GpuArray cannot stand for";
            throw Failures.of(Kind.REJECTED, message, Reason.TYPE_MISMATCH, null, null);
        }
    }

    @Override
    protected void onError(Throwable error) {
        absence = new Failure(Failures.from(error));
        handle.written(Write.poisoned(absence));
    }

    @Override
    protected void afterLeaving() {
        completion.end(absence);
    }
}
