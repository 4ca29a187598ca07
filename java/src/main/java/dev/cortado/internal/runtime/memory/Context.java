package dev.cortado.internal.runtime.memory;

import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Cleanup;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** An executor's native context and its buffers. It stays open until its last stream and buffer are gone. */
public final class Context {
    /** Results may take up this much, or this share of the device if that is less, before any are looked for. */
    private static final long FIRST_COLLECTION_BYTES = 2L << 30;

    private static final int SHARES_OF_DEVICE = 16;

    /** A collection takes as long as making several large results, and the latest are about to be read anyway. */
    private static final int FIRST_COLLECTION_COUNT = 8;

    private static final long LOCKED_BYTES_WORTH_COLLECTING = 1L << 30;

    private static final AtomicLong LOCKED_BYTES = new AtomicLong();
    private static final AtomicLong NEWLY_LOCKED_BYTES = new AtomicLong();
    private static final ReentrantLock COLLECTING = new ReentrantLock();
    private static final AtomicLong COLLECTIONS_BEGUN = new AtomicLong();

    public final int ordinal;
    public final long handle;
    public final long memoryLimit;
    public final Set<Allocation> allocations = ConcurrentHashMap.newKeySet();
    public final Completion released = new Completion();

    private final AtomicInteger users = new AtomicInteger(1);
    private final Action closing = Action.of(Daemons.WORKERS, this::close);
    private long @Nullable [] finalStats;

    // The buffers that hold results, and how many there may be before the next collection.
    private final AtomicLong resultBytes = new AtomicLong();
    private final AtomicInteger resultCount = new AtomicInteger();
    private final long leastBytesToCollect;
    private volatile long bytesToCollect;
    private volatile int countToCollect = FIRST_COLLECTION_COUNT;

    public Context(int ordinal, long memoryLimit, boolean profiling, @Nullable String libraryPath) {
        this.ordinal = ordinal;
        handle = Native.newContext(ordinal, memoryLimit, profiling, libraryPath);
        Native.enableStackChecks();
        long deviceBytes = Native.deviceProperties(ordinal)[0];
        this.memoryLimit = Math.min(memoryLimit, deviceBytes);
        leastBytesToCollect = Math.min(FIRST_COLLECTION_BYTES, deviceBytes / SHARES_OF_DEVICE);
        bytesToCollect = leastBytesToCollect;
    }

    /** Returns the words that the {@code STAT_} constants name, also once the context is closed. */
    public synchronized long[] stats() {
        return finalStats == null ? Native.contextStats(handle) : finalStats;
    }

    public void retain() {
        users.incrementAndGet();
    }

    public void release() {
        if (users.decrementAndGet() == 0) {
            closing.dispatch();
        }
    }

    void countResult(long bytes, int count) {
        resultBytes.addAndGet(bytes);
        resultCount.addAndGet(count);
    }

    /** Returns whether so many results have piled up that it is worth finding those which are unreachable. */
    public boolean hasManyResults() {
        return resultBytes.get() > bytesToCollect && resultCount.get() >= countToCollect;
    }

    /**
     * Frees the buffers of unreachable arrays. The collector cannot feel the device's memory filling, so it has to be
     * asked, as for direct buffers. What survives must double before {@link #hasManyResults} asks again.
     */
    public void collect() {
        if (allocations.isEmpty()) {
            return;
        }
        // Threads that run short together share one collection, provided that it began after they asked.
        long seen = COLLECTIONS_BEGUN.get();
        COLLECTING.lock();
        try {
            if (COLLECTIONS_BEGUN.compareAndSet(seen, seen + 1)) {
                System.gc();
            }
        } finally {
            COLLECTING.unlock();
        }
        allocations.stream().filter(allocation -> allocation.array() == null).forEach(Allocation::free);
        bytesToCollect = Math.max(leastBytesToCollect, 2 * resultBytes.get());
        countToCollect = Math.max(FIRST_COLLECTION_COUNT, 2 * resultCount.get());
    }

    /** Freeing such a buffer while Java can reach it could crash the JVM, so only the collector frees it. */
    public ByteBuffer allocatePageLocked(int bytes) {
        // The collector sees only the small view, so it is asked to look each time that half the memory is new.
        long fresh = NEWLY_LOCKED_BYTES.getAndAdd(bytes);
        if (fresh > Math.max(LOCKED_BYTES_WORTH_COLLECTING, LOCKED_BYTES.get() / 2)) {
            NEWLY_LOCKED_BYTES.set(bytes);
            System.gc();
        }
        long memory = Native.newPageLocked(handle, bytes);
        ByteBuffer view = Native.pageLockedView(memory);
        LOCKED_BYTES.addAndGet(bytes);
        Action free = Action.of(Daemons.WORKERS, () -> {
            Native.pageLockedFree(memory);
            LOCKED_BYTES.addAndGet(-bytes);
        });
        Cleanup.watch(view, free::dispatch);
        return view.order(ByteOrder.nativeOrder());
    }

    private void close() {
        long[] stats = stats();
        synchronized (this) {
            finalStats = stats;
        }
        try {
            Native.contextClose(handle);
        } finally {
            released.end(null);
        }
    }
}
