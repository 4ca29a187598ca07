package dev.cortado.internal.models;

import java.nio.ByteOrder;
import java.nio.IntBuffer;

/** Reads of a direct buffer, and bulk transfers as loops. */
final class IntBufferModel {
    private IntBufferModel() {}

    public static int get(IntBuffer buffer) {
        return buffer.isDirect() ? direct(buffer, Buffers.nextGetIndex(buffer)) : buffer.get();
    }

    public static int get(IntBuffer buffer, int index) {
        return buffer.isDirect() ? direct(buffer, Buffers.checkIndex(buffer, index)) : buffer.get(index);
    }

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

    private static int direct(IntBuffer buffer, int index) {
        if (Translation.isInput(buffer)) {
            return ((int[]) Translation.contents(buffer))[index];
        }
        int at = Buffers.start(buffer) + index * Integer.BYTES;
        boolean isBigEndian = buffer.order() == ByteOrder.BIG_ENDIAN;
        return Bytes.getInt(Buffers.viewed(buffer), at, isBigEndian);
    }
}
