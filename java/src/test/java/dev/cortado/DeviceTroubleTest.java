package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.runtime.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** A device that is stuck, refuses a call, or is lost. */
class DeviceTroubleTest extends SimulatorTest {
    private GpuFuture<int[]> ramp(GpuExecutor executor) {
        return executor.submit(() -> Kernels.ramp(N, 0));
    }

    private static GpuExecutor impatient() {
        return GpuExecutor.builder().device(GpuDevice.simulator()).timeout(Duration.ofMillis(200)).open();
    }

    @Test
    void afterATimeoutCallsFailFastUntilTheDeviceMovesAgain() {
        try (GpuExecutor executor = impatient()) {
            Simulation stalled = new Simulation(executor.engine());
            stalled.hold();
            GpuFuture<int[]> stuck = ramp(executor);
            Checks.fails(Kind.TIMEOUT, stuck::get);
            assertFalse(executor.isAvailable());
            GpuFuture<int[]> later = ramp(executor);
            assertTrue(later.isDone());
            assertTrue(Checks.fails(Kind.TIMEOUT, later::get).getMessage().contains("still stuck"));
            assertTrue(Checks.fails(Kind.TIMEOUT, stuck::get).getMessage().contains("still stuck"));

            stalled.resume();
            assertArrayEquals(Kernels.ramp(N, 0), stuck.get(1, TimeUnit.MINUTES));
            assertTrue(executor.isAvailable());
            assertArrayEquals(Kernels.ramp(N, 0), ramp(executor).get(1, TimeUnit.MINUTES));
        }
    }

    @Test
    void anInstructionThatTheCardLacksIsRefusedWithBothCapabilities() {
        int[] values = Kernels.ramp(32, 1);
        int[] copy = new int[32];
        GridBody body = ctx -> {
            int[] tile = ctx.allocateIntLocalArray(32);
            ctx.asyncCopyToLocal(tile, ctx.localIdx, values, ctx.localIdx);
            ctx.asyncCopyCommit();
            ctx.asyncCopyWaitGroup(0);
            copy[ctx.localIdx] = tile[ctx.localIdx];
        };
        device.limitCapability(7, 5);
        GpuException refusal = Checks.fails(Kind.REJECTED, () -> gpu.launch(Grid.of(32).block(32), body).get());
        assertEquals(GpuException.Reason.UNSUPPORTED, refusal.getReason());
        assertTrue(refusal.getMessage().contains("need compute capability 8.0, and Cortado simulator has 7.5"));
        assertArrayEquals(new int[32], copy);

        device.limitCapability(8, 0);
        gpu.launch(Grid.of(32).block(32), body).get();
        assertArrayEquals(values, copy);
    }

    @Test
    void aTimedGetThatExpiresChangesNothing() {
        device.hold();
        Checks.staysPending(ramp(gpu));
        assertTrue(gpu.isAvailable());
        assertFalse(ramp(gpu).isDone());
    }

    @Test
    void closeGivesUpOnAStuckDeviceAndLeavesHeapArraysAlone() {
        int[] a = Kernels.ramp(N, 0);
        GpuExecutor executor = impatient();
        Simulation stalled = new Simulation(executor.engine());
        GpuFuture<int[]> finished = ramp(executor);
        Checks.eventually("the first work was done", finished::isDone);
        stalled.hold();
        GpuFuture<Void> writing = executor.launch(() -> Kernels.mix(a, 1));
        GpuFuture<int[]> queued = ramp(executor);
        try (Logs logs = new Logs()) {
            executor.close();
            assertEquals(1, logs.containing("device is stuck").size());
        }
        Checks.fails(Kind.TIMEOUT, writing::get);
        Checks.fails(Kind.TIMEOUT, queued::get);
        assertArrayEquals(Kernels.ramp(N, 0), finished.get(1, TimeUnit.MINUTES));

        stalled.resume();
        Checks.eventually("its memory was freed", () -> executor.stats().deviceBytesInUse() == 0);
        assertArrayEquals(Kernels.ramp(N, 0), a);
    }

    @Test
    void aRefusedLaunchFailsOnlyItsOwnWork() {
        device.failLaunches(1);
        assertNotNull(Checks.fails(Kind.DRIVER, ramp(gpu)::get).getCause());
        assertArrayEquals(Kernels.ramp(N, 0), ramp(gpu).get());
        Checks.eventually("its memory was freed", () -> gpu.stats().deviceBytesInUse() == 0);
    }

    @Test
    void aLostDeviceFailsEverythingPendingAndEverythingLater() {
        int[] a = Kernels.ramp(N, 0);
        try (GpuStream stream = gpu.newStream(); GpuArray<int[]> array = GpuArray.wrap(a)) {
            gpu.launch(() -> Kernels.mix(array.array(), 1)).get();
            device.hold();
            CompletableFuture<int[]> unattended = ramp(gpu).toCompletableFuture();
            List<GpuFuture<?>> pending = List.of(
                    stream.launch(() -> Kernels.mix(a, 1)), blocker(stream), ramp(gpu).thenApplyGpu(Kernels::sum));
            awaitLaunches(3);
            device.lose();

            Throwable lost = assertThrows(CompletionException.class, unattended::join).getCause();
            assertEquals(Kind.DEVICE_LOST, ((GpuException) lost).getKind());
            pending.forEach(future -> Checks.fails(Kind.DEVICE_LOST, future::get));
            Checks.fails(Kind.DEVICE_LOST, ramp(gpu)::get);
            Checks.fails(Kind.DEVICE_LOST, array.toHost()::get);
            Checks.fails(Kind.DEVICE_LOST, stream::synchronize);
            assertFalse(gpu.isAvailable());
            assertArrayEquals(Kernels.ramp(N, 0), a);
        }
        gpu.close();
        assertEquals(0, gpu.stats().deviceBytesInUse());
    }
}
