package dev.cortado.internal.runtime;

import dev.cortado.internal.Log;
import java.lang.System.Logger.Level;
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

    /** Closes {@code engine}, with a warning, if {@code executor} becomes unreachable before it is closed. */
    public static void watchExecutor(Object executor, Engine engine) {
        if (engine instanceof DeviceEngine device) {
            watchUntil(device.released, executor, () -> {
                // This also runs as a close ends, which it must not wait for.
                if (!device.isClosed() && device.close()) {
                    Log.LOGGER.log(Level.WARNING, "executor closed by cleaner; prefer try-with-resources");
                }
            });
        }
    }

    /** Closes {@code route} once {@code stream} is unreachable. */
    public static void watchStream(Object stream, Route route) {
        if (route instanceof DeviceStream device) {
            watchUntil(device.released, stream, () -> device.close(false));
        }
    }

    /** {@code close} must do nothing once {@code released} has ended. */
    static void watchUntil(Completion released, Object owner, Runnable close) {
        released.onDone(watch(owner, close)::clean);
    }

    static Cleaner.Cleanable watch(Object owner, Runnable action) {
        return beginWatch().register(owner, () -> {
            try {
                action.run();
            } finally {
                endWatch();
            }
        });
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
