package dev.cortado.agent.internal;

import dev.cortado.internal.compile.Call;
import java.util.function.LongSupplier;

/** Keeps the copies that all calls in flight make from being what drives the application out of memory. */
final class HeapRoom {
    private final LongSupplier free;
    private long reserved;

    HeapRoom(LongSupplier free) {
        this.free = free;
    }

    static long freeBytes() {
        Runtime heap = Runtime.getRuntime();
        return heap.maxMemory() - heap.totalMemory() + heap.freeMemory();
    }

    static long neededBy(Call call) {
        long bytes = 0;
        for (int at = 0; at < call.arrays().length; at++) {
            Object array = call.arrays()[at];
            int copies = call.program().mayWrite(at) ? 2 : 0;
            bytes += array == null ? 0 : copies * (long) Demand.bytes(array);
        }
        return bytes;
    }

    /** Others' reservations count in full, since they may not have allocated yet. */
    synchronized void reserve(long bytes) {
        if (bytes > 0 && reserved + bytes > free.getAsLong() / 2) {
            throw new Declined(Tally.Why.NO_ROOM, "copies of its arrays would take over half of the free heap");
        }
        reserved += bytes;
    }

    synchronized void release(long bytes) {
        reserved -= bytes;
    }
}
