package dev.cortado.internal.compile;

import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.schedule.Daemons;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs a few tasks on the calling thread and on the workers that join in. The caller waits for the tasks that they have
 * taken, and never for a worker to start. Unlike a parallel stream, it leaves no task running when one throws.
 */
final class Crew implements Runnable {
    private static final int MOST_HELPERS = Runtime.getRuntime().availableProcessors() - 1;

    /** Of all crews, so that many callers at once do not crowd the cores. */
    private static final AtomicInteger HELPERS = new AtomicInteger();

    /** Each thread wakes this many, which is sooner done than the caller waking them all. */
    private static final int RECRUITS = 3;

    private static final long SPIN_NANOS = 300_000;
    private static final long NAP_NANOS = 20_000;

    private final int count;
    private final AtomicInteger claimed = new AtomicInteger();
    private final AtomicInteger ended = new AtomicInteger();
    private final AtomicInteger recruited = new AtomicInteger();
    private volatile @Nullable IntConsumer task;
    private volatile @Nullable Throwable thrown;

    private Crew(int count, IntConsumer task) {
        this.count = count;
        this.task = task;
    }

    static void run(int count, IntConsumer task) {
        // Every task that is claimed must be counted, and then waited for, however little stack the tasks leave.
        Native.requireStack();
        Crew crew = new Crew(count, task);
        crew.work();
        for (long start = System.nanoTime(); crew.ended.get() < count; ) {
            if (System.nanoTime() - start < SPIN_NANOS) {
                Thread.onSpinWait();
            } else {
                LockSupport.parkNanos(NAP_NANOS);
            }
        }
        crew.task = null;
        if (crew.thrown instanceof RuntimeException e) {
            throw e;
        } else if (crew.thrown instanceof Error e) {
            throw e;
        }
    }

    @Override
    public void run() {
        try {
            work();
        } finally {
            HELPERS.decrementAndGet();
        }
    }

    private void work() {
        recruit();
        IntConsumer each = task;
        for (int at; each != null && (at = claimed.getAndIncrement()) < count; ended.incrementAndGet()) {
            try {
                if (thrown == null) {
                    each.accept(at);
                }
            } catch (RuntimeException | Error e) {
                thrown = e;
            }
        }
    }

    private void recruit() {
        for (int more = 0; more < RECRUITS && claimed.get() < count && recruited.incrementAndGet() < count; more++) {
            boolean isOnItsWay = false;
            try {
                if (HELPERS.incrementAndGet() <= MOST_HELPERS) {
                    Daemons.WORKERS.execute(this);
                    isOnItsWay = true;
                }
            } catch (RuntimeException | OutOfMemoryError noThread) {
                // Those who are there do the work.
            }
            if (!isOnItsWay) {
                HELPERS.decrementAndGet();
                return;
            }
        }
    }
}
