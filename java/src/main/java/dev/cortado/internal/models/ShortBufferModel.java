package dev.cortado.internal.models;

import java.nio.ByteOrder;
import java.nio.ShortBuffer;

/** Reads of a direct buffer, and bulk transfers as loops. */
final class ShortBufferModel {
    private ShortBufferModel() {}

    public static short get(ShortBuffer buffer) {
        return buffer.isDirect() ? direct(buffer, Buffers.nextGetIndex(buffer)) : buffer.get();
    }

    public static short get(ShortBuffer buffer, int index) {
        return buffer.isDirect() ? direct(buffer, Buffers.checkIndex(buffer, index)) : buffer.get(index);
    }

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

    private static short direct(ShortBuffer buffer, int index) {
        if (Translation.isInput(buffer)) {
            return ((short[]) Translation.contents(buffer))[index];
        }
        int at = Buffers.start(buffer) + index * Short.BYTES;
        boolean isBigEndian = buffer.order() == ByteOrder.BIG_ENDIAN;
        return Bytes.getShort(Buffers.viewed(buffer), at, isBigEndian);
    }
}
