package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Origin;
import org.jspecify.annotations.Nullable;

/** A task that queues operations on a stream, and is done when the device has run them. */
abstract class StreamWork extends Task {
    /** The ticket of work that queued nothing, which is always complete. */
    static final long NOTHING_QUEUED = 0;

    /** What {@link #issue} returns if it would wait and may not. */
    static final long NOT_ISSUED = -1;

    final DeviceStream stream;
    final Completion completion = new Completion();

    private volatile long ticket = NOT_ISSUED;
    private volatile @Nullable Throwable origin;
    private long position;

    StreamWork(DeviceStream stream) {
        this.stream = stream;
    }

    /** Queues the operations, and returns their ticket. */
    abstract long issue(boolean mayWait);

    /** Ends work that the device has run, or throws its failure. */
    void conclude() {
        completion.end(null);
    }

    /** Returns whether the work, once the device has run it, has still to wait for another thread. */
    boolean awaitsHost() {
        return false;
    }

    /** Called when the work has issued all that it will. */
    void onIssued() {}

    /** Returns the work's method, for its failures. */
    @Nullable String kernelName() {
        return null;
    }

    @Override
    final boolean run(boolean mayWait) {
        long issued;
        try {
            issued = issue(mayWait);
            if (issued == NOT_ISSUED) {
                return false;
            }
        } catch (RuntimeException | Error e) {
            issued = markAfterFailure();
            fail(Failures.from(e));
        }
        onIssued();
        completion.issued(stream, issued);
        ticket = issued;
        position = stream.noteIssued(issued);
        return true;
    }

    @Override
    final void onScheduling() {
        JvmRun.stepAside();
    }

    /** Records the submitting thread's stack. That costs a third of a launch, so it waits until it may be needed. */
    @Override
    final void onDeferred() {
        if (origin == null) {
            origin = Origin.or(new Throwable());
        }
    }

    /** Spares {@link #onDeferred} the frames between the caller and itself, each of which costs as much to record. */
    final void submittedAt(Throwable stack) {
        origin = Origin.or(stack);
    }

    final long ticket() {
        return ticket;
    }

    /** For later tasks: a ticket that covers this work and all before it, even if this queued nothing. */
    final long position() {
        return position;
    }

    final boolean isIssued() {
        return ticket != NOT_ISSUED;
    }

    final boolean canSettle(long lastComplete) {
        return isIssued() && ticket <= lastComplete && !awaitsHost();
    }

    /** Ends work that the device has run, or never will because of {@code streamFailure}. */
    void settle(@Nullable GpuException streamFailure) {
        if (streamFailure != null) {
            fail(streamFailure);
            return;
        }
        try {
            if (stream.engine.options.profiling()) {
                completion.profile = Profiles.take(this);
            }
            conclude();
        } catch (RuntimeException | Error e) {
            fail(Failures.from(e));
        }
    }

    /** Ends the work with a failure of its own, which shows where it was submitted. */
    final void fail(GpuException cause) {
        stream.engine.noteFailure(cause);
        String message = String.valueOf(cause.getMessage());
        String kernel = cause.getKernel() == null ? kernelName() : cause.getKernel();
        GpuException failure = Failures.of(cause.getKind(), message, cause.getReason(), kernel, cause.getCause());
        Throwable submitted = origin;
        completion.end(Origin.show(failure, submitted == null ? failure : submitted));
    }

    /** What failed work has queued holds memory until somebody sees it complete. */
    private long markAfterFailure() {
        try {
            return Native.streamMark(stream.handle);
        } catch (GpuException lost) {
            return NOTHING_QUEUED;
        }
    }
}
