package dev.cortado.internal.models;

import java.nio.ByteBuffer;

/** Reads of a direct buffer, and bulk transfers as loops. */
final class ByteBufferModel {
    private ByteBufferModel() {}

    public static byte get(ByteBuffer buffer) {
        return buffer.isDirect() ? direct(buffer, Buffers.nextGetIndex(buffer)) : buffer.get();
    }

    public static byte get(ByteBuffer buffer, int index) {
        return buffer.isDirect() ? direct(buffer, Buffers.checkIndex(buffer, index)) : buffer.get(index);
    }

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

    public static short getShort(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            return buffer.getShort();
        }
        int at = start(buffer) + Buffers.nextGetIndex(buffer, Short.BYTES);
        return Bytes.getShort(bytes(buffer), at, bigEndian(buffer));
    }

    public static short getShort(ByteBuffer buffer, int index) {
        if (!buffer.isDirect()) {
            return buffer.getShort(index);
        }
        int at = start(buffer) + Buffers.checkIndex(buffer, index, Short.BYTES);
        return Bytes.getShort(bytes(buffer), at, bigEndian(buffer));
    }

    public static char getChar(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            return buffer.getChar();
        }
        int at = start(buffer) + Buffers.nextGetIndex(buffer, Character.BYTES);
        return (char) Bytes.getShort(bytes(buffer), at, bigEndian(buffer));
    }

    public static char getChar(ByteBuffer buffer, int index) {
        if (!buffer.isDirect()) {
            return buffer.getChar(index);
        }
        int at = start(buffer) + Buffers.checkIndex(buffer, index, Character.BYTES);
        return (char) Bytes.getShort(bytes(buffer), at, bigEndian(buffer));
    }

    public static int getInt(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            return buffer.getInt();
        }
        int at = start(buffer) + Buffers.nextGetIndex(buffer, Integer.BYTES);
        return Bytes.getInt(bytes(buffer), at, bigEndian(buffer));
    }

    public static int getInt(ByteBuffer buffer, int index) {
        if (!buffer.isDirect()) {
            return buffer.getInt(index);
        }
        int at = start(buffer) + Buffers.checkIndex(buffer, index, Integer.BYTES);
        return Bytes.getInt(bytes(buffer), at, bigEndian(buffer));
    }

    public static long getLong(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            return buffer.getLong();
        }
        int at = start(buffer) + Buffers.nextGetIndex(buffer, Long.BYTES);
        return Bytes.getLong(bytes(buffer), at, bigEndian(buffer));
    }

    public static long getLong(ByteBuffer buffer, int index) {
        if (!buffer.isDirect()) {
            return buffer.getLong(index);
        }
        int at = start(buffer) + Buffers.checkIndex(buffer, index, Long.BYTES);
        return Bytes.getLong(bytes(buffer), at, bigEndian(buffer));
    }

    public static float getFloat(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            return buffer.getFloat();
        }
        int at = start(buffer) + Buffers.nextGetIndex(buffer, Float.BYTES);
        return Float.intBitsToFloat(Bytes.getInt(bytes(buffer), at, bigEndian(buffer)));
    }

    public static float getFloat(ByteBuffer buffer, int index) {
        if (!buffer.isDirect()) {
            return buffer.getFloat(index);
        }
        int at = start(buffer) + Buffers.checkIndex(buffer, index, Float.BYTES);
        return Float.intBitsToFloat(Bytes.getInt(bytes(buffer), at, bigEndian(buffer)));
    }

    public static double getDouble(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            return buffer.getDouble();
        }
        int at = start(buffer) + Buffers.nextGetIndex(buffer, Double.BYTES);
        return Double.longBitsToDouble(Bytes.getLong(bytes(buffer), at, bigEndian(buffer)));
    }

    public static double getDouble(ByteBuffer buffer, int index) {
        if (!buffer.isDirect()) {
            return buffer.getDouble(index);
        }
        int at = start(buffer) + Buffers.checkIndex(buffer, index, Double.BYTES);
        return Double.longBitsToDouble(Bytes.getLong(bytes(buffer), at, bigEndian(buffer)));
    }

    private static byte direct(ByteBuffer buffer, int index) {
        return bytes(buffer)[start(buffer) + index];
    }

    private static byte[] bytes(ByteBuffer buffer) {
        return Translation.isInput(buffer) ? (byte[]) Translation.contents(buffer) : Buffers.viewed(buffer);
    }

    private static int start(ByteBuffer buffer) {
        return Translation.isInput(buffer) ? 0 : Buffers.start(buffer);
    }

    private static native boolean bigEndian(ByteBuffer buffer);
}
