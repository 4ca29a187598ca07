package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.runtime.Simulation;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Closing, forgetting to close, and exiting without closing. */
class LifecycleTest extends DeviceTest {
    @Test
    void closeWaitsForWorkAndKeepsResultsAndArraysReadable() {
        int[] heap = Kernels.ramp(N, 0);
        GpuArray<int[]> array = GpuArray.wrap(heap);
        GpuStream stream = gpu.newStream();
        gpu.launch(() -> Kernels.mix(heap, 1));
        stream.launch(() -> Kernels.mix(array.array(), 1));
        GpuFuture<int[]> result = gpu.submit(() -> Kernels.ramp(N, 0)).thenApplyGpu(a -> Kernels.mix(a, 1));
        gpu.close();
        gpu.close();

        int[] expected = Kernels.mix(Kernels.ramp(N, 0), 1);
        assertTrue(result.isDone());
        assertEquals(0, gpu.stats().deviceBytesInUse());
        assertArrayEquals(expected, heap);
        assertArrayEquals(expected, result.get());
        assertArrayEquals(expected, array.toHost().get());
        assertFalse(gpu.isAvailable() || array.isResident());
        assertThrows(IllegalStateException.class, () -> gpu.submit(() -> Kernels.ramp(N, 0)));
        assertThrows(IllegalStateException.class, () -> stream.submit(() -> Kernels.ramp(N, 0)));
        assertThrows(IllegalStateException.class, gpu::newStream);
        assertTrue(result.thenApplyGpu(a -> Kernels.plus(a, 1)).isCancelled());
        stream.close();
    }

    @Test
    void closeCancelsAStageThatIsStillWaitingForTheHost() {
        CompletableFuture<int[]> host = new CompletableFuture<>();
        GpuFuture<int[]> stage = gpu.submit(() -> Kernels.ramp(N, 0))
                .thenApplyAsync(a -> host.join())
                .thenApplyGpu(a -> Kernels.plus(a, 1));
        gpu.close();
        assertTrue(stage.isCancelled());
        Checks.fails(Kind.CANCELLED, stage::get);
        host.complete(new int[1]);
    }

    @Test
    void aClosedStreamHasFinishedAndTakesNoMore() {
        GpuStream stream = gpu.newStream();
        assertNotEquals(0, stream.handle());
        GpuFuture<int[]> future = stream.submit(() -> Kernels.ramp(N, 0));
        stream.close();
        assertTrue(future.isDone());
        assertThrows(IllegalStateException.class, () -> stream.submit(() -> Kernels.ramp(N, 0)));
        assertThrows(IllegalStateException.class, stream::synchronize);
    }

    @Test
    void theCleanerClosesAnAbandonedExecutorAndWarns() {
        String warning = "WARNING gpu-stream-cleaner: executor closed by cleaner; prefer try-with-resources";
        try (Logs logs = new Logs()) {
            GpuFuture<int[]> result = TestDevice.open().submit(() -> Kernels.ramp(N, 0));
            Checks.afterCollection("it warned", () -> !logs.containing(warning).isEmpty());
            assertArrayEquals(Kernels.ramp(N, 0), result.get());
        }
    }

    @Test
    void theCleanerFreesAbandonedStreamsArraysAndResults() {
        abandonSomeOfEach();
        assertTrue(gpu.stats().kernelLaunches() > 0);
        Checks.afterCollection("they were freed", () -> gpu.stats().deviceBytesInUse() == 0);
    }

    private void abandonSomeOfEach() {
        GpuArray<int[]> array = GpuArray.allocate(int[].class, N);
        GpuStream stream = gpu.newStream();
        stream.submit(() -> Kernels.plus(array.array(), 1)).thenApplyGpu(a -> Kernels.plus(a, 1));
        stream.synchronize();
    }

    @Test
    void theJvmExitsWithWorkInFlightAndADeviceStuck() throws IOException, InterruptedException {
        assertEquals("leaving", ChildJvm.run(Leaver.class).strip());
    }

    static final class Leaver {
        private static final List<GpuExecutor> NEVER_CLOSED = new ArrayList<>();

        public static void main(String[] args) {
            GpuExecutor stuck = GpuExecutor.open(GpuDevice.simulator());
            new Simulation(stuck.engine()).hold();
            NEVER_CLOSED.addAll(List.of(stuck, TestDevice.open()));
            int[] large = new int[1 << 20];
            NEVER_CLOSED.get(1).submit(() -> Kernels.ramp(8, 0)).get();
            for (GpuExecutor gpu : NEVER_CLOSED) {
                for (int i = 0; i < 2000; i++) {
                    gpu.launch(() -> Kernels.mix(large, 1));
                }
            }
            LockSupport.parkNanos(100_000_000);
            System.out.println("leaving");
        }
    }
}
