package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Log;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An executor that has a device. Its native context stays open until its last stream and buffer are gone. */
final class DeviceEngine implements Engine {
    static final String CLOSED_BEFORE_ISSUE = "the executor was closed before this stage was issued";

    final int ordinal;
    final long context;
    final long memoryLimit;
    final Options options;
    final Fallback fallback;
    final LongAdder compilations = new LongAdder();
    final Completion released = new Completion();
    final Set<DeviceStream> streams = ConcurrentHashMap.newKeySet();
    final Set<Allocation> allocations = ConcurrentHashMap.newKeySet();

    /** Stages that are waiting for a host stage, and are not on any stream yet. */
    final Set<Completion> continuations = ConcurrentHashMap.newKeySet();

    /** How many pieces of work are looking for device memory. */
    final AtomicInteger reclaimers = new AtomicInteger();

    private final DeviceStream defaultStream;
    private final AtomicInteger users = new AtomicInteger(1);
    private final ReentrantLock closing = new ReentrantLock();
    private final Completion shutDown = new Completion();
    private volatile boolean closed;
    private volatile boolean lost;
    private volatile @Nullable Completion stuckOn;
    private long @Nullable [] finalStats;

    private DeviceEngine(int ordinal, long context, Options options) {
        this.ordinal = ordinal;
        this.context = context;
        this.options = options;
        memoryLimit = Math.min(options.memoryLimit(), Native.deviceProperties(ordinal)[0]);
        fallback = new Fallback(options);
        defaultStream = DeviceStream.open(this);
    }

    static DeviceEngine open(int ordinal, Options options) {
        long context =
                Native.newContext(ordinal, options.memoryLimit(), options.profiling(), Installation.libraryPath());
        try {
            return new DeviceEngine(ordinal, context, options);
        } catch (RuntimeException e) {
            Native.contextClose(context);
            throw e;
        }
    }

    static GpuException stillStuck() {
        return Failures.of(Kind.TIMEOUT, "the device is still stuck on work that timed out earlier");
    }

    @Override
    public DeviceStream defaultRoute() {
        return defaultStream;
    }

    @Override
    public Route newRoute() {
        return whileOpen(() -> DeviceStream.open(this));
    }

    @Override
    public ByteBuffer allocatePageLocked(int bytes) {
        return whileOpen(() -> PageLocked.allocate(context, bytes));
    }

    @Override
    public boolean isAvailable() {
        return !closed && !lost && !isStuck();
    }

    @Override
    public synchronized Counters counters() {
        long[] stats = finalStats == null ? Native.contextStats(context) : finalStats;
        return new Counters(
                stats[0], stats[4], stats[5], compilations.sum(), stats[1], stats[2], stats[3], fallback.count());
    }

    boolean isClosed() {
        return closed;
    }

    void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the executor is closed");
        }
    }

    /** While this holds, no work runs ahead of write-backs, which would take the memory that they free. */
    boolean isShortOfMemory() {
        return reclaimers.get() > 0;
    }

    boolean isStuck() {
        Completion work = stuckOn;
        return work != null && !work.poll();
    }

    void noteStuck(Completion work) {
        stuckOn = work;
    }

    void noteFailure(GpuException failure) {
        if (failure.getKind() == Kind.DEVICE_LOST) {
            lost = true;
        }
    }

    void retain() {
        users.incrementAndGet();
    }

    void release() {
        if (users.decrementAndGet() == 0) {
            Daemons.WORKERS.execute(this::releaseContext);
        }
    }

    @Override
    public boolean close() {
        boolean isFirst;
        synchronized (Task.ORDER) {
            isFirst = !closed;
            closed = true;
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
        continuations.forEach(stage -> stage.cancel(CLOSED_BEFORE_ISSUE));
        List<DeviceStream> open = lastStreams();
        open.forEach(stream -> stream.close(false));
        boolean finished = open.stream().allMatch(DeviceStream::awaitClosed);
        if (!finished) {
            Log.LOGGER.log(Level.WARNING, "closing an executor whose device is stuck; its unfinished work has failed");
            Native.contextAbandon(context);
            open.forEach(DeviceStream::abandon);
        }
        finished = evacuate(finished);
        release();
        if (finished && allocations.isEmpty()) {
            released.awaitUninterruptibly(options.timeoutNanos());
        }
    }

    /** A stream that is being opened just now is in the set once the lock can be had. */
    private List<DeviceStream> lastStreams() {
        closing.lock();
        try {
            return List.copyOf(streams);
        } finally {
            closing.unlock();
        }
    }

    /** Moves what the application can still reach to the host. An array that the heap has no room for stays. */
    private boolean evacuate(boolean wait) {
        Reclaimer.collectIfWorthwhile(this);
        boolean onTime = wait;
        for (Allocation allocation : allocations) {
            DeviceArray array = allocation.array();
            if (array == null) {
                allocation.free();
            } else {
                Completion eviction = ArrayTasks.evict(array);
                onTime = onTime && eviction.awaitUninterruptibly(options.timeoutNanos());
            }
        }
        return onTime;
    }

    private void releaseContext() {
        synchronized (this) {
            finalStats = Native.contextStats(context);
        }
        try {
            Native.contextClose(context);
        } finally {
            released.end(null);
        }
    }

    private <T> T whileOpen(Supplier<T> action) {
        closing.lock();
        try {
            requireOpen();
            return action.get();
        } finally {
            closing.unlock();
        }
    }
}
