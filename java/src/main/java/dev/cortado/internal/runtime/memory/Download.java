package dev.cortado.internal.runtime.memory;

import dev.cortado.internal.Failures;
import dev.cortado.internal.runtime.memory.DeviceArray.Absent;
import dev.cortado.internal.runtime.memory.DeviceArray.Contents;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.DeviceArray.OnHeap;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Task;
import org.jspecify.annotations.Nullable;

/** Copies an array's values to the heap once its writer is done, or takes that writer's failure. */
public class Download extends Task {
    /** Ends after the task has left the array's queue, so that whoever waits for it finds the array free. */
    public final Completion completion = new Completion();

    /** The most that is worth trying to copy on the calling thread. */
    private static final long QUICK_BYTES = 64 << 10;

    private final DeviceArray handle;
    private final long time = Failure.now();
    private @Nullable Object target;
    private @Nullable Failure failure;
    private boolean foundClosed;

    Download(DeviceArray handle, @Nullable Object into) {
        this.handle = handle;
        target = into;
    }

    /** Returns the heap array, once the download has succeeded. It is null only for a result that is null. */
    public final @Nullable Object array() {
        if (foundClosed) {
            throw DeviceArray.closed();
        }
        return target;
    }

    /** Returns a heap array that will do without a copy, if there is one. */
    @Nullable Object shortcut(DeviceArray array) {
        return null;
    }

    /** Returns the array to give, once {@code copy} has been filled. */
    Object keep(DeviceArray array, Object copy) {
        return copy;
    }

    @Override
    protected final boolean tryRun() {
        DeviceArray array = handle.resolve();
        if (array.unfinishedWriter(time) != null) {
            return false;
        }
        if (needsNoCopy(array)) {
            return true;
        }
        if (array.bytes() > QUICK_BYTES) {
            return false;
        }
        Object copy = target(array);
        if (!(array.contents() instanceof OnDevice resident)) {
            array.copyTo(copy);
        } else if (!resident.buffer().tryDownload(copy)) {
            return false;
        }
        target = keep(array, copy);
        return true;
    }

    @Override
    protected final void runWaiting() {
        DeviceArray array = handle.resolve();
        array.awaitWriters(time);
        if (!needsNoCopy(array)) {
            Object copy = target(array);
            array.copyTo(copy);
            target = keep(array, copy);
        }
    }

    /** For a worker that has access to the array already. */
    final void runHere() {
        runWaiting();
        completion.end(failure);
    }

    /** Returns whether the download is cancelled, has failed or has its array already. */
    private boolean needsNoCopy(DeviceArray array) {
        if (!completion.begin()) {
            return true;
        }
        Contents contents = array.contents();
        foundClosed = contents == Absent.CLOSED;
        if (foundClosed || contents instanceof OnHeap) {
            target = contents instanceof OnHeap onHeap ? onHeap.array() : null;
            return true;
        }
        Write write = array.writeSeenAt(time);
        if (write != null) {
            failure = write.work.failure();
            return true;
        }
        Object ready = shortcut(array);
        target = ready == null ? target : ready;
        return ready != null;
    }

    private Object target(DeviceArray array) {
        if (target == null) {
            target = array.newHostArray();
        }
        return target;
    }

    @Override
    protected final void onError(Throwable error) {
        Owner owner = handle.owner();
        failure = owner == null ? new Failure(Failures.from(error)) : owner.failures().add(Failures.from(error));
    }

    @Override
    protected final void afterLeaving() {
        completion.end(failure);
    }
}
