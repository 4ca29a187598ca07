package dev.cortado.internal.runtime.schedule;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Applies an executor's timeout to its waits. The device is stuck if it has work, and no stream has completed anything
 * during the whole of a wait that timed out; until one does.
 */
public final class Watchdog implements Waiter {
    public static final long DEFAULT_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(60);

    public final long timeoutNanos;
    public final Backlog backlog = new Backlog(this);

    private final BooleanSupplier pollStreams;
    private final AtomicLong progress = new AtomicLong();
    private volatile @Nullable Stall stall;

    private record Stall(Completion work, long progress) {}

    /** {@code pollStreams} has every stream report its progress, and says whether any has work. */
    public Watchdog(long timeoutNanos, BooleanSupplier pollStreams) {
        this.timeoutNanos = timeoutNanos;
        this.pollStreams = pollStreams;
    }

    public static GpuException stillStuck() {
        return Failures.of(Kind.TIMEOUT, "the device is still stuck on work that timed out earlier");
    }

    public void noteProgress() {
        progress.incrementAndGet();
    }

    public boolean isStuck() {
        Stall last = stall;
        if (last != null && !lasts(last)) {
            stall = null;
            return false;
        }
        return last != null;
    }

    @Override
    public void await(Completion work) {
        if (work.isDone()) {
            return;
        }
        if (isStuck() && !work.poll()) {
            throw stillStuck();
        }
        long before = progress.get();
        if (!Waiter.ends(work, timeoutNanos)) {
            noteTimeout(work, before);
            throw Waiter.timedOut(timeoutNanos);
        }
    }

    /** Waits for as long as the device makes progress. Returns whether the work ended. */
    public boolean awaitWhileMoving(Completion work) {
        return awaitWhileMoving(work, progress::get);
    }

    /** Waits, keeping an interrupt for later, for as long as {@code position} moves. Returns whether the work ended. */
    public boolean awaitWhileMoving(Completion work, LongSupplier position) {
        for (boolean moves = true; moves && !work.isDone() && !isStuck(); ) {
            long before = progress.get();
            long start = position.getAsLong();
            if (!work.awaitUninterruptibly(timeoutNanos)) {
                noteTimeout(work, before);
                moves = position.getAsLong() != start;
            }
        }
        return work.isDone();
    }

    private void noteTimeout(Completion work, long progressBefore) {
        Stall candidate = new Stall(work, progressBefore);
        if (lasts(candidate)) {
            stall = candidate;
        }
    }

    private boolean lasts(Stall since) {
        return pollStreams.getAsBoolean() && !since.work.isDone() && progress.get() == since.progress;
    }
}
