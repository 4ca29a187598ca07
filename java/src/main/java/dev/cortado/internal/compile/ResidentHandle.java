package dev.cortado.internal.compile;

import static java.util.Objects.requireNonNull;

/** What the runtime's {@code GpuArray} extends, so that this package reaches its state without the runtime. */
public abstract class ResidentHandle {
    /**
     * Returns the state behind a {@code GpuArray}.
     *
     * @throws IllegalStateException if the array is closed
     */
    public static Resident of(Object gpuArray) {
        if (!(requireNonNull(gpuArray, "array") instanceof ResidentHandle handle)) {
            throw new IllegalArgumentException("not a GpuArray of Cortado's making: " + gpuArray.getClass().getName());
        }
        return handle.openState();
    }

    /** Returns the state, open or closed. */
    public abstract Resident state();

    /** Returns the state, or throws if the array is closed. */
    protected abstract Resident openState();
}
