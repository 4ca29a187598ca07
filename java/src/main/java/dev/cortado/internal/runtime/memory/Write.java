package dev.cortado.internal.runtime.memory;

import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import org.jspecify.annotations.Nullable;

/**
 * A write to an array that has failed, or still may. An array whose last write has succeeded, or is sure to, has none.
 *
 * <p>Work that fails as it writes <i>poisons</i> the array: every read reports the failure, until the array is
 * overwritten. Work that never ran has changed nothing, so its failure is reported only to calls that were made before
 * the application had been given it. Later calls see what the write before it left.
 */
public final class Write {
    /** Past this many skipped writes that the application has not heard of, each takes the place of the one before. */
    private static final int MAX_UNDELIVERED = 1024;

    public final Completion work;

    /** The stream whose kernels can be gated on the work. Null if it may never run, since a gate cannot tell that. */
    private final @Nullable Object gatedOn;

    private final boolean mayNeverRun;

    /** Counts only if the work never ran. */
    private volatile @Nullable Write before;

    private Write(Completion work, @Nullable Object gatedOn, boolean mayNeverRun, @Nullable Write before) {
        this.work = work;
        this.gatedOn = gatedOn;
        this.mayNeverRun = mayNeverRun;
        this.before = before;
    }

    public static Write poisoned(Failure failure) {
        return new Write(Completion.ended(failure), null, false, null);
    }

    /** A write by work in flight on {@code stream}, which poisons the array if it fails. */
    public static Write pending(Completion work, Object stream) {
        return new Write(work, stream, false, null);
    }

    /** A write by a stage in flight, which the device skips if the stage before fails. */
    public static Write conditional(Completion work, @Nullable Write before, long time) {
        Write write = new Write(work, null, true, before);
        write.forgetSettled(time);
        return write;
    }

    /** Returns the last write of an array that work, called at {@code time}, would have written and did not. */
    public static @Nullable Write skipped(Failure failure, @Nullable Write before, long time) {
        Write last = seenAt(before, time);
        if (failure.wasDeliveredBy(time) || (last != null && last.work.isDone() && !last.neverRan())) {
            return last;
        }
        int undelivered = 0;
        if (last != null) {
            last.forgetSettled(time);
        }
        for (Write earlier = last; earlier != null && earlier.neverRan(); earlier = earlier.before) {
            if (earlier.work.failure() == failure) {
                return last;
            }
            undelivered++;
        }
        Completion work = new Completion();
        work.neverRan = true;
        work.end(failure);
        return new Write(work, null, true, last == null || undelivered < MAX_UNDELIVERED ? last : last.before);
    }

    /** Returns the failed or pending write that decides a read called at {@code time}, or null if all is well. */
    static @Nullable Write seenAt(@Nullable Write last, long time) {
        for (Write write = last; write != null; write = write.before) {
            if (!write.work.isDone()) {
                return write;
            }
            Failure failure = write.work.failure();
            if (failure == null) {
                return null;
            }
            if (!write.neverRan() || !failure.wasDeliveredBy(time)) {
                return write;
            }
        }
        return null;
    }

    /** Calls come in order of time, so what this one cannot see is of no use to any later one. */
    private void forgetSettled(long time) {
        for (Write write = this; write != null; write = write.before) {
            write.before = seenAt(write.before, time);
        }
    }

    public boolean neverRan() {
        return mayNeverRun && work.isDone() && work.neverRan;
    }

    public boolean canGateOn(Object stream) {
        return gatedOn == stream;
    }
}
