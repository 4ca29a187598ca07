package dev.cortado.internal.models;

import java.nio.ByteOrder;
import java.nio.LongBuffer;

/** Reads of a direct buffer, and bulk transfers as loops. */
final class LongBufferModel {
    private LongBufferModel() {}

    public static long get(LongBuffer buffer) {
        return buffer.isDirect() ? direct(buffer, Buffers.nextGetIndex(buffer)) : buffer.get();
    }

    public static long get(LongBuffer buffer, int index) {
        return buffer.isDirect() ? direct(buffer, Buffers.checkIndex(buffer, index)) : buffer.get(index);
    }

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

    private static long direct(LongBuffer buffer, int index) {
        if (Translation.isInput(buffer)) {
            return ((long[]) Translation.contents(buffer))[index];
        }
        int at = Buffers.start(buffer) + index * Long.BYTES;
        boolean isBigEndian = buffer.order() == ByteOrder.BIG_ENDIAN;
        return Bytes.getLong(Buffers.viewed(buffer), at, isBigEndian);
    }
}
