package dev.cortado.agent.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;

class HeapRoomTest {
    @Test
    void callsInFlightShareHalfOfTheFreeHeap() {
        HeapRoom room = new HeapRoom(() -> 6000);
        room.reserve(2000);
        assertEquals(Tally.Why.NO_ROOM, assertThrows(Declined.class, () -> room.reserve(2000)).why);
        room.reserve(1000);
        room.release(2000);
        room.reserve(2000);
        assertThrows(Declined.class, () -> room.reserve(1));
    }

    @Test
    void objectsAreNotPackedIntoAHeapThatIsNearlyFull() {
        HeapRoom.requireRoomToPack(1_000_000, () -> 1L << 30);
        Declined full = assertThrows(Declined.class, () -> HeapRoom.requireRoomToPack(1_000_000, () -> 1L << 26));
        assertEquals(Tally.Why.NO_ROOM, full.why);
    }
}
