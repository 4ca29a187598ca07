package dev.cortado.examples;

import dev.cortado.GpuDevice;

/** Chooses a device such that the examples run on any machine. */
final class ExampleDevice {
    private ExampleDevice() {}

    /** Returns whether there is no GPU, or {@code -Dcortado.device=simulator} passes it over. */
    static boolean isSimulator() {
        return "simulator".equals(System.getProperty("cortado.device")) || GpuDevice.list().isEmpty();
    }

    /** Returns the first GPU, or the simulator. */
    static GpuDevice get() {
        return isSimulator() ? GpuDevice.simulator() : GpuDevice.list().get(0);
    }
}
