package dev.cortado.tests.segments;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.GpuStream;
import dev.cortado.testing.DeviceTest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An arena stays open for exactly as long as work needs its memory. */
class ArenaLifetimeTest extends DeviceTest {
    /** Large enough for workers and the copying threads to take part. */
    private static final int COUNT = 200_000;

    private static void addOne(int[] values) {
        for (int i = 0; i < values.length; i++) values[i]++;
    }

    private static void divide(MemorySegment values, int count, int by) {
        for (int i = 0; i < count; i++) values.setAtIndex(JAVA_INT, i, (values.getAtIndex(JAVA_INT, i) + i) / by);
    }

    private static Arena open(boolean isConfined) {
        return isConfined ? Arena.ofConfined() : Arena.ofShared();
    }

    private static IntBuffer ints(MemorySegment segment) {
        return segment.asByteBuffer().order(ByteOrder.nativeOrder()).asIntBuffer();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anArenaCanCloseAsSoonAsARangeHasArrived(boolean isConfined) {
        int[] ramp = IntStream.range(0, COUNT).toArray();
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, COUNT)) {
            for (int round = 0; round < 3; round++) {
                try (Arena arena = open(isConfined)) {
                    MemorySegment segment = arena.allocateFrom(JAVA_INT, ramp);
                    array.write(0, ints(segment));
                    gpu.launch(() -> addOne(array.array()));
                    array.toHost(0, ints(segment)).get();
                    addOne(ramp);
                    assertArrayEquals(ramp, segment.toArray(JAVA_INT));
                }
            }
        }
    }

    @Test
    void aRangeInAnArenaThatCannotBeUsedIsTheJdksException() {
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, 4)) {
            ByteBuffer buffer;
            try (Arena arena = Arena.ofConfined()) {
                buffer = arena.allocate(16).asByteBuffer();
                CompletableFuture<?> elsewhere = CompletableFuture.runAsync(
                        () -> array.toHost(0, buffer), task -> new Thread(task).start());
                Throwable thrown = assertThrows(CompletionException.class, elsewhere::join).getCause();
                assertInstanceOf(WrongThreadException.class, thrown);
            }
            assertThrows(IllegalStateException.class, () -> array.write(0, buffer));
            assertThrows(IllegalStateException.class, () -> array.toHost(0, buffer));
            assertArrayEquals(new int[4], array.toHost().get());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void closingUnderWorkInFlightEitherFailsOrComesTooLateToMatter(boolean isConfined) {
        for (int round = 0; round < 4; round++) {
            Arena arena = open(isConfined);
            MemorySegment segment = arena.allocate(JAVA_INT, COUNT);
            GpuFuture<Void> work = gpu.launch(() -> divide(segment, COUNT, 1));
            try {
                arena.close();
                work.get();
            } catch (IllegalStateException inUse) {
                work.get();
                assertEquals(COUNT - 1, segment.getAtIndex(JAVA_INT, COUNT - 1));
                arena.close();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void workThatFailsIsCancelledOrIsNeverQueuedLetsGo(boolean isConfined) {
        int zero = in.opaque(0);
        GpuStream closed = gpu.newStream();
        closed.close();
        try (Arena arena = open(isConfined)) {
            MemorySegment segment = arena.allocate(JAVA_INT, COUNT);
            assertTrue(gpu.explain(() -> divide(segment, COUNT, 1)).toString().contains("divide"));
            assertThrows(IllegalStateException.class, () -> closed.launch(() -> divide(segment, COUNT, 1)));
            GpuFuture<Void> failing = gpu.launch(() -> divide(segment, COUNT, zero));
            GpuFuture<Void> behind = gpu.launch(() -> divide(segment, COUNT, 1));
            if (!behind.cancel(false)) {
                behind.get();
            }
            assertInstanceOf(ArithmeticException.class, assertThrows(GpuException.class, failing::get).getCause());
        }
    }
}
