package dev.cortado.internal.runtime.stream;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.internal.compile.ResidentHandle;
import dev.cortado.internal.runtime.jni.Job;
import dev.cortado.internal.runtime.jni.Protocol;
import dev.cortado.internal.runtime.memory.Allocation;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.Write;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A copy between page-locked memory and an array, in a stream's order. */
public final class PageLockedCopy extends StreamTask {
    private final ByteBuffer host;
    private final DeviceArray handle;
    private final boolean toDevice;
    private final Job job = new Job(new long[0], 0, 0, 0);

    /** Whether the array may have been changed. */
    private boolean hasBegun;

    public PageLockedCopy(Stream stream, ByteBuffer host, DeviceArray handle, boolean toDevice) {
        super(stream);
        this.host = host;
        this.handle = handle;
        this.toDevice = toDevice;
        uses(handle.queue, toDevice);
    }

    /** Returns the part of {@code host}, from its position on, that a copy of {@code array} covers. */
    public static ByteBuffer view(ByteBuffer host, GpuArray<?> array, boolean toDevice) {
        long bytes = (long) array.length() * ((DeviceArray) ResidentHandle.of(array)).elements().bytes();
        if (host.remaining() < bytes) {
            throw new IllegalArgumentException(
                    array + " has " + bytes + " bytes, and the buffer has " + host.remaining() + " remaining");
        }
        if (!toDevice && host.isReadOnly()) {
            throw new IllegalArgumentException("the buffer is read-only");
        }
        return host.slice(host.position(), (int) bytes).order(ByteOrder.nativeOrder());
    }

    @Override
    protected void admit() {
        stream.requireOpen();
        handle.requireUsableOn(stream.ordinal());
        handle.usedOn(stream.owner, stream.ordinal());
        super.admit();
    }

    @Override
    protected @Nullable Completion obstacle() {
        return toDevice || completion.isDone() ? null : handle.resolve().unfinishedWriter(time);
    }

    @Override
    protected boolean tryRun() {
        boolean isQuick = handle.resolve().contents() instanceof OnDevice || completion.isDone();
        if (isQuick) {
            runWaiting();
        }
        return isQuick;
    }

    @Override
    protected void runWaiting() {
        DeviceArray array = handle.resolve();
        Write failed = toDevice ? null : array.writeSeenAt(time);
        if (!completion.begin() || failed != null) {
            fail(requireNonNull((completion.isDone() ? completion : requireNonNull(failed).work).failure()));
            return;
        }
        if (job.status() == Protocol.STATUS_NONE && job.error() == null) {
            Allocation buffer = Reclaimer.makeResident(array, stream, !toDevice);
            hasBegun = true;
            job.copyPageLocked(stream.handle, buffer.handle, host, toDevice);
        }
        Throwable error = job.error();
        if (error != null) {
            onError(error);
            return;
        }
        if (toDevice) {
            array.written(null);
        }
        queued(job.ticket());
    }

    @Override
    protected void onError(Throwable error) {
        fail(failureOf(error));
    }

    private void fail(Failure reason) {
        if (toDevice && hasBegun) {
            handle.resolve().written(Write.poisoned(reason));
        } else if (toDevice) {
            handle.resolve().skipped(reason, time);
        }
        failEarly(reason, hasBegun);
    }

    @Override
    boolean complete(@Nullable Failure streamFailure) {
        if (streamFailure == null) {
            Profiles.take(this, job);
        }
        job.finish(streamFailure != null);
        return super.complete(streamFailure);
    }
}
