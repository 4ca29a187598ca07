package dev.cortado.internal.runtime;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Completes work that nobody is waiting for, by asking the streams' events. A host callback would cost six launches,
 * and would never come after a device is lost. The thread parks for good when nothing has been in flight for a while,
 * and ends with the last stream, so that it does not keep its class loader alive.
 */
final class CompletionDaemon {
    private static final long SHORTEST_NANOS = 50_000;
    private static final long LONGEST_NANOS = 1_000_000;

    /** Waking the thread is a system call, which work that comes in a steady trickle should not pay each time. */
    private static final int IDLE_ROUNDS = 50;

    private static final Set<DeviceStream> STREAMS = ConcurrentHashMap.newKeySet();

    private static volatile @Nullable Thread thread;
    private static volatile boolean workIssued;
    private static volatile boolean hurried;
    private static volatile boolean parked;

    private CompletionDaemon() {}

    static synchronized void watch(DeviceStream stream) {
        if (thread == null) {
            Thread started = Daemons.newThread("gpu-completion", CompletionDaemon::serve);
            started.start();
            thread = started;
        }
        STREAMS.add(stream);
    }

    static void forget(DeviceStream stream) {
        STREAMS.remove(stream);
        if (STREAMS.isEmpty()) {
            LockSupport.unpark(thread);
        }
    }

    static void noteWorkIssued() {
        if (!workIssued) {
            workIssued = true;
        }
        if (parked) {
            LockSupport.unpark(thread);
        }
    }

    /** Asks more often for a while, because something depends on the answer. */
    static void hurry() {
        if (!hurried) {
            hurried = true;
            LockSupport.unpark(thread);
        }
    }

    private static synchronized boolean retireIfUnused() {
        if (STREAMS.isEmpty()) {
            thread = null;
        }
        return thread == null;
    }

    private static void serve() {
        long interval = LONGEST_NANOS;
        int idleRounds = 0;
        while (true) {
            boolean busy = workIssued;
            workIssued = false;
            for (DeviceStream stream : STREAMS) {
                busy |= stream.poll();
            }
            idleRounds = busy ? 0 : idleRounds + 1;
            interval = hurried ? SHORTEST_NANOS : Math.min(interval + interval / 4, LONGEST_NANOS);
            hurried = false;
            // An interrupt would turn every park into a spin.
            Thread.interrupted();
            if (idleRounds < IDLE_ROUNDS) {
                LockSupport.parkNanos(interval);
            } else if (retireIfUnused()) {
                return;
            } else {
                parked = true;
                if (!workIssued) {
                    LockSupport.park();
                }
                parked = false;
            }
        }
    }
}
