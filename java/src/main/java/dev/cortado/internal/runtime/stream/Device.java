package dev.cortado.internal.runtime.stream;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.runtime.memory.Context;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Watchdog;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** What the streams of one executor share. */
public class Device {
    public final Context context;
    public final Watchdog watchdog;
    public final boolean isProfiling;

    /** The failures that belong to no stream, or to one that has been released. */
    protected final Failure.Unretrieved failures = new Failure.Unretrieved();

    /** Those that have not been released. */
    protected final Set<Stream> streams = ConcurrentHashMap.newKeySet();

    /** How many pieces of work are looking for device memory. */
    final AtomicInteger reclaimers = new AtomicInteger();

    private volatile boolean isClosed;
    private volatile @Nullable Failure loss;

    protected Device(Context context, long timeoutNanos, boolean isProfiling) {
        this.context = context;
        this.isProfiling = isProfiling;
        watchdog = new Watchdog(timeoutNanos, () -> {
            streams.forEach(Stream::poll);
            return streams.stream().anyMatch(Stream::isBusy);
        });
    }

    public final boolean isClosed() {
        return isClosed;
    }

    protected final void markClosed() {
        isClosed = true;
    }

    public final void requireOpen() {
        if (isClosed) {
            throw new IllegalStateException("the executor is closed");
        }
    }

    protected final boolean isLost() {
        return loss != null;
    }

    /** A lost device fails all work for one reason, which is worth logging only once. */
    final synchronized Failure failure(GpuException exception, Failure.Unretrieved log) {
        if (exception.getKind() != Kind.DEVICE_LOST) {
            return log.add(exception);
        }
        loss = loss == null ? log.add(exception) : loss;
        return loss;
    }
}
