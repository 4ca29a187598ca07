package dev.cortado.internal.runtime.schedule;

import dev.cortado.internal.Log;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.schedule.AccessQueue.Access;
import java.lang.System.Logger.Level;
import java.util.Collection;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A step that uses streams and arrays in the order in which the application called.
 *
 * <p><b>Order.</b> Each stream and array has an {@link AccessQueue}. A task joins all of its queues at once, holding
 * their locks, so it waits only for earlier tasks and there can be no cycle. Queues order only the issuing of work: a
 * task leaves them once it has queued its operations, and the device's own events order the rest.
 *
 * <p><b>Threads.</b> A task with nothing ahead of it is tried on the calling thread. If it has to wait, for a queue or
 * for anything else, a worker runs it. A worker may block, but only for work that has been issued, and it retires that
 * work itself if nobody else does. So a full pool cannot deadlock.
 *
 * <p><b>Errors.</b> {@link #enrol} is the point of no return. It first has the JVM check that there is stack to spare,
 * so an overflow comes before it or not at all. Past it, the caller is thrown nothing: whatever goes wrong on its
 * thread sends the task to a worker, and a worker that runs out of heap tries again later. So running a task must be
 * safe to repeat from wherever it stopped, and leaving the queues allocates nothing.
 */
public abstract class Task extends Action {
    private static final AtomicIntegerFieldUpdater<Task> BLOCKERS =
            AtomicIntegerFieldUpdater.newUpdater(Task.class, "blockers");

    /** Unless a subclass says otherwise, it ends once the task has left its queues, so a waiter finds them free. */
    public final Completion completion = new Completion();

    /** When the application made its call, on the clock of {@link Failure}. */
    public final long time = Failure.now();

    /** Set by a task that has failed, before it leaves its queues. */
    protected @Nullable Failure failure;

    /** In the order of their queues' ranks. */
    private @Nullable Access accesses;

    /** Where the search for the next queue's place starts if it can. Many queues mostly come in about their order. */
    private @Nullable Access lastDeclared;

    /** Counts the accesses not yet granted and the events awaited, and one more until the task is started. */
    private volatile int blockers = 1;

    protected Task() {
        super(Daemons.WORKERS);
    }

    /** Returns issued work that has to end before the task can run, if there is any. */
    protected @Nullable Completion obstacle() {
        return null;
    }

    /** Does the work unless that means waiting, and returns whether it did. There is no {@link #obstacle}. */
    protected abstract boolean tryRun();

    /** Does the work, on a worker that has waited for every {@link #obstacle}. */
    protected void runWaiting() {
        tryRun();
    }

    /** Takes the place of the work, on a worker, when that has thrown something other than running out of heap. */
    protected void onError(Throwable error) {
        Log.LOGGER.log(Level.ERROR, "a step of Cortado's runtime failed", error);
    }

    /** Whether {@link #tryRun} always succeeds quickly, so that whoever unblocks the task can run it there and then. */
    protected boolean isBrief() {
        return false;
    }

    /** Called with all the queues locked, just before the task joins them. It may throw, to keep the task out. */
    protected void admit() {}

    /** Called on the starting thread before another thread can run the task, or finish what it has begun. */
    protected void onHandOver(boolean hasRun) {}

    /** Called when a task that is not brief has run. It must call {@link #leave}, and must not throw. */
    protected @Nullable Task finish() {
        Task ready = keepsAccess() ? null : leave();
        completion.end(failure);
        return ready;
    }

    /** Whether the task stays in its queues after it has run. */
    boolean keepsAccess() {
        return false;
    }

    /** Declares a queue, before {@link #enrol}. */
    public final void uses(AccessQueue queue, boolean writes) {
        Access before = lastDeclared != null && lastDeclared.queue.rank < queue.rank ? lastDeclared : null;
        Access after = before == null ? accesses : before.nextOfTask;
        while (after != null && after.queue.rank < queue.rank) {
            before = after;
            after = after.nextOfTask;
        }
        if (after != null && after.queue == queue) {
            after.writes |= writes;
            return;
        }
        Access added = new Access(this, queue, writes);
        added.nextOfTask = after;
        lastDeclared = before == null ? added : before;
        if (before == null) {
            accesses = added;
        } else {
            before.nextOfTask = added;
        }
    }

    /** Makes the task wait for {@code event} too, before {@link #enrol}. That event must not wait for this task. */
    protected final void awaits(Completion event) {
        Native.requireStack();
        Action listener = Action.of(Daemons.AT_ONCE, () -> {
            if (unblock()) {
                dispatch();
            }
        });
        BLOCKERS.incrementAndGet(this);
        event.onDone(listener);
    }

    public final void schedule() {
        enrol();
        start();
    }

    /** The first half of {@link #schedule}. If it throws, the task has joined no queue. */
    public final void enrol() {
        Native.requireStack();
        lockAndJoin(accesses);
    }

    /** Enrols two tasks that use only {@code queue}, with no other between them. */
    public static void enrolBoth(AccessQueue queue, Task first, Task second) {
        Native.requireStack();
        synchronized (queue) {
            first.lockAndJoin(first.accesses);
            second.lockAndJoin(second.accesses);
        }
    }

    private void lockAndJoin(@Nullable Access unlocked) {
        if (unlocked != null) {
            synchronized (unlocked.queue) {
                lockAndJoin(unlocked.nextOfTask);
            }
            return;
        }
        admit();
        for (Access access = accesses; access != null; access = access.nextOfTask) {
            access.queue.add(access);
            if (!access.isGranted) {
                BLOCKERS.incrementAndGet(this);
            }
        }
    }

    /** The second half. */
    public final void start() {
        boolean isFree = blockers == 1;
        if (!isFree) {
            handOver(false);
        }
        if (isFree || unblock()) {
            boolean hasRun = attempt();
            handOver(hasRun);
            if (hasRun) {
                dispatchAll(finish());
            } else {
                dispatch();
            }
        }
    }

    private void handOver(boolean hasRun) {
        try {
            onHandOver(hasRun);
        } catch (OutOfMemoryError e) {
            // Only the detail of a failure's report depends on it.
        }
    }

    private boolean attempt() {
        try {
            return obstacle() == null && tryRun();
        } catch (RuntimeException | Error e) {
            // The worker meets it again, unless it has passed.
            return false;
        }
    }

    /** The worker goes on with one of the tasks that this unblocks, which spares waking another. */
    @Override
    protected final void perform() {
        for (Task task = this; task != null && task.runOrPostpone(); ) {
            task = task.finish();
            if (task != null) {
                Action others = task.next;
                task.next = null;
                dispatchAll(others);
            }
        }
    }

    private boolean runOrPostpone() {
        try {
            try {
                for (Completion obstacle; (obstacle = obstacle()) != null; ) {
                    obstacle.join();
                }
                runWaiting();
            } catch (OutOfMemoryError e) {
                throw e;
            } catch (RuntimeException | Error e) {
                onError(e);
            }
            return true;
        } catch (RuntimeException | Error e) {
            postpone();
            return false;
        }
    }

    /** Leaves the queues and runs the brief tasks that this unblocks. Returns a list of the others. */
    protected final @Nullable Task leave() {
        Task ready = unlink(null);
        Task forWorkers = null;
        while (ready != null) {
            Task task = ready;
            ready = (Task) task.next;
            task.next = null;
            if (!task.isBrief() || !task.attempt()) {
                task.next = forWorkers;
                forWorkers = task;
            } else if (!task.keepsAccess()) {
                ready = task.unlink(ready);
            }
        }
        return forWorkers;
    }

    private @Nullable Task unlink(@Nullable Task ready) {
        for (Access access = accesses; access != null; access = access.nextOfTask) {
            ready = access.queue.remove(access, ready);
        }
        // A finished task must not keep the queues, and through them later tasks, alive.
        accesses = null;
        lastDeclared = null;
        return ready;
    }

    /** Returns whether no task is ahead of this one in any queue. */
    public final boolean hasAccess() {
        Access access = accesses;
        while (access != null && access.isGranted) {
            access = access.nextOfTask;
        }
        return access == null;
    }

    final boolean unblock() {
        return BLOCKERS.decrementAndGet(this) == 0;
    }

    /** Adds the tasks that this one is directly waiting for. */
    void addBlockers(Collection<Task> tasks) {
        for (Access access = accesses; access != null; access = access.nextOfTask) {
            access.queue.addBlockers(access, tasks);
        }
    }

    /**
     * Returns a task that makes one change to what {@code queue} guards, which must be safe to repeat. If that is not
     * brief, a worker makes it, and the task's completion says when.
     */
    public static Task of(AccessQueue queue, boolean isBrief, Runnable change) {
        Task task = new Task() {
            @Override
            protected boolean isBrief() {
                return isBrief;
            }

            @Override
            protected boolean tryRun() {
                if (isBrief) {
                    change.run();
                }
                return isBrief;
            }

            @Override
            protected void runWaiting() {
                change.run();
            }
        };
        task.uses(queue, true);
        return task;
    }
}
