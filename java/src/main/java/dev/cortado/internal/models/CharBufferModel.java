package dev.cortado.internal.models;

import java.nio.CharBuffer;

/** Bulk transfers as loops. */
final class CharBufferModel {
    private CharBufferModel() {}

    public static CharBuffer getArray(CharBuffer buffer, int index, char[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            array[from + i] = buffer.get(index + i);
        }
        return buffer;
    }

    public static CharBuffer putArray(CharBuffer buffer, int index, char[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            buffer.put(index + i, array[from + i]);
        }
        return buffer;
    }
}
