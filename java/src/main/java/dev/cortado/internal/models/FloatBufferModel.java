package dev.cortado.internal.models;

import java.nio.ByteOrder;
import java.nio.FloatBuffer;

/** Reads of a direct buffer, and bulk transfers as loops. */
final class FloatBufferModel {
    private FloatBufferModel() {}

    public static float get(FloatBuffer buffer) {
        return buffer.isDirect() ? direct(buffer, Buffers.nextGetIndex(buffer)) : buffer.get();
    }

    public static float get(FloatBuffer buffer, int index) {
        return buffer.isDirect() ? direct(buffer, Buffers.checkIndex(buffer, index)) : buffer.get(index);
    }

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

    private static float direct(FloatBuffer buffer, int index) {
        if (Translation.isInput(buffer)) {
            return ((float[]) Translation.contents(buffer))[index];
        }
        int at = Buffers.start(buffer) + index * Float.BYTES;
        boolean isBigEndian = buffer.order() == ByteOrder.BIG_ENDIAN;
        return Float.intBitsToFloat(Bytes.getInt(Buffers.viewed(buffer), at, isBigEndian));
    }
}
