package dev.cortado.internal.runtime.memory;

import dev.cortado.GpuException;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.DeviceArray.Contents;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.DeviceArray.Snapshot;
import dev.cortado.internal.runtime.schedule.Backlog;
import dev.cortado.internal.runtime.schedule.Backlog.Kept;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Hold;
import dev.cortado.internal.runtime.schedule.Task;
import java.lang.ref.WeakReference;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes the application's values to an array, in order with the work that uses it and without waiting for that work.
 * Only a write of the whole array ends the report of a failure, since the other elements are as the failure left them.
 */
public final class Writer {
    private final DeviceArray handle;

    /** The snapshot that partial writes have made, and may therefore change. Used only with access to write. */
    private @Nullable WeakReference<Object> ownSnapshot;

    public Writer(DeviceArray handle) {
        this.handle = handle;
    }

    /** Replaces the elements from {@code index} on with those that {@code from} has now. */
    public void write(int index, HostRange from) {
        Owner owner = handle.owner();
        boolean isWhole = from.length == handle.length();
        Hold hold = owner != null && owner.watchdog().isStuck() ? null : Hold.tryAcquire(handle.queue);
        try {
            if (hold != null && handle.isOpen() && writeAtOnce(index, from, isWhole)) {
                return;
            }
        } finally {
            if (hold != null) {
                hold.release();
            }
        }
        // A whole snapshot that nothing is ahead of takes the place of the last one, so those cannot pile up.
        if (owner == null || (hold != null && isWhole)) {
            queue(index, from.snapshot(), from.length, () -> {});
            return;
        }
        Backlog backlog = owner.watchdog().backlog;
        backlog.awaitRoom(List.of(new Kept(new Object(), from.bytes())));
        Object snapshot = from.snapshot();
        List<Kept> kept = List.of(new Kept(snapshot, from.bytes()));
        Runnable removal = () -> backlog.remove(kept);
        Native.requireStack();
        backlog.add(kept);
        try {
            queue(index, snapshot, from.length, removal);
        } catch (RuntimeException | Error notQueued) {
            removal.run();
            throw notQueued;
        }
    }

    private boolean writeAtOnce(int index, HostRange from, boolean isWhole) {
        DeviceArray array = handle.resolve();
        boolean isPossible = array.contents() instanceof OnDevice resident ? resident.buffer().isIdle() : !isWhole;
        if (!isPossible || (!isWhole && array.unfinishedWriter(Failure.now()) != null)) {
            return false;
        }
        try {
            store(array, index, from);
        } catch (GpuException e) {
            array.written(Write.poisoned(Failure.expected(e)));
            throw e;
        }
        if (isWhole) {
            array.written(null);
        }
        return true;
    }

    private void queue(int index, Object snapshot, int length, Runnable then) {
        if (length < handle.length()) {
            Transfers.scheduleIfOpen(handle, new PartialWrite(index, HostRange.of(snapshot, 0, length), then));
            return;
        }
        // Rather than wait for the work that uses the old values, let it keep the old buffer.
        Contents contents = new Snapshot(snapshot);
        Transfers.scheduleIfOpen(handle, Task.of(handle.queue, true, () -> {
            handle.resolve().replace(contents);
            handle.resolve().written(null);
            then.run();
        }));
    }

    /** This is safe to repeat. */
    private void store(DeviceArray array, int index, HostRange from) {
        Contents contents = array.contents();
        if (contents instanceof OnDevice resident) {
            from.upload(resident.buffer(), index);
            return;
        }
        Object values = contents instanceof Snapshot snapshot ? snapshot.array() : null;
        if (values == null || ownSnapshot == null || !ownSnapshot.refersTo(values)) {
            values = values == null ? array.elements().newArray(array.length()) : Primitive.copyOf(values);
            ownSnapshot = new WeakReference<>(values);
            array.replace(new Snapshot(values));
        }
        from.copyTo(values, index);
    }

    private final class PartialWrite extends Task {
        private final int index;
        private final HostRange from;
        private final Runnable then;

        PartialWrite(int index, HostRange from, Runnable then) {
            this.index = index;
            this.from = from;
            this.then = then;
            uses(handle.queue, true);
        }

        @Override
        protected @Nullable Completion obstacle() {
            return handle.resolve().unfinishedWriter(time);
        }

        @Override
        protected boolean tryRun() {
            return false;
        }

        @Override
        protected void runWaiting() {
            DeviceArray array = handle.resolve();
            try {
                store(array, index, from);
            } catch (OutOfMemoryError e) {
                // The array may be larger than the heap will ever have room for.
                throw Failures.from(e);
            }
            then.run();
        }

        @Override
        protected void onError(Throwable error) {
            Owner owner = handle.owner();
            GpuException cause = Failures.from(error);
            handle.resolve().written(Write.poisoned(owner == null ? new Failure(cause) : owner.failures().add(cause)));
            then.run();
        }
    }
}
