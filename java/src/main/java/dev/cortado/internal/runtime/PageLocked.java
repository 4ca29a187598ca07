package dev.cortado.internal.runtime;

import dev.cortado.GpuArray;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicLong;

/** Page-locked buffers. Freeing one that Java can still reach could crash the JVM, so only the collector frees them. */
final class PageLocked {
    private static final long LEAST_BYTES_BETWEEN_COLLECTIONS = 1L << 30;

    private static final AtomicLong LIVE_BYTES = new AtomicLong();
    private static final AtomicLong BYTES_SINCE_COLLECTION = new AtomicLong();

    private PageLocked() {}

    static ByteBuffer allocate(long context, int bytes) {
        // The collector sees only the small view, so it is asked to look each time that half the memory is new.
        long fresh = BYTES_SINCE_COLLECTION.getAndAdd(bytes);
        if (fresh > Math.max(LEAST_BYTES_BETWEEN_COLLECTIONS, LIVE_BYTES.get() / 2)) {
            BYTES_SINCE_COLLECTION.set(bytes);
            System.gc();
        }
        long memory = Native.newPageLocked(context, bytes);
        ByteBuffer view = Native.pageLockedView(memory);
        LIVE_BYTES.addAndGet(bytes);
        Cleanup.watch(view, () -> Daemons.WORKERS.execute(() -> {
            Native.pageLockedFree(memory);
            LIVE_BYTES.addAndGet(-bytes);
        }));
        return view.order(ByteOrder.nativeOrder());
    }

    /** Returns the part of {@code host}, from its position on, that a copy of {@code array} covers. */
    static ByteBuffer view(ByteBuffer host, GpuArray<?> array, boolean toDevice) {
        long bytes = (long) array.length() * ArrayHandle.stateOf(array).elements().bytes();
        if (host.remaining() < bytes) {
            throw new IllegalArgumentException(
                    array + " has " + bytes + " bytes, and the buffer has " + host.remaining() + " remaining");
        }
        if (!toDevice && host.isReadOnly()) {
            throw new IllegalArgumentException("the buffer is read-only");
        }
        return host.slice(host.position(), (int) bytes).order(ByteOrder.nativeOrder());
    }
}
