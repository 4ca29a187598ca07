package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** Finds device memory for one piece of work that has run out, trying the cheapest ways first. */
final class Reclaimer implements AutoCloseable {
    /** Below these, moving arrays to the host is cheaper than a collection to learn whether they are garbage. */
    private static final long BYTES_WORTH_COLLECTING = 32 << 20;

    private static final int ARRAYS_WORTH_COLLECTING = 1000;

    private static final long PAUSE_MILLIS = 50;

    private static final ReentrantLock COLLECTING = new ReentrantLock();
    private static final AtomicLong COLLECTIONS_BEGUN = new AtomicLong();

    private enum Step {
        FINISH_OWN_STREAM,
        COLLECT_IF_WORTHWHILE,
        EVICT_RESULTS,
        FINISH_ALL_STREAMS,
        COLLECT,
        EVICT_AGAIN,
        PAUSE_AND_COLLECT
    }

    private final DeviceStream stream;
    private final DeviceEngine engine;
    private final Deque<Step> steps = new ArrayDeque<>(0);
    private boolean started;
    private boolean progressed = true;

    Reclaimer(DeviceStream stream) {
        this.stream = stream;
        this.engine = stream.engine;
    }

    /** Returns the handle of a new buffer. */
    long allocate(long bytes) {
        while (true) {
            try {
                return Native.newBuffer(engine.context, bytes);
            } catch (GpuException e) {
                if (e.getKind() != Kind.OUT_OF_MEMORY || !reclaim(bytes)) {
                    throw e;
                }
            }
        }
    }

    /** Takes the next step towards finding {@code bytes}, and returns whether it is worth trying again. */
    boolean reclaim(long bytes) {
        if (bytes > engine.memoryLimit) {
            return false;
        }
        if (!started) {
            started = true;
            engine.reclaimers.incrementAndGet();
        }
        if (steps.isEmpty()) {
            // Other streams may have taken what the last round found.
            if (!progressed) {
                return false;
            }
            progressed = false;
            steps.addAll(List.of(Step.values()));
        }
        switch (steps.remove()) {
            case FINISH_OWN_STREAM -> stream.awaitIssued();
            case FINISH_ALL_STREAMS -> engine.streams.forEach(DeviceStream::awaitIssued);
            case COLLECT_IF_WORTHWHILE -> collectIfWorthwhile(engine);
            case COLLECT -> collect(engine);
            case PAUSE_AND_COLLECT -> pauseAndCollect();
            case EVICT_RESULTS, EVICT_AGAIN -> evictResults(bytes);
        }
        return true;
    }

    @Override
    public void close() {
        if (started) {
            engine.reclaimers.decrementAndGet();
        }
    }

    static void collectIfWorthwhile(DeviceEngine engine) {
        long bytes = engine.allocations.stream().mapToLong(allocation -> allocation.bytes).sum();
        if (bytes > BYTES_WORTH_COLLECTING || engine.allocations.size() > ARRAYS_WORTH_COLLECTING) {
            collect(engine);
        }
    }

    /** The collector cannot feel the device's memory filling, so it has to be asked, as for direct buffers. */
    private static void collect(DeviceEngine engine) {
        if (!engine.allocations.isEmpty()) {
            awaitCollection();
            engine.allocations.stream().filter(allocation -> allocation.array() == null).forEach(Allocation::free);
        }
    }

    /** Threads that run short together share one collection, provided that it began after they asked. */
    private static void awaitCollection() {
        long seen = COLLECTIONS_BEGUN.get();
        COLLECTING.lock();
        try {
            if (COLLECTIONS_BEGUN.compareAndSet(seen, seen + 1)) {
                System.gc();
            }
        } finally {
            COLLECTING.unlock();
        }
    }

    /** A thread that has just finished earlier work holds its arrays until it is next scheduled. */
    private void pauseAndCollect() {
        if (!progressed && !engine.allocations.isEmpty()) {
            try {
                // A park would end at once on a permit left from before.
                Thread.sleep(PAUSE_MILLIS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            collect(engine);
        }
    }

    /** Moves unread results to the heap. Making room for several more spares the next few submissions this search. */
    private void evictResults(long bytes) {
        long wanted = Math.max(bytes, BYTES_WORTH_COLLECTING);
        for (Allocation allocation : engine.allocations) {
            DeviceArray array = allocation.array();
            if (array == null) {
                allocation.free();
            } else if (!array.isOwned() && allocation.isIdle() && evict(array)) {
                progressed = true;
                wanted -= allocation.bytes;
            }
            if (wanted <= 0) {
                return;
            }
        }
    }

    private static boolean evict(DeviceArray array) {
        ArrayTasks.evictIfFree(array);
        return array.allocation() == null;
    }
}
