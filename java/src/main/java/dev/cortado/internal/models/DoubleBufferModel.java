package dev.cortado.internal.models;

import java.nio.ByteOrder;
import java.nio.DoubleBuffer;

/** Reads of a direct buffer, and bulk transfers as loops. */
final class DoubleBufferModel {
    private DoubleBufferModel() {}

    public static double get(DoubleBuffer buffer) {
        return buffer.isDirect() ? direct(buffer, Buffers.nextGetIndex(buffer)) : buffer.get();
    }

    public static double get(DoubleBuffer buffer, int index) {
        return buffer.isDirect() ? direct(buffer, Buffers.checkIndex(buffer, index)) : buffer.get(index);
    }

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

    private static double direct(DoubleBuffer buffer, int index) {
        if (Translation.isInput(buffer)) {
            return ((double[]) Translation.contents(buffer))[index];
        }
        int at = Buffers.start(buffer) + index * Double.BYTES;
        boolean isBigEndian = buffer.order() == ByteOrder.BIG_ENDIAN;
        return Double.longBitsToDouble(Bytes.getLong(Buffers.viewed(buffer), at, isBigEndian));
    }
}
