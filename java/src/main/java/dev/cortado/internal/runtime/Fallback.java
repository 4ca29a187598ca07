package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.internal.Log;
import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Runs on the JVM what cannot run on the device, if the executor was asked to, and never silently. */
final class Fallback {
    private final Options options;
    private final LongAdder count = new LongAdder();
    private final Set<String> logged = ConcurrentHashMap.newKeySet();

    Fallback(Options options) {
        this.options = options;
    }

    boolean isEnabled() {
        return options.fallbackToJvm();
    }

    long count() {
        return count.sum();
    }

    /** Runs work on the calling thread, so that the fields it reads are those of the moment it was submitted. */
    <T> GpuFuture<T> run(Source source, GpuException reason, Route route) {
        note(reason);
        try {
            return ValueFuture.of(route, JvmRun.runTakingTurns(source, route, options.timeoutNanos()));
        } catch (GpuException e) {
            return ValueFuture.failed(route, e);
        }
    }

    /** Runs work that was refused when its turn came, or that follows such work. */
    @Nullable Object runInTurn(Source source, @Nullable GpuException reason) {
        note(reason);
        return JvmRun.runInTurn(source);
    }

    private void note(@Nullable GpuException reason) {
        count.increment();
        if (reason != null && logged.add(reason.getKind() + " " + reason.getKernel())) {
            String detail = reason.getCause() == null ? "" : " (" + reason.getCause().getMessage() + ")";
            Log.LOGGER.log(Level.WARNING, "running on the JVM instead: " + reason.getMessage() + detail);
        }
    }
}
