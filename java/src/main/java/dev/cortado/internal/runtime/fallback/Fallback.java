package dev.cortado.internal.runtime.fallback;

import dev.cortado.GpuException;
import dev.cortado.internal.Log;
import dev.cortado.internal.runtime.memory.Owner;
import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** Runs on the JVM what cannot run on the device, if the executor was asked to, and never silently. */
public final class Fallback {
    private final boolean isEnabled;
    private final LongAdder count = new LongAdder();
    private final Set<String> logged = ConcurrentHashMap.newKeySet();

    public Fallback(boolean isEnabled) {
        this.isEnabled = isEnabled;
    }

    public boolean isEnabled() {
        return isEnabled;
    }

    public long count() {
        return count.sum();
    }

    /** Runs work on the calling thread, so that the fields it reads are those of the moment it was submitted. */
    public JvmRun.Outcome run(Source source, GpuException reason, Owner owner) {
        count.increment();
        if (logged.add(reason.getKind() + " " + reason.getKernel())) {
            String detail = reason.getCause() == null ? "" : " (" + reason.getCause().getMessage() + ")";
            Log.LOGGER.log(Level.WARNING, "running on the JVM instead: " + reason.getMessage() + detail);
        }
        return JvmRun.run(source, owner);
    }
}
