package dev.cortado.internal.runtime.stream;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.Allocation;
import dev.cortado.internal.runtime.memory.Context;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.DeviceArray.OnDevice;
import dev.cortado.internal.runtime.memory.Transfers;
import dev.cortado.internal.runtime.schedule.Hold;

/** Finds device memory for one piece of work that has run out, trying the cheapest ways first. It runs on a worker. */
public final class Reclaimer implements AutoCloseable {
    /** Below these, moving arrays to the host is cheaper than a collection to learn whether they are garbage. */
    private static final long BYTES_WORTH_COLLECTING = 32 << 20;

    private static final int ARRAYS_WORTH_COLLECTING = 1000;
    private static final long PAUSE_MILLIS = 50;
    private static final int STEPS = 7;

    private final Stream stream;
    private final Context context;
    private int stepsTaken;
    private boolean progressed = true;

    Reclaimer(Stream stream) {
        this.stream = stream;
        context = stream.device.context;
    }

    /** As {@link DeviceArray#makeResident}. */
    public static Allocation makeResident(DeviceArray array, Stream stream, boolean withValues) {
        try (Reclaimer reclaimer = new Reclaimer(stream)) {
            return array.makeResident(reclaimer.context, reclaimer::allocate, withValues);
        }
    }

    /** Frees unreachable results long before memory runs out, so that other processes can share the card. */
    static void collectIfManyResults(Stream stream) {
        if (stream.device.context.hasManyResults()) {
            // Work in flight keeps its arguments reachable.
            stream.awaitIssued();
            if (stream.device.context.hasManyResults()) {
                stream.device.context.collect();
            }
        }
    }

    static void collectIfWorthwhile(Context context) {
        long bytes = context.allocations.stream().mapToLong(allocation -> allocation.bytes).sum();
        if (bytes > BYTES_WORTH_COLLECTING || context.allocations.size() > ARRAYS_WORTH_COLLECTING) {
            context.collect();
        }
    }

    /** Takes the next step towards finding {@code bytes}, and returns whether it is worth trying again. */
    boolean reclaim(long bytes) {
        int step = stepsTaken % STEPS;
        // A round that found memory is followed by another, since other streams may have taken that.
        if (bytes > context.memoryLimit || (step == 0 && !progressed)) {
            return false;
        }
        if (stepsTaken++ == 0) {
            stream.device.reclaimers.incrementAndGet();
        }
        switch (step) {
            case 0 -> {
                progressed = false;
                stream.awaitIssued();
            }
            case 1 -> collectIfWorthwhile(context);
            case 2, 5 -> evictResults(bytes);
            case 3 -> stream.device.streams.forEach(Stream::awaitIssued);
            case 4 -> context.collect();
            default -> pauseAndCollect();
        }
        return true;
    }

    @Override
    public void close() {
        if (stepsTaken > 0) {
            stream.device.reclaimers.decrementAndGet();
        }
    }

    private long allocate(long bytes) {
        while (true) {
            try {
                return Native.newBuffer(context.handle, bytes);
            } catch (GpuException e) {
                if (e.getKind() != Kind.OUT_OF_MEMORY || !reclaim(bytes)) {
                    throw e;
                }
            }
        }
    }

    /** A thread that has just finished earlier work holds its arrays until it is next scheduled. */
    private void pauseAndCollect() {
        if (!progressed && !context.allocations.isEmpty()) {
            try {
                // A park would end at once on a permit left from before.
                Thread.sleep(PAUSE_MILLIS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            context.collect();
        }
    }

    /** Moves unread results to the heap. Making room for several more spares the next few submissions this search. */
    private void evictResults(long bytes) {
        long wanted = Math.max(bytes, BYTES_WORTH_COLLECTING);
        for (Allocation allocation : context.allocations) {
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

    /** A result that a queued task will use stays where it is. */
    private static boolean evict(DeviceArray array) {
        Hold hold = Hold.tryAcquire(array.queue);
        if (hold == null) {
            return false;
        }
        try {
            Transfers.evictHeld(array);
        } finally {
            hold.release();
        }
        return !(array.contents() instanceof OnDevice);
    }
}
