package dev.cortado.internal.runtime.memory;

import dev.cortado.internal.compile.PackedArray;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Daemons;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The heap's side of a large result, which a worker can make while the device is busy. Clearing a new array takes the
 * JVM several times as long as filling it from the device.
 */
final class EarlyAllocation {
    /** A smaller array is allocated in about the time that waking a worker takes. */
    static final long LEAST_BYTES = 1 << 20;

    private final AtomicBoolean isStarted = new AtomicBoolean();

    // Guarded by this.
    private @Nullable Supplier<Object> allocator;
    private @Nullable Object made;

    /** {@code allocator} gives a primitive array or a {@link PackedArray}. */
    EarlyAllocation(Supplier<Object> allocator) {
        this.allocator = allocator;
    }

    void start() {
        if (!isStarted.getAndSet(true)) {
            Action.of(Daemons.WORKERS, this::allocate).dispatch();
        }
    }

    /** For a worker. Returns null if it has been taken, does not fit the array, or found no room on the heap. */
    synchronized @Nullable Object takeFor(DeviceArray array) {
        allocate();
        Object taken = made;
        made = null;
        boolean fits = taken != null
                && PackedArray.typeOf(taken) == array.arrayType()
                && PackedArray.lengthOf(taken) == array.length();
        return fits ? taken : null;
    }

    private synchronized void allocate() {
        Supplier<Object> due = allocator;
        allocator = null;
        try {
            made = due == null ? made : due.get();
        } catch (OutOfMemoryError e) {
            // The download tries again, and reports it.
        }
    }
}
