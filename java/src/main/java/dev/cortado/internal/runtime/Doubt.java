package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import org.jspecify.annotations.Nullable;

/** The work that wrote an array, where that has failed or still may. */
final class Doubt {
    private final Completion work;

    /** Null unless the work is a submission that has been issued. */
    private final @Nullable Lineage writer;

    /** Whether the array stays as it was if an earlier stage fails, and what was then known of it. */
    private final boolean isRevocable;

    private volatile @Nullable Doubt before;

    private Doubt(Completion work, @Nullable Lineage writer, boolean isRevocable, @Nullable Doubt before) {
        this.work = work;
        this.writer = writer;
        this.isRevocable = isRevocable;
        this.before = before;
    }

    static Doubt of(Completion work) {
        return new Doubt(work, null, false, null);
    }

    static Doubt inFlight(Lineage writer) {
        return new Doubt(writer.completion, writer, false, null);
    }

    /** The write of a stage that may never run. */
    static Doubt revocable(Lineage writer, @Nullable Doubt before) {
        Doubt doubt = new Doubt(writer.completion, writer, true, before);
        doubt.forgetSettled();
        return doubt;
    }

    boolean isDone() {
        return work.isDone();
    }

    /** Returns whether {@link #failure} is final, waiting for that if allowed. */
    boolean settle(boolean mayWait) {
        return work.settle(mayWait);
    }

    @Nullable GpuException failure() {
        Doubt lasting = lasting();
        return lasting == null ? null : lasting.work.failure();
    }

    boolean isOfAStageBefore(Lineage user) {
        return user.follows(writer);
    }

    /** Returns the ticket by which kernels on {@code stream} can learn of the array's failure, or else 0. */
    long gateOn(DeviceStream stream) {
        // The device's record does not tell a stage that never ran from one that failed.
        return writer != null && writer.stream == stream && !isRevocable ? writer.ticket : 0;
    }

    /** The latest write that was not revoked. Work is known not to have run by the time that it is done. */
    private @Nullable Doubt lasting() {
        Doubt doubt = this;
        while (doubt != null && doubt.isRevocable && doubt.isDone() && doubt.writer != null
                && doubt.writer.neverRan()) {
            doubt = doubt.before;
        }
        return doubt;
    }

    private void forgetSettled() {
        Doubt later = this;
        for (Doubt earlier = before; earlier != null; later = earlier, earlier = earlier.before) {
            if (earlier.isDone()) {
                Doubt lasting = earlier.lasting();
                later.before = lasting == null || lasting.work.failure() == null ? null : of(lasting.work);
                return;
            }
        }
    }
}
