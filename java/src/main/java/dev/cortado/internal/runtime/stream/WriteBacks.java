package dev.cortado.internal.runtime.stream;

import dev.cortado.internal.compile.OffHeap;
import dev.cortado.internal.compile.PackedArray;
import dev.cortado.internal.runtime.jni.Job;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stream's submissions in flight that have heap arrays to write back. A worker retires them as they complete. */
final class WriteBacks {
    /** Each holds device memory, so work that adds to them may run only so far ahead. */
    private static final long MOST_BYTES_AHEAD = 256 << 20;

    private static final int SHARES_OF_MEMORY = 8;

    private final Stream stream;
    private final Action drainer = Action.of(Daemons.WORKERS, this::drain);

    // Guarded by this.
    private final ArrayList<Entry> pending = new ArrayList<>();
    private long bytes;
    private boolean isDraining;

    private volatile @Nullable Completion last;

    /**
     * @param arrays those that the job writes
     * @param compares whether a later stage cannot start from the device's copies
     */
    record Entry(Completion work, Job job, List<Object> arrays, long bytes, boolean compares) {
        Entry {
            // Each call has spans of its own, which may overlap these in any way.
            compares |= arrays.stream().anyMatch(OffHeap.class::isInstance);
        }

        /** Any array may be a row of an array of arrays. */
        boolean mayChange(Object array) {
            if (array instanceof OffHeap span) {
                return arrays.stream().anyMatch(it -> it instanceof OffHeap written && written.overlaps(span));
            }
            return array instanceof PackedArray || hasRows() || arrays.contains(array);
        }

        boolean hasRows() {
            return arrays.stream().anyMatch(PackedArray.class::isInstance);
        }
    }

    WriteBacks(Stream stream) {
        this.stream = stream;
    }

    /** Adding the same work again does nothing. */
    synchronized void add(Entry entry) {
        if (last != entry.work) {
            pending.add(entry);
            bytes += entry.bytes;
            last = entry.work;
        }
    }

    /** Called once added work is in flight. */
    void startDraining() {
        synchronized (this) {
            if (isDraining) {
                return;
            }
            isDraining = true;
        }
        drainer.dispatch();
    }

    /** Work is retired in order, so only the first can be removed. */
    synchronized void remove(Completion work) {
        if (isFirst(work)) {
            bytes -= pending.remove(0).bytes;
            last = pending.isEmpty() ? null : last;
        }
    }

    /** Returns what ends when all so far have been written back, or null if there are none. */
    @Nullable Completion last() {
        return last;
    }

    /** Returns the last that may change a heap array. */
    @Nullable Entry lastOf(Object array) {
        if (last == null) {
            return null;
        }
        synchronized (this) {
            for (int at = pending.size() - 1; at >= 0; at--) {
                if (pending.get(at).mayChange(array)) {
                    return pending.get(at);
                }
            }
            return null;
        }
    }

    /** Returns the one to wait for before issuing work that will add another. */
    synchronized @Nullable Completion inTheWay() {
        boolean isFarAhead = bytes > MOST_BYTES_AHEAD && pending.size() > 1;
        return isFarAhead || bytes > stream.device.context.memoryLimit / SHARES_OF_MEMORY ? pending.get(0).work : null;
    }

    private synchronized @Nullable Entry nextToDrain() {
        isDraining = !pending.isEmpty();
        return isDraining ? pending.get(0) : null;
    }

    private void drain() {
        for (Entry next; (next = nextToDrain()) != null; ) {
            Completion work = next.work;
            stream.awaitRetirement(next.job.ticket(), () -> !isFirst(work));
        }
    }

    private synchronized boolean isFirst(Completion work) {
        return !pending.isEmpty() && pending.get(0).work == work;
    }
}
