package dev.cortado.internal.models;

import java.nio.FloatBuffer;

/** Bulk transfers as loops. */
final class FloatBufferModel {
    private FloatBufferModel() {}

    public static FloatBuffer getArray(FloatBuffer buffer, int index, float[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            array[from + i] = buffer.get(index + i);
        }
        return buffer;
    }

    public static FloatBuffer putArray(FloatBuffer buffer, int index, float[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            buffer.put(index + i, array[from + i]);
        }
        return buffer;
    }
}
