package dev.cortado.internal.runtime.stream;

import dev.cortado.GpuException;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Origin;
import dev.cortado.internal.compile.OffHeap;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.schedule.Backlog.Kept;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Poller;
import dev.cortado.internal.runtime.schedule.Task;
import dev.cortado.internal.runtime.schedule.Watchdog;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A task that queues operations on a stream, and is done when the device has run them. */
public abstract class StreamTask extends Task {
    /** The ticket of work that queued nothing, which is always complete. */
    private static final long NOTHING_QUEUED = 0;

    public final Stream stream;

    private List<Kept> kept = List.of();
    private List<OffHeap> spans = List.of();
    private @Nullable Throwable origin;

    // Set by the time that the task has been issued.
    private long ticket;
    private @Nullable Completion writeBacksSoFar;

    /** Made only if somebody asks, under the completion's monitor. */
    private volatile @Nullable Completion issued;

    private volatile boolean isIssued;
    private volatile boolean isRetired;

    StreamTask(Stream stream) {
        this.stream = stream;
        uses(stream.queue, true);
    }

    /**
     * Ends work whose ticket is complete, or never will be because of {@code streamFailure}. This is safe to repeat.
     * Returns false, to be called again, if only a worker can do that.
     */
    boolean complete(@Nullable Failure streamFailure) {
        completion.end(streamFailure);
        return true;
    }

    /** Returns the work's method, for its failures. */
    @Nullable String kernelName() {
        return null;
    }

    /** Returns whether issued work is likely enough to fail for its caller's stack to be worth keeping. */
    boolean mayYetFail() {
        return false;
    }

    /** Called when other threads can see the task in flight. It must not throw. */
    void onInFlight() {}

    /** Sets the arrays that the task keeps alive, and the spans that it keeps open, before it is enrolled. */
    final void keeps(List<Kept> arrays) {
        kept = arrays;
        for (int at = 0; at < arrays.size(); at++) {
            if (arrays.get(at).array() instanceof OffHeap) {
                spans = arrays.stream().map(Kept::array).filter(OffHeap.class::isInstance)
                        .map(OffHeap.class::cast).toList();
                kept = arrays.stream().filter(it -> !(it.array() instanceof OffHeap)).toList();
                return;
            }
        }
    }

    /**
     * Applies back-pressure, before the task is enrolled. While the device is stuck the task fails at once, and goes
     * through its queues only to tell its arrays.
     */
    public final void awaitRoom() {
        stream.device.watchdog.backlog.awaitRoom(kept);
        if (stream.device.watchdog.isStuck()) {
            completion.end(stream.failures().add(Watchdog.stillStuck()));
        }
    }

    /** Subclasses make their own checks first. */
    @Override
    protected void admit() {
        Runnable release = spans.isEmpty() ? null : OffHeap.acquireAll(spans);
        spans = List.of();
        try {
            addToStream();
        } catch (OutOfMemoryError e) {
            if (release != null) {
                release.run();
            }
            throw e;
        }
        if (release != null) {
            // Whoever sees the work end may close its arenas at once.
            completion.beforeEnd(release);
        }
    }

    private void addToStream() {
        stream.device.watchdog.backlog.add(kept);
        try {
            stream.tasks.add(this);
        } catch (OutOfMemoryError e) {
            stream.device.watchdog.backlog.remove(kept);
            throw e;
        }
    }

    /** Recording the stack costs a third of a launch, so that waits until it may be needed. */
    @Override
    protected final void onHandOver(boolean hasRun) {
        if (origin == null && (!hasRun || mayYetFail())) {
            origin = Origin.or(new Throwable());
        }
    }

    /** Notes the ticket of the task's operations. */
    final void queued(long withTicket) {
        ticket = withTicket;
    }

    /** Has the task fail as soon as it has left its queues, ahead of the work in flight. */
    final void failEarly(Failure reason, boolean hasQueuedSome) {
        failure = reason;
        try {
            // What failed work has queued holds memory until somebody sees it complete.
            ticket = hasQueuedSome ? Native.streamMark(stream.handle) : NOTHING_QUEUED;
        } catch (GpuException lost) {
            ticket = NOTHING_QUEUED;
        }
    }

    @Override
    protected void onError(Throwable error) {
        failEarly(failureOf(error), true);
    }

    @Override
    protected final @Nullable Task finish() {
        ticket = stream.noteIssued(ticket);
        writeBacksSoFar = stream.writeBacks.last();
        Task ready = leave();
        if (failure != null) {
            completion.end(failure);
        }
        isIssued = true;
        completion.issued(stream, ticket);
        Completion awaited = issued;
        if (awaited != null) {
            awaited.end(null);
        }
        onInFlight();
        Poller.wake();
        return ready;
    }

    /** Returns what ends once the task has queued all that it will. */
    public final Completion issued() {
        Completion event;
        synchronized (completion) {
            event = issued == null ? new Completion() : issued;
            issued = event;
        }
        if (isIssued) {
            event.end(null);
        }
        return event;
    }

    public final boolean isIssued() {
        return isIssued;
    }

    final boolean isRetired() {
        return isRetired;
    }

    /** Returns a ticket that covers this task and all before it, once it has been issued. */
    final long ticket() {
        return ticket;
    }

    /** Returns what ends when the heap arrays of this task and all before it are back, if any were still to come. */
    final @Nullable Completion writeBacksSoFar() {
        return writeBacksSoFar;
    }

    final boolean retire(@Nullable Failure streamFailure) {
        if (!complete(streamFailure)) {
            return false;
        }
        stream.device.watchdog.backlog.remove(kept);
        kept = List.of();
        origin = null;
        isRetired = true;
        return true;
    }

    /** Returns a failure of the task's own, which shows where it was submitted. */
    final Failure failureOf(Throwable error) {
        return stream.device.failure(describe(error), stream.failures());
    }

    final GpuException describe(Throwable error) {
        GpuException cause = error instanceof Refusal refusal ? refusal.asFailure() : Failures.from(error);
        String kernel = cause.getKernel() == null ? kernelName() : cause.getKernel();
        String message = String.valueOf(cause.getMessage());
        GpuException own = Failures.of(cause.getKind(), message, cause.getReason(), kernel, cause.getCause());
        return Origin.show(own, origin == null ? own : origin);
    }
}
