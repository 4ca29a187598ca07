package dev.cortado.internal.runtime.memory;

import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.OffHeap;
import dev.cortado.internal.runtime.memory.DeviceArray.Contents;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.DeviceArray.Snapshot;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Task;
import org.jspecify.annotations.Nullable;

/** Copies some of a {@code GpuArray}'s values to the application once its writer is done, or takes its failure. */
final class RangeDownload extends Task {
    private final DeviceArray handle;
    private final int index;
    private final HostRange into;

    RangeDownload(DeviceArray handle, int index, HostRange into) {
        this.handle = handle;
        this.index = index;
        this.into = into;
        uses(handle.queue, false);
    }

    @Override
    protected void admit() {
        OffHeap span = into.span();
        if (span != null) {
            Runnable release = span::release;
            span.acquire();
            completion.beforeEnd(release);
        }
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
        if (!completion.begin()) {
            return true;
        }
        Write write = array.writeSeenAt(time);
        if (write != null) {
            failure = write.work.failure();
            return true;
        }
        if (!onWorker && into.bytes() > Download.QUICK_BYTES) {
            return false;
        }
        Contents contents = array.contents();
        if (contents instanceof Snapshot snapshot) {
            into.copyFrom(snapshot.array(), index);
        } else if (!(contents instanceof OnDevice resident)) {
            into.clear();
        } else if (onWorker) {
            into.download(resident.buffer(), index);
        } else {
            return into.tryDownload(resident.buffer(), index);
        }
        return true;
    }

    @Override
    protected void onError(Throwable error) {
        Owner owner = handle.owner();
        failure = owner == null ? new Failure(Failures.from(error)) : owner.failures().add(Failures.from(error));
    }
}
