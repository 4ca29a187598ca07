package dev.cortado;

import dev.cortado.internal.runtime.Devices;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A GPU, or the simulator. Instances are immutable, and equal if they name the same device. */
public final class GpuDevice {
    private final Devices.Description description;

    private GpuDevice(Devices.Description description) {
        this.description = description;
    }

    /** Returns the GPUs in the driver's order; none if there is no driver, no card or no native library. */
    public static List<GpuDevice> list() {
        return Devices.list().stream().map(GpuDevice::new).toList();
    }

    /** Returns a device that runs compiled kernels on the CPU, for tests. It is far slower than the JVM. */
    public static GpuDevice simulator() {
        return new GpuDevice(Devices.simulator());
    }

    /** Returns the name that the driver gives, such as {@code NVIDIA H100 80GB HBM3}. */
    public String name() {
        return description.name();
    }

    /** Returns the size of the device's memory. */
    public long memoryBytes() {
        return description.memoryBytes();
    }

    /** Returns the compute capability as {@code major.minor}, such as {@code 9.0}. */
    public String computeCapability() {
        return description.computeCapability();
    }

    int ordinal() {
        return description.ordinal();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof GpuDevice device && device.ordinal() == ordinal();
    }

    @Override
    public int hashCode() {
        return ordinal();
    }

    @Override
    public String toString() {
        return name();
    }
}
