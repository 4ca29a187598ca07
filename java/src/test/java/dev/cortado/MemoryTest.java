package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.testing.NeedsGpu;
import dev.cortado.testing.Shard;
import dev.cortado.testing.TestDevice;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An executor's limit on device memory. */
class MemoryTest {
    private static final int LENGTH = 1000;
    private static final int BYTES = 4 * LENGTH;

    private GpuExecutor gpu;

    @BeforeEach
    void open() {
        gpu = GpuExecutor.builder().device(TestDevice.get()).memoryLimit(4 * BYTES).open();
    }

    @AfterEach
    void close() {
        gpu.close();
        assertEquals(0, gpu.stats().deviceBytesInUse());
    }

    private GpuFuture<int[]> ramp(int length, int start) {
        return gpu.submit(() -> Kernels.ramp(length, start));
    }

    @Test
    void workThatCanNeverFitFailsAloneWithTheSizes() {
        GpuException failure = Checks.fails(Kind.OUT_OF_MEMORY, ramp(5 * LENGTH, 0)::get);
        assertEquals("out of device memory: 20000 bytes requested, with 0 of 16000 bytes in use", failure.getMessage());
        assertArrayEquals(Kernels.ramp(4 * LENGTH, 0), ramp(4 * LENGTH, 0).get());
    }

    @Test
    void stagesThatWriteAHeapArrayNeedRoomForItOnlyOnce() {
        int[] heap = Kernels.ramp(3 * LENGTH, 0);
        int[] expected = Kernels.mix(Kernels.mix(heap.clone(), 1), 2);
        gpu.submit(() -> Kernels.mix(heap, 1)).thenApplyGpu(a -> Kernels.mix(a, 2)).get();
        assertArrayEquals(expected, heap);
    }

    @Test
    void streamsDoNotTakeEachOthersRoomByRunningAheadOfWriteBacks() {
        List<GpuStream> streams = IntStream.range(0, 4).mapToObj(i -> gpu.newStream()).toList();
        List<GpuFuture<int[]>> futures = new ArrayList<>();
        for (int i = 0; i < 240; i++) {
            int[] heap = new int[LENGTH];
            futures.add(streams.get(i % 4).submit(() -> Kernels.mix(heap, 1)));
        }
        futures.forEach(future -> assertEquals(1, future.get()[LENGTH - 1]));
    }

    @Test
    void unreadResultsMakeRoomAndStayReadable() {
        List<GpuFuture<int[]>> futures = IntStream.range(0, 50).mapToObj(i -> ramp(LENGTH, i)).toList();
        Checks.eventually("all were done", futures.get(49)::isDone);
        assertTrue(gpu.stats().deviceBytesInUse() <= 4 * BYTES);
        assertArrayEquals(Kernels.ramp(LENGTH, 1), futures.get(0).thenApplyGpu(a -> Kernels.plus(a, 1)).get());
        for (int i = 0; i < futures.size(); i++) {
            assertArrayEquals(Kernels.ramp(LENGTH, i), futures.get(i).get());
        }
    }

    @Test
    void theResultOfAKernelThatThrewTakesNoRoom() {
        int[] divisors = new int[LENGTH];
        GpuFuture<int[]> failed = gpu.submit(() -> {
            int[] quotients = new int[LENGTH];
            Arrays.setAll(quotients, i -> i / divisors[i]);
            return quotients;
        });
        Checks.eventually("it was freed", () -> failed.isDone() && gpu.stats().deviceBytesInUse() == 0);
        Checks.fails(Kind.KERNEL_THREW, failed::get);
        try (GpuArray<int[]> adopted = failed.toGpuArray()) {
            Checks.fails(Kind.KERNEL_THREW, adopted.toHost()::get);
            adopted.write(divisors);
            assertArrayEquals(divisors, adopted.toHost().get());
        }
    }

