package dev.cortado.internal.runtime.schedule;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.runtime.jni.Native;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** An executor's unfinished work, and the heap arrays that this keeps alive. It applies back-pressure to producers. */
public final class Backlog {
    private static final int MAX_TASKS = 4096;
    private static final long MAX_BYTES = Runtime.getRuntime().maxMemory() / 8;

    /** Work that keeps no more than this cannot add up to much, and does not wait behind large arrays. */
    private static final long SMALL_BYTES = MAX_BYTES / MAX_TASKS;

    private final Waiter waiter;
    private final AtomicInteger tasks = new AtomicInteger();
    private final AtomicInteger hostStages = new AtomicInteger();

    /** For each array, how many tasks keep it and what it was counted as. Guarded by this. */
    private final IdentityHashMap<Object, long[]> keepers = new IdentityHashMap<>();

    private volatile long bytes;

    /** Ends when it is worth looking for room again. It is null while no thread is waiting. */
    private volatile @Nullable Completion room;

    /** A heap array that a task keeps alive. */
    public record Kept(Object array, long bytes) {}

    Backlog(Waiter waiter) {
        this.waiter = waiter;
    }

    /**
     * Waits until there is room for a task that keeps these arrays. They are not counted beforehand, so one piece of
     * work always fits, however large.
     */
    public void awaitRoom(List<Kept> kept) {
        while (isFull(kept)) {
            Completion awaited;
            synchronized (this) {
                awaited = room == null ? new Completion() : room;
                room = awaited;
            }
            if (isFull(kept)) {
                Poller.hurry();
                waiter.await(awaited);
            }
        }
    }

    /** If it throws, nothing has been added. */
    public void add(List<Kept> kept) {
        if (!kept.isEmpty()) {
            keep(kept);
        }
        tasks.incrementAndGet();
    }

    public void addHostStage(Completion stage) {
        Native.requireStack();
        Action removal = Action.of(Daemons.AT_ONCE, () -> {
            hostStages.decrementAndGet();
            wakeProducers();
        });
        hostStages.incrementAndGet();
        stage.onDone(removal);
    }

    /** Allocates nothing. */
    public void remove(List<Kept> kept) {
        if (!kept.isEmpty()) {
            drop(kept, kept.size());
        }
        tasks.decrementAndGet();
        wakeProducers();
    }

    private void wakeProducers() {
        if (room != null) {
            Completion awaited;
            synchronized (this) {
                awaited = room;
                room = null;
            }
            if (awaited != null) {
                awaited.end(null);
            }
        }
    }

    private boolean isFull(List<Kept> kept) {
        // The host stages may be waiting for one of the library's own threads, so those do not wait for them.
        int count = tasks.get() + (Daemons.isCurrent() ? 0 : hostStages.get());
        return count >= MAX_TASKS || (bytes > MAX_BYTES && newBytes(kept) > SMALL_BYTES);
    }

    private synchronized long newBytes(List<Kept> kept) {
        return kept.stream().filter(one -> !keepers.containsKey(one.array)).mapToLong(Kept::bytes).sum();
    }

    private synchronized void keep(List<Kept> kept) {
        int at = 0;
        try {
            for (; at < kept.size(); at++) {
                long[] entry = keepers.computeIfAbsent(kept.get(at).array, unused -> new long[2]);
                if (entry[0]++ == 0) {
                    // One array alone never fills the backlog, so the next can be on its way meanwhile.
                    entry[1] = Math.min(kept.get(at).bytes, MAX_BYTES / 4 * 3);
                    bytes += entry[1];
                }
            }
        } catch (OutOfMemoryError e) {
            drop(kept, at);
            throw e;
        }
    }

    private synchronized void drop(List<Kept> kept, int count) {
        for (int at = 0; at < count; at++) {
            long[] entry = requireNonNull(keepers.get(kept.get(at).array));
            if (--entry[0] == 0) {
                keepers.remove(kept.get(at).array);
                bytes -= entry[1];
            }
        }
    }
}
