package dev.cortado.internal.runtime.schedule;

import java.util.Collection;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that use one stream or array, in the order of the application's calls. Readers at the front are granted
 * access together, and a writer alone. It is guarded by its own monitor, and no method of it allocates.
 */
public final class AccessQueue {
    private static final AtomicLong RANKS = new AtomicLong();

    /** A task locks its queues in this order. */
    final long rank = RANKS.getAndIncrement();

    private @Nullable Access first;
    private @Nullable Access last;
    private long releases;

    /** One task's place in one queue. */
    static final class Access {
        final Task task;
        final AccessQueue queue;
        boolean writes;
        boolean isGranted;
        @Nullable Access before;
        @Nullable Access after;
        @Nullable Access nextOfTask;

        Access(Task task, AccessQueue queue, boolean writes) {
            this.task = task;
            this.queue = queue;
            this.writes = writes;
        }

        private boolean canBeGranted() {
            return before == null || (!writes && !before.writes && before.isGranted);
        }
    }

    public synchronized boolean isEmpty() {
        return first == null;
    }

    public synchronized boolean startsWith(Task task) {
        return first != null && first.task == task;
    }

    /** Returns how many tasks have left, which tells whether the queue is moving. */
    public synchronized long releases() {
        return releases;
    }

    /** The caller holds the monitor. */
    void add(Access access) {
        access.before = last;
        access.isGranted = access.canBeGranted();
        if (last == null) {
            first = access;
        } else {
            last.after = access;
        }
        last = access;
    }

    /** Pushes the tasks that this leaves with nothing to wait for onto the list {@code ready}, and returns that. */
    synchronized @Nullable Task remove(Access access, @Nullable Task ready) {
        Access before = access.before;
        Access after = access.after;
        if (before == null) {
            first = after;
        } else {
            before.after = after;
        }
        if (after == null) {
            last = before;
        } else {
            after.before = before;
        }
        access.before = null;
        access.after = null;
        releases++;
        for (; after != null && !after.isGranted && after.canBeGranted(); after = after.after) {
            after.isGranted = true;
            if (after.task.unblock()) {
                after.task.next = ready;
                ready = after.task;
            }
        }
        return ready;
    }

    /** Adds the nearest tasks that must leave before {@code access} is granted. */
    synchronized void addBlockers(Access access, Collection<Task> blockers) {
        for (Access ahead = access.isGranted ? null : access.before; ahead != null; ahead = ahead.before) {
            if (access.writes || ahead.writes) {
                blockers.add(ahead.task);
            }
            if (ahead.writes) {
                return;
            }
        }
    }
}
