package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.runtime.Simulation;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Work that stops on the host, while earlier work is still on the device, ends as it would have after that. */
class EarlyEndingTest extends SimulatorTest {
    private static final int[] ZEROS = new int[N];
    private static final int ROOM = 16 * N;

    /** Why a job stops on the host. */
    enum Stop {
        MEMORY,
        KERNEL_TOO_LARGE,
        ANOTHER_FAILED_INPUT
    }

    private void reopen(GpuExecutor.Builder settings) {
        gpu.close();
        gpu = settings.device(GpuDevice.simulator()).open();
        device = new Simulation(gpu.engine());
    }

    private static GpuFuture<int[]> ramp(GpuStream stream, int length) {
        return stream.submit(() -> Kernels.ramp(length, 0));
    }

    @Test
    void waitingForFailedWorkWaitsForTheWriteBacksBeforeIt() {
        int[] heap = new int[N];
        try (GpuStream first = gpu.newStream(); GpuStream second = gpu.newStream()) {
            device.hold(first);
            first.launch(() -> Kernels.fill(heap, 7));
            second.waitFor(ramp(first, -1));
            GpuFuture<Integer> sum = second.submit(() -> Kernels.sum(heap));
            Checks.staysPending(sum);
            device.resume();
            assertEquals(7 * N, sum.get());
        }
    }

    @Test
    void waitingForFailedWorkWaitsForTheCopiesBeforeIt() {
        ByteBuffer locked = gpu.allocatePageLocked(4 * N);
        try (GpuStream first = gpu.newStream();
                GpuStream second = gpu.newStream();
                GpuArray<int[]> from = GpuArray.allocate(int[].class, N);
                GpuArray<int[]> to = GpuArray.allocate(int[].class, N)) {
            device.hold(first);
            first.launch(() -> Kernels.fill(from.array(), 7));
            first.download(from, locked);
            GpuFuture<int[]> failed = ramp(first, -1);
            Checks.fails(Kind.KERNEL_THREW, failed::get);
            second.waitFor(failed);
            Checks.staysPending(second.upload(locked, to));
            device.resume();
            assertEquals(7 * N, Kernels.sum(to.toHost().get()));
        }
    }

    @Test
    void aChainWithACancelledStageEndsOnlyOnceItsHeapArraysAreBack() {
        int[] heap = new int[N];
        try (GpuExecutor ahead = GpuExecutor.open(GpuDevice.simulator());
                GpuStream stream = gpu.newStream();
                GpuStream other = gpu.newStream()) {
            Simulation aheadDevice = new Simulation(ahead.engine());
            aheadDevice.hold();
            device.hold(stream);
            stream.waitFor(blocker(ahead.newStream()));
            GpuFuture<int[]> first = stream.submit(() -> Kernels.mix(heap, 7));
            GpuFuture<int[]> cancelled = first.thenApplyGpu(a -> Kernels.mix(a, 1));
            GpuFuture<int[]> last = cancelled.thenApplyGpu(a -> Kernels.mix(heap, 2));
            assertTrue(cancelled.cancel(false));
            other.waitFor(cancelled);
            GpuFuture<Integer> sum = other.submit(() -> Kernels.sum(heap));
            aheadDevice.resume();
            awaitLaunches(1);
            Checks.staysPending(last);
            Checks.staysPending(sum);
            device.resume();
            Checks.fails(Kind.CANCELLED, last::get);
            assertEquals(7, heap[0]);
            assertEquals(7 * N, sum.get());
        }
    }

    @Test
    void aStageOnTheJvmWaitsForAWriteBackPastTheTimeout() {
        reopen(GpuExecutor.builder().fallbackToJvm(true).timeout(Duration.ofMillis(10)));
        int[] shifted = new int[N];
        int[] same = shifted;
        int[] heap = new int[N];
        GpuFuture<Integer> onJvm = gpu.submit(() -> Kernels.shift(shifted, same).length);
        onJvm.get(1, TimeUnit.MINUTES);
        assertEquals(1, gpu.stats().jvmFallbacks());
        device.hold();
        gpu.launch(() -> Kernels.fill(heap, 7));
        GpuFuture<Integer> later = onJvm.thenApplyGpu(length -> Kernels.sum(heap) + length);
        Checks.staysPending(later);
        device.resume();
        assertEquals(8 * N, later.get(1, TimeUnit.MINUTES));
    }

    @Test
    void theResultOfAStageThatNeverRanTakesNoRoomWhileItsOwnStagesQueue() {
        reopen(GpuExecutor.builder().memoryLimit(ROOM));
        device.hold();
        int[] one = {1};
        int[] zero = {0};
        GpuFuture<int[]> skipped =
                gpu.submit(() -> Kernels.divide(one, zero)).thenApplyGpu(a -> Kernels.ramp(3 * N, 0));
        awaitLaunches(2);
        GpuFuture<int[]> unrelated = gpu.submit(() -> Kernels.ramp(3 * N, 1));
        GpuFuture<int[]> queued = skipped.thenApplyGpu(a -> Kernels.mix(a, 1));
        Checks.staysPending(unrelated);
        device.resume();
        assertArrayEquals(Kernels.ramp(3 * N, 1), unrelated.get());
        Checks.fails(Kind.KERNEL_THREW, queued::get);
    }

    @ParameterizedTest
    @EnumSource
    void aFailedInputComesBeforeWhateverStopsTheJobLater(Stop stop) {
        reopen(GpuExecutor.builder().memoryLimit(ROOM));
        int[] zeros = new int[32];
        try (GpuArray<int[]> input = GpuArray.wrap(zeros);
                GpuArray<int[]> output = GpuArray.wrap(zeros);
                GpuArray<int[]> poisoned = GpuArray.wrap(zeros)) {
            Checks.fails(Kind.KERNEL_THREW, gpu.launch(() -> Kernels.divide(poisoned.array(), ZEROS))::get);
            device.hold();
            GpuFuture<Void> writer = gpu.launch(() -> Kernels.divide(input.array(), ZEROS));
            GpuFuture<?> reader = switch (stop) {
                case MEMORY -> gpu.submit(() -> {
                    Kernels.mixFrom(output.array(), input.array());
                    return Kernels.ramp(ROOM, 0);
                });
                case KERNEL_TOO_LARGE -> gpu.launch(() -> {
                    Kernels.mixFrom(output.array(), input.array());
                    Kernels.mixInHugeTile(output.array());
                });
                case ANOTHER_FAILED_INPUT -> gpu.launch(() -> {
                    Kernels.mixFrom(input.array(), poisoned.array());
                    Kernels.fill(output.array(), 1);
                });
            };
            Checks.staysPending(reader);
            device.resume();
            GpuException fault = Checks.fails(Kind.KERNEL_THREW, writer::get);
            assertSame(fault, Checks.fails(Kind.KERNEL_THREW, reader::get));
            assertSame(fault, Checks.fails(Kind.KERNEL_THREW, output.toHost()::get));
        }
    }
}
