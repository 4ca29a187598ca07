package dev.cortado.internal.runtime.schedule;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sole access to some queues, which a thread has from when the completion ends until it calls {@link #release}. */
public final class Hold extends Task {
    /** Two threads that close the same cycle together must not both give way. */
    private static final Object CYCLE_CHECK = new Object();

    /** The holds of the same thread, this one included. It releases none while it is waiting for another. */
    private final Collection<Hold> siblings;

    private Hold(Collection<AccessQueue> queues, Collection<Hold> siblings) {
        this.siblings = siblings;
        queues.forEach(queue -> uses(queue, true));
    }

    /** Returns a hold that has been granted, or null if the queue has any other task. */
    public static @Nullable Hold tryAcquire(AccessQueue queue) {
        Hold hold = new Hold(List.of(queue), List.of());
        synchronized (queue) {
            if (!queue.isEmpty()) {
                return null;
            }
            hold.enrol();
        }
        return hold;
    }

    /**
     * Asks for access, and adds the hold to {@code held}, which must be safe for other threads to read. Returns null,
     * with nothing changed, if a task ahead is waiting for one of those.
     */
    public static @Nullable Hold request(Collection<AccessQueue> queues, Collection<Hold> held) {
        Hold hold = new Hold(queues, held);
        if (held.isEmpty()) {
            held.add(hold);
            hold.enrolOrForget();
        } else {
            synchronized (CYCLE_CHECK) {
                held.add(hold);
                hold.enrolOrForget();
                if (hold.awaitsItself()) {
                    held.remove(hold);
                    hold.release();
                    return null;
                }
            }
        }
        hold.start();
        return hold;
    }

    private void enrolOrForget() {
        try {
            enrol();
        } catch (StackOverflowError e) {
            siblings.remove(this);
            throw e;
        }
    }

    /** Lets the tasks behind go on, whether or not the hold was ever granted. */
    public void release() {
        dispatchAll(leave());
    }

    private boolean awaitsItself() {
        Set<Task> seen = new HashSet<>();
        Deque<Task> unvisited = new ArrayDeque<>();
        super.addBlockers(unvisited);
        while (!unvisited.isEmpty() && !seen.contains(this)) {
            Task task = unvisited.remove();
            if (seen.add(task)) {
                task.addBlockers(unvisited);
            }
        }
        return seen.contains(this);
    }

    @Override
    void addBlockers(Collection<Task> tasks) {
        super.addBlockers(tasks);
        tasks.addAll(siblings);
    }

    @Override
    protected boolean isBrief() {
        return true;
    }

    @Override
    protected boolean tryRun() {
        completion.end(null);
        return true;
    }

    @Override
    boolean keepsAccess() {
        return true;
    }
}
