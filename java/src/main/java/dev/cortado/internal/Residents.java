package dev.cortado.internal;

import dev.cortado.internal.compile.Resident;
import dev.cortado.internal.runtime.ArrayHandle;

/** How the compiler's Java half gets at a {@code GpuArray}. */
public final class Residents {
    private Residents() {}

    /**
     * Returns the state behind a {@code GpuArray}.
     *
     * @throws IllegalStateException if the array is closed
     */
    public static Resident of(Object gpuArray) {
        return ArrayHandle.resident(gpuArray);
    }
}
