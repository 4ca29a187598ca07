package dev.cortado.internal.compile;

/** An array that lives on the device: the state behind a {@code GpuArray}. */
public interface Resident {
    /** Returns the primitive array type of the contents. */
    Class<?> arrayType();
}
