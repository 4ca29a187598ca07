package dev.cortado.internal.runtime;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;

/** Frees what the application has dropped without closing. A {@link Cleaner} watches through phantom references. */
public final class Cleanup {
    static final Logger LOG = System.getLogger("dev.cortado");

    private static final Cleaner CLEANER = Cleaner.create(body -> Daemons.newThread("gpu-stream-cleaner", body));

    private Cleanup() {}

    /** Closes {@code engine}, with a warning, if {@code executor} becomes unreachable before it is closed. */
    public static void watchExecutor(Object executor, Engine engine) {
        watch(executor, () -> {
            if (engine.close()) {
                LOG.log(Level.WARNING, "executor closed by cleaner; prefer try-with-resources");
            }
        });
    }

    /** Closes {@code route} once {@code stream} is unreachable. */
    public static void watchStream(Object stream, Route route) {
        watch(stream, () -> route.close(false));
    }

    static Cleaner.Cleanable watch(Object owner, Runnable action) {
        return CLEANER.register(owner, action);
    }
}
