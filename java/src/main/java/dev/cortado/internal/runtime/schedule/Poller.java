package dev.cortado.internal.runtime.schedule;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The thread that completes work which nobody is waiting for, by asking the streams' events. A host callback would cost
 * six launches, and would never come after a device is lost. It parks for good when nothing has been in flight for a
 * while, and ends with the last stream, so that it does not keep its class loader alive.
 */
public final class Poller {
    private static final long SHORTEST_NANOS = 50_000;
    private static final long LONGEST_NANOS = 1_000_000;

    /** Waking the thread is a system call, which work that comes in a steady trickle should not pay each time. */
    private static final int IDLE_ROUNDS = 50;

    /** Each retires what it can, and says whether it has work in flight. */
    private static final Set<BooleanSupplier> STREAMS = ConcurrentHashMap.newKeySet();

    private static volatile @Nullable Thread thread;
    private static volatile boolean woken;
    private static volatile boolean hurried;
    private static volatile boolean parked;

    private Poller() {}

    public static synchronized void watch(BooleanSupplier stream) {
        if (thread == null) {
            Thread started = Daemons.newThread("gpu-completion", Poller::serve);
            started.start();
            thread = started;
        }
        STREAMS.add(stream);
    }

    public static void forget(BooleanSupplier stream) {
        STREAMS.remove(stream);
        if (STREAMS.isEmpty()) {
            LockSupport.unpark(thread);
        }
    }

    /** Says that there is something new to look at. */
    public static void wake() {
        if (!woken) {
            woken = true;
        }
        if (parked) {
            LockSupport.unpark(thread);
        }
    }

    /** Asks more often for a while, because something depends on the answer. */
    public static void hurry() {
        if (!hurried) {
            hurried = true;
            LockSupport.unpark(thread);
        }
    }

    private static synchronized boolean endIfUnused() {
        if (STREAMS.isEmpty()) {
            thread = null;
        }
        return thread == null;
    }

    private static void serve() {
        long interval = LONGEST_NANOS;
        int idleRounds = 0;
        while (true) {
            idleRounds = pollAll() ? 0 : idleRounds + 1;
            interval = hurried ? SHORTEST_NANOS : Math.min(interval + interval / 4, LONGEST_NANOS);
            hurried = false;
            // An interrupt would turn every park into a spin.
            Thread.interrupted();
            if (idleRounds < IDLE_ROUNDS) {
                LockSupport.parkNanos(interval);
            } else if (endIfUnused()) {
                return;
            } else {
                parked = true;
                if (!woken) {
                    LockSupport.park();
                }
                parked = false;
            }
        }
    }

    /** Returns whether there is any reason to look again soon. */
    private static boolean pollAll() {
        boolean busy = woken;
        woken = false;
        try {
            busy |= Action.retryPostponed();
            for (BooleanSupplier stream : STREAMS) {
                busy |= stream.getAsBoolean();
            }
            return busy;
        } catch (RuntimeException | Error e) {
            // Most likely the heap is full. Whatever was cut short is still there for the next round.
            return true;
        }
    }
}
