package dev.cortado.internal.runtime;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A step that takes its turn on streams and arrays, in the order in which the application called.
 *
 * <p>Turns order only the issuing of work: once a task has queued its operations it steps aside, and the device's own
 * events order the rest. A task whose turn has come runs on the calling thread if it need not wait, and otherwise on a
 * worker. All turns are taken under one lock, so a task waits only for earlier ones and there can be no cycle. Only a
 * {@link Reservation} takes a turn later, and it checks for one.
 */
abstract class Task {
    /** Guards every {@link Gate} and {@link Turns}. Nothing that waits or calls out is done under it. */
    static final Object ORDER = new Object();

    /** Opens when this task has run. */
    final Gate gate = new Gate();

    private final List<Gate> held = new ArrayList<>(4);

    /** Counts the gates awaited, and one more until the task is started. */
    private int blockers = 1;

    /** Open when nobody holds it. It does not refer to its holders, so it keeps no finished task alive. */
    static final class Gate {
        private int holders;
        private @Nullable List<Task> waiting;

        boolean isOpen() {
            return holders == 0;
        }
    }

    /** Takes the task's turns, under {@link #ORDER}. If it throws, it must have taken none. */
    abstract void takeTurns();

    /** Does the work, and throws nothing. Returns false, to be called again, if it would wait and may not. */
    abstract boolean run(boolean mayWait);

    /** Whether {@link #run} never waits, so that whoever unblocks the task can run it there and then. */
    boolean isInstant() {
        return false;
    }

    /** Called on the scheduling thread when the task is about to be left to another. */
    void onDeferred() {}

    /** Called once the task has stepped aside, and the instant tasks behind it have run. */
    void onFinished() {}

    /** Called on the scheduling thread before the task takes its turns. */
    void onScheduling() {}

    /** Returns the gates that the task does not hold, but whose holder is waiting for it. */
    List<Gate> alsoDelays() {
        return List.of();
    }

    final void schedule() {
        onScheduling();
        boolean ready;
        synchronized (ORDER) {
            enrol();
            ready = blockers == 1;
        }
        if (ready) {
            begin();
        } else {
            start();
        }
    }

    /** The first half of {@link #schedule}, for tasks that must take their turns together. */
    final void enrol() {
        takeTurns();
        hold(gate);
    }

    /** The second half. */
    final void start() {
        onDeferred();
        boolean ready;
        synchronized (ORDER) {
            ready = --blockers == 0;
        }
        if (ready) {
            begin();
        }
    }

    /** The second half, for a worker whose task has nothing ahead of it: there may be no other worker to be had. */
    final void runHere() {
        run(true);
        finish(false);
    }

    final void await(@Nullable Gate other) {
        if (other != null && !other.isOpen()) {
            if (other.waiting == null) {
                other.waiting = new ArrayList<>(2);
            }
            other.waiting.add(this);
            blockers++;
        }
    }

    final void hold(Gate other) {
        other.holders++;
        held.add(other);
    }

    /** Under the order lock. Returns the gates that cannot open before this task has run. */
    final Set<Gate> gatesBehind() {
        Set<Gate> behind = new HashSet<>();
        Deque<Gate> unvisited = new ArrayDeque<>(held);
        while (!unvisited.isEmpty()) {
            Gate next = unvisited.remove();
            if (behind.add(next) && next.waiting != null) {
                for (Task task : next.waiting) {
                    unvisited.addAll(task.held);
                    unvisited.addAll(task.alsoDelays());
                }
            }
        }
        return behind;
    }

    private void begin() {
        if (run(false)) {
            finish(false);
        } else {
            onDeferred();
            Daemons.WORKERS.execute(this::work);
        }
    }

    private void work() {
        for (Task task = this; task != null; task = task.finish(true)) {
            task.run(true);
        }
    }

    /** Steps aside and sets off the tasks that this unblocks, keeping one for the calling thread if asked. */
    private @Nullable Task finish(boolean keepOne) {
        Task kept = null;
        Deque<Task> ready = release(null);
        while (ready != null && !ready.isEmpty()) {
            Task next = ready.remove();
            if (next.isInstant()) {
                next.run(false);
                next.release(ready);
            } else if (keepOne && kept == null) {
                kept = next;
            } else {
                Daemons.WORKERS.execute(next::work);
            }
        }
        onFinished();
        return kept;
    }

    private @Nullable Deque<Task> release(@Nullable Deque<Task> ready) {
        synchronized (ORDER) {
            for (Gate released : held) {
                if (--released.holders > 0 || released.waiting == null) {
                    continue;
                }
                for (Task next : released.waiting) {
                    if (--next.blockers == 0) {
                        ready = ready == null ? new ArrayDeque<>() : ready;
                        ready.add(next);
                    }
                }
                released.waiting = null;
            }
        }
        return ready;
    }
}
