package dev.cortado.internal.runtime.memory;

import dev.cortado.internal.Failures;
import dev.cortado.internal.runtime.memory.DeviceArray.Absent;
import dev.cortado.internal.runtime.memory.DeviceArray.Contents;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.DeviceArray.OnHeap;
import dev.cortado.internal.runtime.memory.DeviceArray.Snapshot;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Hold;
import dev.cortado.internal.runtime.schedule.Task;
import org.jspecify.annotations.Nullable;

/** Copies an array's values to the heap once its writer is done, or takes that writer's failure. */
public final class Download extends Task {
    /** The most that is worth trying to copy on the calling thread. */
    static final long QUICK_BYTES = 64 << 10;

    private final DeviceArray handle;

    /** Whether the heap array is to be the result from now on, unless a {@code GpuArray} has taken that over. */
    private final boolean isFetch;

    private @Nullable Object target;
    private @Nullable EarlyAllocation early;
    private boolean foundClosed;

    /** It uses no queue unless it is told to, which suits a caller that has a {@link Hold} on the array. */
    public Download(DeviceArray handle, @Nullable Object into, boolean isFetch) {
        this.handle = handle;
        this.isFetch = isFetch;
        target = into;
    }

    /** Called before the task is enrolled. */
    void landIn(@Nullable EarlyAllocation allocation) {
        early = allocation;
    }

    /** Returns the heap array, which may be packed, after success. It is null only for a result that is null. */
    public @Nullable Object array() {
        if (foundClosed) {
            throw DeviceArray.closed();
        }
        return target;
    }

    @Override
    protected @Nullable Completion obstacle() {
        return handle.resolve().unfinishedWriter(time);
    }

    @Override
    protected boolean tryRun() {
        return copy(false);
    }

    @Override
    protected void runWaiting() {
        copy(true);
    }

    private boolean copy(boolean onWorker) {
        DeviceArray array = handle.resolve();
        if (needsNoCopy(array)) {
            return true;
        }
        if (!onWorker && array.bytes() > QUICK_BYTES) {
            return false;
        }
        if (target == null && early != null && onWorker && array.contents() instanceof OnDevice) {
            target = early.takeFor(array);
        }
        target = target == null ? array.newHostArray() : target;
        if (onWorker || !(array.contents() instanceof OnDevice resident)) {
            array.copyTo(target);
        } else if (!resident.buffer().tryDownload(0, target, 0, array.bytes())) {
            return false;
        }
        target = isFetch && !array.isOwned() ? array.fetched(target) : target;
        return true;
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
        if (!isFetch) {
            return false;
        }
        // A reader that is still ahead must not see the application's changes.
        boolean canTakeSnapshot = !array.isOwned() && array.queue.startsWith(this);
        Object ready = array.fetched(canTakeSnapshot && contents instanceof Snapshot it ? it.array() : null);
        target = ready == null ? target : ready;
        return ready != null;
    }

    @Override
    protected void onError(Throwable error) {
        Owner owner = handle.owner();
        failure = owner == null ? new Failure(Failures.from(error)) : owner.failures().add(Failures.from(error));
    }
}
