package dev.cortado.internal.runtime.schedule;

import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Frees what the application has dropped without closing. A {@link Cleaner} watches through phantom references.
 *
 * <p>Its thread and its actions keep this class's loader alive. So a watch ends when its object is released, and with
 * nothing to watch the cleaner is left to the collector, which ends the thread.
 */
public final class Cleanup {
    private static WeakReference<@Nullable Cleaner> latest = new WeakReference<>(null);
    private static @Nullable Cleaner inUse;
    private static long watches;

    private Cleanup() {}

    /** {@code close} must do nothing once {@code released} has ended. */
    public static void watchUntil(Completion released, Object owner, Runnable close) {
        released.onDone(Action.of(Daemons.AT_ONCE, watch(owner, close)::clean));
    }

    public static Cleaner.Cleanable watch(Object owner, Runnable action) {
        Runnable thenEnd = () -> {
            try {
                action.run();
            } finally {
                endWatch();
            }
        };
        Cleaner cleaner = beginWatch();
        try {
            return cleaner.register(owner, thenEnd);
        } catch (OutOfMemoryError e) {
            endWatch();
            throw e;
        }
    }

    private static synchronized Cleaner beginWatch() {
        if (inUse == null) {
            inUse = latest.get();
        }
        if (inUse == null) {
            inUse = Cleaner.create(body -> Daemons.newThread("gpu-stream-cleaner", body));
            latest = new WeakReference<>(inUse);
        }
        watches++;
        return inUse;
    }

    private static synchronized void endWatch() {
        if (--watches == 0) {
            inUse = null;
        }
    }
}
