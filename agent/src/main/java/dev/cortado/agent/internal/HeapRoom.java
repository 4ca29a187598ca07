package dev.cortado.agent.internal;

import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Forecast;
import java.util.function.LongSupplier;

/** Keeps the copies that all calls in flight make from being what drives the application out of memory. */
final class HeapRoom {
    /** Their table is too small to be worth asking the JVM about its heap. */
    private static final long FEW_OBJECTS = 1024;
    /** An object's row, its share of the index, and a few columns with their values at submit. */
    private static final long PACKED_BYTES = 96;
    /** New objects exist beside their columns, and beside the objects that they replace. */
    private static final double BUILT_PER_BYTE = 4;
    /** More than any heap, and little enough that sums do not overflow. */
    private static final double MOST_BYTES = 1e15;

    private final LongSupplier free;
    private long reserved;

    HeapRoom(LongSupplier free) {
        this.free = free;
    }

    static long freeBytes() {
        Runtime heap = Runtime.getRuntime();
        return heap.maxMemory() - heap.totalMemory() + heap.freeMemory();
    }

    /** For before a call's objects are packed, when it is not yet known which of their fields it uses. */
    static void requireRoomToPack(long objects, LongSupplier free) {
        if (objects > FEW_OBJECTS && objects * PACKED_BYTES > free.getAsLong() / 2) {
            throw new Declined(Tally.Why.NO_ROOM, "packing its objects could take over half of the free heap");
        }
    }

    /** Returns what a call has yet to take. Its columns exist already. */
    static long neededBy(Call call) {
        double bytes = call.program().resultNeedsHeap() ? BUILT_PER_BYTE * Forecast.of(call).objectBytes() : 0;
        for (Object array : StagedArray.exposed(call).values()) {
            bytes += 2 * Demand.bytes(array);
        }
        return (long) Math.min(bytes, MOST_BYTES);
    }

    /** Others' reservations count in full, since they may not have allocated yet. */
    synchronized void reserve(long bytes) {
        if (bytes > 0 && reserved + bytes > free.getAsLong() / 2) {
            throw new Declined(Tally.Why.NO_ROOM, "its copies would take over half of the free heap");
        }
        reserved += bytes;
    }

    synchronized void release(long bytes) {
        reserved -= bytes;
    }
}
