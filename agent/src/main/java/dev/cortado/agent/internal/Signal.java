package dev.cortado.agent.internal;

import java.util.concurrent.TimeUnit;

/**
 * Something that happens once, for which an application's thread may wait unnoticed. It is a monitor, since the locks
 * and latches of {@code java.util.concurrent} would use up an {@code unpark} that was meant for the application.
 */
final class Signal {
    private volatile boolean isGiven;

    static Signal given() {
        Signal signal = new Signal();
        signal.give();
        return signal;
    }

    boolean isGiven() {
        return isGiven;
    }

    synchronized void give() {
        isGiven = true;
        notifyAll();
    }

    /** Waits as the method itself would have computed: an interrupt neither ends it nor is lost. */
    synchronized void await(long nanos) {
        long start = System.nanoTime();
        boolean interrupted = false;
        for (long left = nanos; left > 0 && !isGiven; left = nanos - (System.nanoTime() - start)) {
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
