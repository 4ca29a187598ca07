package dev.cortado.internal.models;

import java.nio.DoubleBuffer;

/** Bulk transfers as loops. */
final class DoubleBufferModel {
    private DoubleBufferModel() {}

    public static DoubleBuffer getArray(DoubleBuffer buffer, int index, double[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            array[from + i] = buffer.get(index + i);
        }
        return buffer;
    }

    public static DoubleBuffer putArray(DoubleBuffer buffer, int index, double[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            buffer.put(index + i, array[from + i]);
        }
        return buffer;
    }
}
