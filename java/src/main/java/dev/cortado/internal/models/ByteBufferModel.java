package dev.cortado.internal.models;

import java.nio.ByteBuffer;

/** Bulk transfers as loops. */
final class ByteBufferModel {
    private ByteBufferModel() {}

    public static ByteBuffer getArray(ByteBuffer buffer, int index, byte[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            array[from + i] = buffer.get(index + i);
        }
        return buffer;
    }

    public static ByteBuffer putArray(ByteBuffer buffer, int index, byte[] array, int from, int length) {
        for (int i = 0; i < length; i++) {
            buffer.put(index + i, array[from + i]);
        }
        return buffer;
    }
}
