package dev.cortado.testing;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import java.util.List;

/**
 * The device that tests run on: the first GPU, or the simulator where there is none. {@code -Dcortado.device=simulator}
 * chooses the simulator regardless, and {@code -Dcortado.test.requireGpu=true} makes the lack of a GPU a failure.
 */
public final class TestDevice {
    private static final List<GpuDevice> GPUS =
            "simulator".equals(System.getProperty("cortado.device")) ? List.of() : GpuDevice.list();

    private TestDevice() {}

    /** Whether tests run on real hardware. */
    public static boolean isGpu() {
        if (GPUS.isEmpty() && Boolean.getBoolean("cortado.test.requireGpu")) {
            throw new AssertionError("cortado.test.requireGpu is set, and there is no GPU");
        }
        return !GPUS.isEmpty();
    }

    public static GpuDevice get() {
        return isGpu() ? GPUS.get(0) : GpuDevice.simulator();
    }

    public static GpuExecutor open() {
        return GpuExecutor.open(get());
    }
}
