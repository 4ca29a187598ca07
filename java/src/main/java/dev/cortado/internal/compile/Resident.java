package dev.cortado.internal.compile;

import org.jspecify.annotations.Nullable;

/** An array that lives on the device: the state behind a {@code GpuArray}. */
public interface Resident {
    /**
     * How an array stands at one moment.
     *
     * @param array the same object for all that have turned out to be the same array
     * @param awaitsUpload whether its values are still on the heap
     */
    record Placement(Object array, long length, boolean awaitsUpload) {}

    /** Returns the primitive array type of the contents. */
    Class<?> arrayType();

    /** Returns null if it is a result that its work has not given, so that even its length is unknown. */
    @Nullable Placement placement();
}
