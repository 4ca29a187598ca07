package dev.cortado.internal.models;

import java.nio.LongBuffer;

/** Bulk transfers as loops. */
final class LongBufferModel {
    private LongBufferModel() {}

    public static LongBuffer getArray(LongBuffer buffer, int index, long[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            array[from + i] = buffer.get(index + i);
        }
        return buffer;
    }

    public static LongBuffer putArray(LongBuffer buffer, int index, long[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            buffer.put(index + i, array[from + i]);
        }
        return buffer;
    }
}
