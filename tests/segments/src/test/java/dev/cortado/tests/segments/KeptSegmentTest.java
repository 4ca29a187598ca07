package dev.cortado.tests.segments;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuResidency;
import dev.cortado.testing.DeviceTest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class KeptSegmentTest extends DeviceTest {
    private static void add(MemorySegment values, long amount) {
        for (long i = 0; i < values.byteSize() / Long.BYTES; i++) {
            values.setAtIndex(JAVA_LONG, i, values.getAtIndex(JAVA_LONG, i) + amount + i);
        }
    }

    @Test
    void anArenaStaysOpenWhileItsMemoryIsKept() {
        for (Arena arena : List.of(Arena.ofConfined(), Arena.ofShared())) {
            MemorySegment whole = arena.allocate(JAVA_LONG, N);
            MemorySegment tail = whole.asSlice(8);
            MemorySegment onHeap = MemorySegment.ofArray(new long[N]);
            try (GpuResidency kept = gpu.keep(whole, onHeap)) {
                assertEquals(16 * N, kept.bytes());
                long bytes = gpu.stats().bytesToDevice();
                gpu.launch(() -> add(whole, 1));
                gpu.launch(() -> add(tail, 10));
                gpu.launch(() -> add(onHeap, 100)).get();
                assertEquals(bytes, gpu.stats().bytesToDevice());
                assertThrows(IllegalStateException.class, arena::close);
            }
            assertEquals(1 + 5 + 10 + 4, whole.getAtIndex(JAVA_LONG, 5));
            assertEquals(105, onHeap.getAtIndex(JAVA_LONG, 5));
            arena.close();
            assertThrows(IllegalStateException.class, () -> gpu.keep(whole));
        }
        assertTrue(gpu.stats().kernelLaunches() >= 6);
    }

    @Test
    void anotherThreadCannotKeepAConfinedArenaButCanCloseItsResidency() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment values = arena.allocate(JAVA_LONG, N);
            CompletableFuture.runAsync(() -> assertThrows(WrongThreadException.class, () -> gpu.keep(values))).join();
            GpuResidency kept = gpu.keep(values);
            gpu.launch(() -> add(values, 1));
            CompletableFuture.runAsync(kept::close).join();
            assertEquals(3, values.getAtIndex(JAVA_LONG, 2));
        }
    }
}
