package dev.cortado.internal.models;

import java.nio.ShortBuffer;

/** Bulk transfers as loops. */
final class ShortBufferModel {
    private ShortBufferModel() {}

    public static ShortBuffer getArray(ShortBuffer buffer, int index, short[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            array[from + i] = buffer.get(index + i);
        }
        return buffer;
    }

    public static ShortBuffer putArray(ShortBuffer buffer, int index, short[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            buffer.put(index + i, array[from + i]);
        }
        return buffer;
    }
}
