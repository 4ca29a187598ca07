package dev.cortado.internal.models;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads and writes in a {@code byte[]}, on which heap buffers and the byte views of {@code VarHandle} rest. */
final class UnsafeModel {
    private UnsafeModel() {}

    public static byte getByte(Object unsafe, Object base, long offset) {
        return bytes(base)[index(offset)];
    }

    public static void putByte(Object unsafe, Object base, long offset, byte value) {
        bytes(base)[index(offset)] = value;
    }

    public static short getShortUnaligned(Object unsafe, Object base, long offset, boolean isBigEndian) {
        return Bytes.getShort(bytes(base), index(offset), isBigEndian);
    }

    public static short getShortUnaligned(Object unsafe, Object base, long offset) {
        return getShort(unsafe, base, offset);
    }

    public static short getShort(Object unsafe, Object base, long offset) {
        return getShortUnaligned(unsafe, base, offset, Bytes.IS_BIG_ENDIAN);
    }

    public static void putShortUnaligned(Object unsafe, Object base, long offset, short value, boolean isBigEndian) {
        Bytes.putShort(bytes(base), index(offset), value, isBigEndian);
    }

    public static void putShortUnaligned(Object unsafe, Object base, long offset, short value) {
        putShort(unsafe, base, offset, value);
    }

    public static void putShort(Object unsafe, Object base, long offset, short value) {
        putShortUnaligned(unsafe, base, offset, value, Bytes.IS_BIG_ENDIAN);
    }

    public static char getCharUnaligned(Object unsafe, Object base, long offset, boolean isBigEndian) {
        return (char) Bytes.getShort(bytes(base), index(offset), isBigEndian);
    }

    public static char getCharUnaligned(Object unsafe, Object base, long offset) {
        return getChar(unsafe, base, offset);
    }

    public static char getChar(Object unsafe, Object base, long offset) {
        return getCharUnaligned(unsafe, base, offset, Bytes.IS_BIG_ENDIAN);
    }

    public static void putCharUnaligned(Object unsafe, Object base, long offset, char value, boolean isBigEndian) {
        Bytes.putShort(bytes(base), index(offset), (short) value, isBigEndian);
    }

    public static void putCharUnaligned(Object unsafe, Object base, long offset, char value) {
        putChar(unsafe, base, offset, value);
    }

    public static void putChar(Object unsafe, Object base, long offset, char value) {
        putCharUnaligned(unsafe, base, offset, value, Bytes.IS_BIG_ENDIAN);
    }

    public static int getIntUnaligned(Object unsafe, Object base, long offset, boolean isBigEndian) {
        return Bytes.getInt(bytes(base), index(offset), isBigEndian);
    }

    public static int getIntUnaligned(Object unsafe, Object base, long offset) {
        return getInt(unsafe, base, offset);
    }

    public static int getInt(Object unsafe, Object base, long offset) {
        return getIntUnaligned(unsafe, base, offset, Bytes.IS_BIG_ENDIAN);
    }

    public static void putIntUnaligned(Object unsafe, Object base, long offset, int value, boolean isBigEndian) {
        Bytes.putInt(bytes(base), index(offset), value, isBigEndian);
    }

    public static void putIntUnaligned(Object unsafe, Object base, long offset, int value) {
        putInt(unsafe, base, offset, value);
    }

    public static void putInt(Object unsafe, Object base, long offset, int value) {
        putIntUnaligned(unsafe, base, offset, value, Bytes.IS_BIG_ENDIAN);
    }

    public static long getLongUnaligned(Object unsafe, Object base, long offset, boolean isBigEndian) {
        return Bytes.getLong(bytes(base), index(offset), isBigEndian);
    }

    public static long getLongUnaligned(Object unsafe, Object base, long offset) {
        return getLong(unsafe, base, offset);
    }

    public static long getLong(Object unsafe, Object base, long offset) {
        return getLongUnaligned(unsafe, base, offset, Bytes.IS_BIG_ENDIAN);
    }

    public static void putLongUnaligned(Object unsafe, Object base, long offset, long value, boolean isBigEndian) {
        Bytes.putLong(bytes(base), index(offset), value, isBigEndian);
    }

    public static void putLongUnaligned(Object unsafe, Object base, long offset, long value) {
        putLong(unsafe, base, offset, value);
    }

    public static void putLong(Object unsafe, Object base, long offset, long value) {
        putLongUnaligned(unsafe, base, offset, value, Bytes.IS_BIG_ENDIAN);
    }

    public static float getFloat(Object unsafe, Object base, long offset) {
        return Float.intBitsToFloat(getInt(unsafe, base, offset));
    }

    public static void putFloat(Object unsafe, Object base, long offset, float value) {
        putInt(unsafe, base, offset, Float.floatToRawIntBits(value));
    }

    public static double getDouble(Object unsafe, Object base, long offset) {
        return Double.longBitsToDouble(getLong(unsafe, base, offset));
    }

    public static void putDouble(Object unsafe, Object base, long offset, double value) {
        putLong(unsafe, base, offset, Double.doubleToRawLongBits(value));
    }

    private static byte[] bytes(@Nullable Object base) {
        if (base instanceof byte[] bytes) {
            return bytes;
        }
        throw Translation.unsupported("on memory other than a byte[]");
    }

    /** A heap buffer's address is the offset of its first element. */
    private static int index(long offset) {
        return (int) offset - (int) Buffers.address(ByteBuffer.allocate(0));
    }
}
