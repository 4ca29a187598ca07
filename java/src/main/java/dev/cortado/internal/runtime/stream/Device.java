package dev.cortado.internal.runtime.stream;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Log;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.Allocation;
import dev.cortado.internal.runtime.memory.Context;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.Transfers;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Watchdog;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the streams of one executor share, and how they are closed together. */
public final class Device {
    public final Context context;
    public final Watchdog watchdog;


    /** Run as the executor closes, once its work is done. Added to only {@link #whileOpen}. */
    public final Set<Runnable> closing = ConcurrentHashMap.newKeySet();

    final boolean isProfiling;

    /** The failures that belong to no stream, or to one that has been released. */
    final Failure.Unretrieved failures;

    /** Those that have not been released. */
    final Set<Stream> streams = ConcurrentHashMap.newKeySet();

    /** How many pieces of work are looking for device memory. */
    final AtomicInteger reclaimers = new AtomicInteger();

    /** Stages that are waiting for a host stage, and are not on any stream yet. */
    private final Set<Completion> deferred = ConcurrentHashMap.newKeySet();

    /** Its monitor keeps a stream or a page-locked buffer from being made as closing begins. */
    private final Object opening = new Object();

    private final Completion shutDown = new Completion();
    private volatile boolean isClosed;
    private volatile @Nullable Failure loss;

    public Device(Context context, long timeoutNanos, boolean isProfiling, Failure.Unretrieved failures) {
        this.context = context;
        this.isProfiling = isProfiling;
        this.failures = failures;
        watchdog = new Watchdog(timeoutNanos, () -> {
            streams.forEach(Stream::poll);
            return streams.stream().anyMatch(Stream::isBusy);
        });
    }

    public boolean isClosed() {
        return isClosed;
    }

    public boolean isAvailable() {
        return !isClosed && loss == null && !watchdog.isStuck();
    }

    void requireOpen() {
        if (isClosed) {
            throw new IllegalStateException("the executor is closed");
        }
    }

    public <T> T whileOpen(Supplier<T> action) {
        Native.requireStack();
        synchronized (opening) {
            requireOpen();
            return action.get();
        }
    }

    /** A lost device fails all work for one reason, which is worth logging only once. */
    synchronized Failure failure(GpuException exception, Failure.Unretrieved log) {
        if (exception.getKind() != Kind.DEVICE_LOST) {
            return log.add(exception);
        }
        loss = loss == null ? log.add(exception) : loss;
        return loss;
    }

    /** Has closing cancel a stage that is still waiting for its argument. */
    public void cancelOnClose(Completion submitted) {
        deferred.add(submitted);
        submitted.onDone(Action.of(Daemons.AT_ONCE, () -> deferred.remove(submitted)));
        if (isClosed) {
            cancel(submitted);
        }
    }

    private void cancel(Completion submitted) {
        String message = "the executor was closed before this stage was issued";
        Failure reason = failures.add(Failures.of(Kind.CANCELLED, message));
        if (!submitted.cancel(reason)) {
            reason.deliver();
        }
    }

    /** Waits for the work, and releases the device. Returns whether this call was the first. */
    public boolean close() {
        boolean isFirst;
        synchronized (opening) {
            isFirst = !isClosed;
            isClosed = true;
        }
        if (!isFirst) {
            // Each wait of the first call has a limit.
            shutDown.join();
            return false;
        }
        try {
            boolean hasFinished = closeStreams();
            closing.forEach(Runnable::run);
            boolean isOnTime = evacuate(hasFinished);
            context.release();
            if (isOnTime && context.allocations.isEmpty()) {
                context.released.awaitUninterruptibly(watchdog.timeoutNanos);
            }
            return true;
        } finally {
            shutDown.end(null);
        }
    }

    /** Returns whether their work has finished. If the device is stuck, the rest has failed. */
    private boolean closeStreams() {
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
        return finished;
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
}
