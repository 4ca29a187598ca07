package dev.cortado.agent.internal;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * Spares calls the microseconds that it takes to examine one. Once a call has been left to the CPU, others of its
 * method and magnitude pass the {@link Gate} unseen for a while. Only for a while, since the work may also depend on
 * fields, and slots collide.
 */
final class Quiet {
    private static final long SHORTEST_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long LONGEST_NANOS = TimeUnit.SECONDS.toNanos(10);
    /** A spell lasts this many times as long as was spent on examining in it. */
    private static final long RESTRAINT = 100;

    private final boolean[] slots;
    private boolean isTimed;
    private long start;
    private long spent;

    Quiet(boolean[] slots) {
        this.slots = slots;
    }

    /** {@code nanos} is how long the decision took. */
    synchronized void silence(int slot, long nanos) {
        spent += nanos;
        if (!isTimed) {
            start = System.nanoTime();
            Background.after(SHORTEST_NANOS, this::expire);
            isTimed = true;
        }
        slots[slot] = true;
    }

    private synchronized void expire() {
        long left = Math.min(spent * RESTRAINT, LONGEST_NANOS) - (System.nanoTime() - start);
        if (left > 0) {
            Background.after(left, this::expire);
        } else {
            lift();
            isTimed = false;
            spent = 0;
        }
    }

    /** Has every call examined again. */
    synchronized void lift() {
        Arrays.fill(slots, false);
    }
}
