package dev.cortado.internal.runtime.schedule;

import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Something for a background thread to do, which a full heap cannot make it forget. If there is no memory to start it,
 * or it runs out part of the way, it is run again a little later. So {@link #perform} must be safe to repeat.
 */
public abstract class Action implements Runnable {
    /** A stack of the actions to run again, linked through {@link #next}. Guarded by the class. */
    private static volatile @Nullable Action postponed;

    /** Links the action into one list at a time, which so needs no memory. */
    @Nullable Action next;

    private final Executor threads;

    protected Action(Executor threads) {
        this.threads = threads;
    }

    public static Action of(Executor threads, Runnable body) {
        return new Action(threads) {
            @Override
            protected void perform() {
                body.run();
            }
        };
    }

    protected abstract void perform();

    @Override
    public final void run() {
        try {
            perform();
        } catch (OutOfMemoryError e) {
            postpone();
        }
    }

    /** Hands the action to its threads, and throws nothing. */
    public final void dispatch() {
        try {
            threads.execute(this);
        } catch (OutOfMemoryError e) {
            postpone();
        }
    }

    final void postpone() {
        synchronized (Action.class) {
            next = postponed;
            postponed = this;
        }
        Poller.wake();
    }

    /** Returns whether there were any. */
    static boolean retryPostponed() {
        if (postponed == null) {
            return false;
        }
        Action first;
        synchronized (Action.class) {
            first = postponed;
            postponed = null;
        }
        dispatchAll(first);
        return true;
    }

    static void dispatchAll(@Nullable Action first) {
        for (Action action = first; action != null; ) {
            Action after = action.next;
            action.next = null;
            action.dispatch();
            action = after;
        }
    }
}
