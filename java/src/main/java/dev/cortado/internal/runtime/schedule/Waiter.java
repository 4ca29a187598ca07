package dev.cortado.internal.runtime.schedule;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import java.util.concurrent.TimeUnit;

/** How long a call of the application's waits, and what it means when the time runs out. */
public interface Waiter {
    /** Waits for work to end, in any way. Throws if the wait times out or is interrupted. */
    void await(Completion work);

    /** Waits for work to succeed, or delivers its failure. */
    default void require(Completion work) {
        await(work);
        Failure failure = work.failure();
        if (failure != null) {
            throw failure.deliver();
        }
    }

    /** As {@link #require}, for the runtime's own use: it throws {@link Failure.Inherited}, and delivers nothing. */
    default void requireOrInherit(Completion work) {
        await(work);
        Failure failure = work.failure();
        if (failure != null) {
            throw new Failure.Inherited(failure);
        }
    }

    /** Returns a waiter whose waits all end within {@code nanos} from now. */
    static Waiter within(long nanos) {
        long start = System.nanoTime();
        long limit = Math.max(0, nanos);
        return work -> {
            if (!ends(work, limit - (System.nanoTime() - start))) {
                throw timedOut(limit);
            }
        };
    }

    /** Returns whether the work ends within {@code nanos}. */
    static boolean ends(Completion work, long nanos) {
        try {
            return work.await(nanos);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Failures.of(Kind.CANCELLED, "interrupted while waiting; the awaited work goes on", null, null, e);
        }
    }

    static GpuException timedOut(long nanos) {
        return Failures.of(Kind.TIMEOUT, "the work is not done after " + TimeUnit.NANOSECONDS.toMillis(nanos) + " ms");
    }
}
