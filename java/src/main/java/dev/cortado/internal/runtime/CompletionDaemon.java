package dev.cortado.internal.runtime;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Completes work that nobody is waiting for, by asking the streams' events. A host callback would cost six launches,
 * and would never come after a device is lost. The thread parks for good when nothing has been in flight for a while.
 */
final class CompletionDaemon {
    private static final long SHORTEST_NANOS = 50_000;
    private static final long LONGEST_NANOS = 1_000_000;

    /** Waking the thread is a system call, which work that comes in a steady trickle should not pay each time. */
    private static final int IDLE_ROUNDS = 50;

    private static final Set<DeviceStream> STREAMS = ConcurrentHashMap.newKeySet();
    private static final Thread THREAD = Daemons.newThread("gpu-completion", CompletionDaemon::serve);

    private static volatile boolean workIssued;
    private static volatile boolean hurried;
    private static volatile boolean parked;

    static {
        THREAD.start();
    }

    private CompletionDaemon() {}

    static void watch(DeviceStream stream) {
        STREAMS.add(stream);
    }

    static void forget(DeviceStream stream) {
        STREAMS.remove(stream);
    }

    static void noteWorkIssued() {
        if (!workIssued) {
            workIssued = true;
        }
        if (parked) {
            LockSupport.unpark(THREAD);
        }
    }

    /** Asks more often for a while, because something depends on the answer. */
    static void hurry() {
        if (!hurried) {
            hurried = true;
            LockSupport.unpark(THREAD);
        }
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
