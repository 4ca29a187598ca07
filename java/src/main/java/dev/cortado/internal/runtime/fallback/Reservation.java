package dev.cortado.internal.runtime.fallback;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.Download;
import dev.cortado.internal.runtime.memory.Owner;
import dev.cortado.internal.runtime.schedule.AccessQueue;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Hold;
import dev.cortado.internal.runtime.schedule.Waiter;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The arrays of work that runs on the JVM. Nothing says what such work writes, so it has each array to itself until it
 * releases them all.
 */
final class Reservation {
    private final Owner owner;
    private final long timeoutNanos;
    private final Map<AccessQueue, Hold> holdOf = new HashMap<>();
    private final Set<DeviceArray> arrays = new HashSet<>();
    private final Collection<Hold> holds = new CopyOnWriteArrayList<>();

    Reservation(Owner owner) {
        this.owner = owner;
        timeoutNanos = owner.watchdog().timeoutNanos;
    }

    /** The first call queues for its arrays together, as compiled work does, so that it can make no cycle. */
    void claim(Collection<DeviceArray> wanted) {
        arrays.addAll(wanted);
        List<AccessQueue> queues =
                wanted.stream().map(array -> array.queue).filter(queue -> !holdOf.containsKey(queue)).toList();
        if (queues.isEmpty()) {
            return;
        }
        Hold hold = Hold.request(queues, holds);
        if (hold == null) {
            throw new IllegalStateException("this GpuArray is held by other work that is waiting for this work;"
                    + " capture it in a local variable, so that it is reserved at submit");
        }
        queues.forEach(queue -> holdOf.put(queue, hold));
    }

    /** Waits for the array's earlier uses, and returns a copy of its values. Throws {@link Failure.Inherited} too. */
    Object read(DeviceArray array) {
        if (!arrays.contains(array)) {
            array.requireOpen();
            claim(List.of(array));
        }
        array.usedOnJvm(owner);
        Hold hold = requireNonNull(holdOf.get(array.queue));
        // A queue of other work on the JVM is no stall while it moves.
        for (long progress = progress(); !Waiter.ends(hold.completion, timeoutNanos); progress = progress()) {
            if (progress() == progress) {
                throw Waiter.timedOut(timeoutNanos);
            }
        }
        Download copy = new Download(array, null, false);
        copy.schedule();
        Waiter.within(timeoutNanos).requireOrInherit(copy.completion);
        return requireNonNull(copy.array());
    }

    /** Lets the later uses of the arrays go on. An array that is read after this is queued for anew. */
    void release() {
        for (Hold hold : holds) {
            hold.release();
        }
        holds.clear();
        holdOf.clear();
        arrays.clear();
    }

    private long progress() {
        return holdOf.keySet().stream().mapToLong(AccessQueue::releases).sum();
    }
}
