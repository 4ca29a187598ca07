package dev.cortado.internal.runtime;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Log;
import dev.cortado.internal.compile.MathMode;
import dev.cortado.internal.runtime.fallback.Fallback;
import dev.cortado.internal.runtime.fallback.JvmRun;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.jni.Protocol;
import dev.cortado.internal.runtime.memory.Allocation;
import dev.cortado.internal.runtime.memory.Context;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.Transfers;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Cleanup;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Watchdog;
import dev.cortado.internal.runtime.stream.Device;
import dev.cortado.internal.runtime.stream.Reclaimer;
import dev.cortado.internal.runtime.stream.Stream;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** An executor that has a device. */
final class DeviceEngine extends Device implements Engine {
    final Fallback fallback;
    final MathMode math;
    final LongAdder compilations = new LongAdder();

    private final DeviceRoute defaultRoute;

    /** Stages that are waiting for a host stage, and are not on any stream yet. */
    private final Set<Completion> deferred = ConcurrentHashMap.newKeySet();

    /** Keeps a stream or a page-locked buffer from being made as the executor closes. */
    private final ReentrantLock opening = new ReentrantLock();

    private final Completion shutDown = new Completion();

    private DeviceEngine(Context context, Options options) {
        super(context, options.timeoutNanos(), options.profiling());
        fallback = new Fallback(options.fallbackToJvm());
        math = options.math();
        defaultRoute = new DeviceRoute(this);
    }

    static DeviceEngine open(int ordinal, Options options) {
        // A class that failed to initialise for want of heap or stack would be lost for good, so that is done now.
        Failure.expected(Watchdog.stillStuck());
        Context context = new Context(ordinal, options.memoryLimit(), options.profiling(), Devices.libraryPath());
        try {
            return new DeviceEngine(context, options);
        } catch (RuntimeException e) {
            context.release();
            throw e;
        }
    }

    @Override
    public DeviceRoute defaultRoute() {
        return defaultRoute;
    }

    @Override
    public Route newRoute() {
        return whileOpen(() -> new DeviceRoute(this));
    }

    @Override
    public ByteBuffer allocatePageLocked(int bytes) {
        return whileOpen(() -> context.allocatePageLocked(bytes));
    }

    @Override
    public boolean isAvailable() {
        return !isClosed() && !isLost() && !watchdog.isStuck();
    }

    @Override
    public long contextHandle() {
        return isAvailable() ? context.handle : 0;
    }

    @Override
    public long[] stats() {
        long[] stats = context.stats().clone();
        stats[Protocol.STAT_COMPILATIONS] = compilations.sum();
        stats[Protocol.STAT_JVM_FALLBACKS] = fallback.count();
        return stats;
    }

    void cancelOnClose(Completion submitted) {
        deferred.add(submitted);
        submitted.onDone(Action.of(Daemons.AT_ONCE, () -> deferred.remove(submitted)));
        if (isClosed()) {
            cancel(submitted);
        }
    }

    private void cancel(Completion submitted) {
        String message = "the executor was closed before this stage was issued";
        Failure reason = defaultRoute.failures().add(Failures.of(Kind.CANCELLED, message));
        if (!submitted.cancel(reason)) {
            reason.deliver();
        }
    }

    @Override
    public void closeAfter(Object user) {
        Cleanup.watchUntil(context.released, user, () -> {
            // This also runs as a close ends, which it must not wait for.
            if (!isClosed() && closeOnce()) {
                Log.LOGGER.log(Level.WARNING, "executor closed by cleaner; prefer try-with-resources");
            }
        });
    }

    @Override
    public void close() {
        closeOnce();
    }

    /** Returns whether this call was the first. */
    private boolean closeOnce() {
        Native.requireStack();
        JvmRun.releaseArrays();
        boolean isFirst;
        opening.lock();
        try {
            isFirst = !isClosed();
            markClosed();
        } finally {
            opening.unlock();
        }
        if (!isFirst) {
            // Each wait of the first call has a limit.
            shutDown.awaitUninterruptibly(Long.MAX_VALUE);
            return false;
        }
        try {
            shutDown();
        } finally {
            shutDown.end(null);
        }
        return true;
    }

    private void shutDown() {
        deferred.forEach(this::cancel);
        List<Stream> open = List.copyOf(streams);
        open.forEach(Stream::beginClosing);
        boolean finished = open.stream().allMatch(stream -> watchdog.awaitWhileMoving(stream.released));
        if (!finished) {
            Log.LOGGER.log(Level.WARNING, "closing an executor whose device is stuck; its unfinished work has failed");
            Native.contextAbandon(context.handle);
            String message = "the executor was closed while the device was stuck";
            Failure failure = failures.add(Failures.of(Kind.TIMEOUT, message));
            open.forEach(stream -> stream.abandon(failure));
        }
        failures.flush();
        finished = evacuate(finished);
        context.release();
        if (finished && context.allocations.isEmpty()) {
            context.released.awaitUninterruptibly(watchdog.timeoutNanos);
        }
    }

    /** Moves what the application can still reach to the host. Returns whether that was done in time. */
    private boolean evacuate(boolean wait) {
        Reclaimer.collectIfWorthwhile(context);
        boolean onTime = wait;
        for (Allocation allocation : context.allocations) {
            DeviceArray array = allocation.array();
            if (array == null) {
                allocation.free();
            } else {
                Completion eviction = Transfers.evict(array);
                onTime = onTime && eviction.awaitUninterruptibly(watchdog.timeoutNanos);
            }
        }
        return onTime;
    }

    private <T> T whileOpen(Supplier<T> action) {
        Native.requireStack();
        opening.lock();
        try {
            requireOpen();
            return action.get();
        } finally {
            opening.unlock();
        }
    }
}
