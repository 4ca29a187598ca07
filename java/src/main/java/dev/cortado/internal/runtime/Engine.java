package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Log;
import dev.cortado.internal.compile.KeptData;
import dev.cortado.internal.compile.MathMode;
import dev.cortado.internal.runtime.fallback.JvmRun;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.jni.Protocol;
import dev.cortado.internal.runtime.memory.Context;
import dev.cortado.internal.runtime.schedule.Cleanup;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Watchdog;
import dev.cortado.internal.runtime.stream.Device;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The state behind a {@code GpuExecutor}. It does not refer to the executor, which can so be found abandoned. */
public final class Engine {
    final Options options;
    final Watchdog watchdog;
    final LongAdder compilations = new LongAdder();

    /** Null if there is none. All work then fails, or falls back to the JVM. */
    final @Nullable Device device;

    /** The failures that belong to no stream of a device, or to one that has been released. */
    final Failure.Unretrieved failures = new Failure.Unretrieved();

    /** Why there is no device. */
    private final @Nullable Throwable missing;

    private final Route defaultRoute;
    private final LongAdder fallbacks = new LongAdder();

    /** Why work has not run on a device. Each cause is logged once. */
    private final Set<String> causes = ConcurrentHashMap.newKeySet();

    /** What an executor's builder was told. */
    public record Options(
            long timeoutNanos, long memoryLimit, boolean fallbackToJvm, boolean profiling, MathMode math) {
        public static final Options DEFAULT =
                new Options(Watchdog.DEFAULT_TIMEOUT_NANOS, Long.MAX_VALUE, false, false, MathMode.EXACT);
    }

    /** Takes either an open context, or why there is none. */
    Engine(Options options, @Nullable Context context, @Nullable Throwable missing) {
        this.options = options;
        this.missing = missing;
        device = context == null ? null : new Device(context, options.timeoutNanos, options.profiling, failures);
        watchdog = device == null ? new Watchdog(options.timeoutNanos, () -> false) : device.watchdog;
        defaultRoute = new Route(this);
    }

    /** Returns the stream that the executor's own methods use. */
    public Route defaultRoute() {
        return defaultRoute;
    }

    /** Returns a new stream. */
    public Route newRoute() {
        return device == null ? defaultRoute : device.whileOpen(() -> new Route(this));
    }

    /** Returns zeroed host memory in the platform's byte order. */
    public ByteBuffer allocatePageLocked(int bytes) {
        return device == null
                ? ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder())
                : device.whileOpen(() -> device.context.allocatePageLocked(bytes));
    }

    /** Returns whether work submitted now would reach a device. */
    public boolean isAvailable() {
        return device != null && device.isAvailable();
    }

    /** Returns the handle of the device while it is available, and otherwise 0. */
    public long contextHandle() {
        return device != null && device.isAvailable() ? device.context.handle : 0;
    }

    /** Returns the totals so far, as the {@code STAT_} constants of the protocol number them. */
    public long[] stats() {
        long[] stats = device == null ? new long[Protocol.STAT_COUNT] : device.context.stats().clone();
        stats[Protocol.STAT_COMPILATIONS] = compilations.sum();
        stats[Protocol.STAT_JVM_FALLBACKS] = fallbacks.sum();
        return stats;
    }

    /** Waits for submitted work and releases the device. */
    public void close() {
        if (device == null) {
            failures.flush();
        } else {
            Native.requireStack();
            JvmRun.releaseArrays();
            device.close();
        }
    }

    /** Closes the executor, with a warning, if {@code user} becomes unreachable first. */
    public void closeAfter(Object user) {
        if (device != null) {
            Cleanup.watchUntil(device.context.released, user, () -> {
                // This also runs as a close ends, which it must not wait for.
                if (!device.isClosed() && device.close()) {
                    Log.LOGGER.log(Level.WARNING, "executor closed by cleaner; prefer try-with-resources");
                }
            });
        }
    }

    GpuException noDevice() {
        return Failures.of(Kind.NO_DEVICE, "no CUDA device available", null, null, missing);
    }

    /** Returns the failure of one piece of work that has no device. They are logged together, and not one by one. */
    Failure failForNoDevice() {
        if (causes.add("no device")) {
            String cause = requireNonNull(missing).getMessage();
            Log.LOGGER.log(Level.WARNING, "no device, so submitted work does not run: " + cause);
        }
        return new Failure(noDevice());
    }

    /** Warns, once for each piece of data, of work that cannot use the device's copy. */
    void noteDetour(KeptData data) {
        if (causes.add(data.toString())) {
            Log.LOGGER.log(Level.WARNING, data + " is kept, but goes through the heap for some work, which is slow."
                    + " That work replaces its rows or objects, writes a field of a single one, or takes them in"
                    + " another array or list than was kept.");
        }
    }

    void noteFallback(GpuException reason) {
        fallbacks.increment();
        if (causes.add(reason.getKind() + " " + reason.getKernel())) {
            String detail = reason.getCause() == null ? "" : " (" + reason.getCause().getMessage() + ")";
            Log.LOGGER.log(Level.WARNING, "running on the JVM instead: " + reason.getMessage() + detail);
        }
    }
}