    @Test
    void aLongChainFitsInRoomForAFewStages() {
        GpuFuture<int[]> chain = ramp(LENGTH, 0);
        for (int i = 0; i < 50; i++) {
            chain = chain.thenApplyGpu(a -> Kernels.plus(a, 1));
        }
        assertArrayEquals(Kernels.ramp(LENGTH, 50), chain.get());
    }

    @Test
    void openArraysAreKeptAndWorkFitsOnceOneIsClosed() {
        GpuArray<int[]> hog = GpuArray.wrap(Kernels.ramp(3 * LENGTH, 0));
        try (GpuArray<int[]> other = GpuArray.wrap(Kernels.ramp(2 * LENGTH, 0))) {
            gpu.launch(() -> Kernels.mix(hog.array(), 1)).get();
            GpuRunnable work = () -> Kernels.mix(other.array(), 1);
            String message = Checks.fails(Kind.OUT_OF_MEMORY, gpu.launch(work)::get).getMessage();
            assertTrue(message.contains("8000 bytes requested, with 12000 of 16000"), message);
            hog.close();
            gpu.launch(work);
            assertArrayEquals(Kernels.mix(Kernels.ramp(2 * LENGTH, 0), 1), other.toHost().get());
        }
    }

    @Test
    void arraysThatWereDroppedWithoutClosingMakeRoom() {
        for (int i = 0; i < 6; i++) {
            assertEquals(0, sumOfAnAbandonedArray());
        }
    }

    private int sumOfAnAbandonedArray() {
        GpuArray<int[]> array = GpuArray.allocate(int[].class, 2 * LENGTH);
        return gpu.submit(() -> Kernels.plus(array.array(), 0)).get()[0];
    }

    @Test
    @Tag(Shard.WHOLE_CARD)
    void unreachableResultsAreFreedLongBeforeTheDeviceIsFull() {
        // Results are looked for once they take 2 GiB, or a sixteenth of the device.
        long threshold = Math.min(2L << 30, TestDevice.get().memoryBytes() / 16);
        int length = (int) (threshold / 8 / Integer.BYTES);
        try (GpuExecutor whole = TestDevice.open()) {
            GpuFuture<int[]> chain = whole.submit(() -> Kernels.ramp(1, 0));
            long most = 0;
            for (int stage = 0; stage < 24; stage++) {
                chain = chain.thenApplyGpu(before -> {
                    int[] next = new int[length];
                    for (int i = 0; i < 32; i++) next[i] = before[0] + 1;
                    return next;
                });
                assertEquals(stage + 1, chain.thenApplyGpu(values -> values[0]).get());
                most = Math.max(most, whole.stats().deviceBytesInUse());
            }
            assertTrue(most < 1.5 * threshold, most + " bytes were held");
        }
    }

    @Test
    @NeedsGpu
    @Tag(Shard.WHOLE_CARD)
    void theCardItselfCanRunOutAndRecover() {
        List<GpuArray<long[]>> arrays = new ArrayList<>();
        try (GpuExecutor whole = TestDevice.open()) {
            Checks.fails(Kind.OUT_OF_MEMORY, () -> {
                while (true) {
                    GpuArray<long[]> array = GpuArray.allocate(long[].class, 1 << 30);
                    arrays.add(array);
                    whole.launch(() -> array.array()[0]++).get();
                }
            });
            arrays.forEach(GpuArray::close);
            assertEquals(7, whole.submit(() -> Kernels.ramp(1 << 29, 7)).thenApplyGpu(a -> a[0]).get());
        }
    }

    @Test
    void settingsAreChecked() {
        assertThrows(IllegalArgumentException.class, () -> GpuExecutor.builder().memoryLimit(0));
        assertThrows(IllegalArgumentException.class, () -> GpuExecutor.builder().timeout(Duration.ZERO));
        assertThrows(IllegalArgumentException.class, () -> GpuExecutor.open(-1));
    }
}
