package dev.cortado.internal.models;

import java.nio.IntBuffer;

/** Bulk transfers as loops. */
final class IntBufferModel {
    private IntBufferModel() {}

    public static IntBuffer getArray(IntBuffer buffer, int index, int[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            array[from + i] = buffer.get(index + i);
        }
        return buffer;
    }

    public static IntBuffer putArray(IntBuffer buffer, int index, int[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            buffer.put(index + i, array[from + i]);
        }
        return buffer;
    }
}
