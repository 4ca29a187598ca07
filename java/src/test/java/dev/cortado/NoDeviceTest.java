package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The executor that stands in where there is no device. */
class NoDeviceTest {
    private static final int NO_SUCH_ORDINAL = 9999;
    private static final GpuArray<int[]> COUNTS = GpuArray.allocate(int[].class, 2);

    /** Opens an executor as {@code -Dcortado.device=none} would. */
    static GpuExecutor openWithoutDevice(GpuExecutor.Builder builder) {
        return withDeviceSetting("none", builder::open);
    }

    private static <T> T withDeviceSetting(String setting, Supplier<T> action) {
        // The harness reads the setting once, and must not see this one.
        TestDevice.isGpu();
        String before = System.setProperty("cortado.device", setting);
        try {
            return action.get();
        } finally {
            if (before == null) {
                System.clearProperty("cortado.device");
            } else {
                System.setProperty("cortado.device", before);
            }
        }
    }

    /** Returns the cause, having checked all the rest. */
    static Throwable requireAbsent(GpuExecutor gpu) {
        AtomicBoolean called = new AtomicBoolean();
        GpuFuture<int[]> future = gpu.submit(() -> Kernels.ramp(4, 0));
        List<GpuFuture<?>> all = List.of(
                future,
                gpu.newStream().launch(() -> Kernels.fill(new int[1], 0)),
                gpu.upload(gpu.allocatePageLocked(4), GpuArray.allocate(int[].class, 1)),
                future.thenApplyGpu(a -> Kernels.plus(a, 1)),
                future.thenApplyAsync(a -> called.getAndSet(true)));
        for (GpuFuture<?> failed : all) {
            assertTrue(failed.isDone() && failed.getNow().isEmpty());
            assertTrue(failed.toCompletableFuture().isCompletedExceptionally());
            assertEquals("no CUDA device available", Checks.fails(Kind.NO_DEVICE, failed::get).getMessage());
        }
        assertFalse(called.get() || gpu.isAvailable());
        gpu.close();
        assertEquals(0, gpu.stats().kernelLaunches() + gpu.stats().jvmFallbacks());
        return Checks.fails(Kind.NO_DEVICE, gpu.submit(() -> Kernels.ramp(4, 0))::get).getCause();
    }

    @Test
    void gpusCanBeTurnedOff() {
        Throwable cause = requireAbsent(openWithoutDevice(GpuExecutor.builder()));
        assertTrue(cause.getMessage().contains("cortado.device=none"));
        assertEquals(List.of(), withDeviceSetting("none", GpuDevice::list));
    }

    @Test
    void theCauseSaysWhetherTheDriverOrTheCardIsMissing() {
        String cause = requireAbsent(GpuExecutor.open(NO_SUCH_ORDINAL)).getMessage();
        String expected = GpuDevice.list().isEmpty() ? "NVIDIA's driver|cuInit" : "there is no device";
        assertTrue(cause.matches("(" + expected + ").*"), cause);
    }

    @Test
    void theCauseSaysThatTheLibraryIsMissing() throws IOException, InterruptedException {
        String output = ChildJvm.run(WithoutLibrary.class, "-Dcortado.library=/no/such/libcortado.so");
        assertTrue(output.contains("UnsatisfiedLinkError") && output.contains("/no/such/libcortado.so"), output);
    }

    static final class WithoutLibrary {
        public static void main(String[] args) {
            assertEquals(List.of(), GpuDevice.list());
            requireAbsent(GpuExecutor.open(GpuDevice.simulator()));
            GpuExecutor.open().launch(() -> Kernels.fill(COUNTS.array(), 1));
            Checks.fails(Kind.NO_DEVICE, () -> COUNTS.toHost().get());
            System.out.println(requireAbsent(GpuExecutor.open()));
        }
    }

    @Test
    void theSettingChoosesTheSimulatorAndAMisspeltOneIsAnError() {
        try (GpuExecutor gpu = withDeviceSetting("simulator", GpuExecutor::open)) {
            assertArrayEquals(Kernels.ramp(4, 0), gpu.submit(() -> Kernels.ramp(4, 0)).get());
            assertEquals(1, gpu.stats().kernelLaunches());
        }
        assertThrows(IllegalArgumentException.class, () -> withDeviceSetting("simulater", GpuExecutor::open));
    }

    @Test
    void launchesThatNobodyChecksAreLoggedOnceAndReportedByTheirArrays() {
        GpuExecutor gpu = openWithoutDevice(GpuExecutor.builder());
        try (Logs logs = new Logs(); GpuArray<int[]> array = GpuArray.wrap(new int[] {1, 2})) {
            for (int step = 0; step < 3; step++) {
                gpu.launch(() -> Kernels.fill(array.array(), 0));
            }
            for (int step = 0; step < 3; step++) {
                Checks.fails(Kind.NO_DEVICE, () -> array.toHost().get());
            }
            assertArrayEquals(new int[] {1, 2}, array.toHost().get());
            assertEquals(1, logs.containing("does not run: GPUs are turned off").size());
        }
    }

    @Test
    void explainAndArraysNeedNoDevice() {
        GpuExecutor gpu = openWithoutDevice(GpuExecutor.builder());
        int[] a = Kernels.ramp(4, 0);
        assertTrue(gpu.explain(() -> Kernels.plus(a, 1)).ptx().contains(".entry"));
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, 4)) {
            array.write(a);
            assertArrayEquals(a, array.toHost().get());
        }
    }
}
