package dev.cortado.internal.models;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads and writes in arrays, and the reads of a buffer's fields, on which the byte views of a handle rest. */
final class UnsafeModel {
    private static final String FIELDS = "java/lang/invoke/VarHandleByteArrayBase";

    private UnsafeModel() {}

    public static byte getByte(Object unsafe, Object base, long offset) {
        return Pointer.of(null, base, offset).getByte();
    }

    public static void putByte(Object unsafe, Object base, long offset, byte value) {
        Pointer.of(null, base, offset).putByte(value);
    }

    public static short getShort(Object unsafe, Object base, long offset) {
        return Pointer.of(null, base, offset).getShort();
    }

    public static void putShort(Object unsafe, Object base, long offset, short value) {
        Pointer.of(null, base, offset).putShort(value);
    }

    public static short getShortUnaligned(Object unsafe, Object base, long offset, boolean isBigEndian) {
        return Pointer.of(null, base, offset, isBigEndian).getShort();
    }

    public static void putShortUnaligned(Object unsafe, Object base, long offset, short value, boolean isBigEndian) {
        Pointer.of(null, base, offset, isBigEndian).putShort(value);
    }

    public static short getShortUnaligned(Object unsafe, Object base, long offset) {
        return Pointer.of(null, base, offset).getShort();
    }

    public static void putShortUnaligned(Object unsafe, Object base, long offset, short value) {
        Pointer.of(null, base, offset).putShort(value);
    }

    public static char getChar(Object unsafe, Object base, long offset) {
        return (char) Pointer.of(null, base, offset).getShort();
    }

    public static void putChar(Object unsafe, Object base, long offset, char value) {
        Pointer.of(null, base, offset).putShort((short) value);
    }

    public static char getCharUnaligned(Object unsafe, Object base, long offset, boolean isBigEndian) {
        return (char) Pointer.of(null, base, offset, isBigEndian).getShort();
    }

    public static void putCharUnaligned(Object unsafe, Object base, long offset, char value, boolean isBigEndian) {
        Pointer.of(null, base, offset, isBigEndian).putShort((short) value);
    }

    public static char getCharUnaligned(Object unsafe, Object base, long offset) {
        return (char) Pointer.of(null, base, offset).getShort();
    }

    public static void putCharUnaligned(Object unsafe, Object base, long offset, char value) {
        Pointer.of(null, base, offset).putShort((short) value);
    }

    public static int getInt(Object unsafe, Object base, long offset) {
        return base instanceof ByteBuffer buffer ? limit(buffer, offset) : Pointer.of(null, base, offset).getInt();
    }

    public static void putInt(Object unsafe, Object base, long offset, int value) {
        Pointer.of(null, base, offset).putInt(value);
    }

    public static int getIntUnaligned(Object unsafe, Object base, long offset, boolean isBigEndian) {
        return Pointer.of(null, base, offset, isBigEndian).getInt();
    }

    public static void putIntUnaligned(Object unsafe, Object base, long offset, int value, boolean isBigEndian) {
        Pointer.of(null, base, offset, isBigEndian).putInt(value);
    }

    public static int getIntUnaligned(Object unsafe, Object base, long offset) {
        return Pointer.of(null, base, offset).getInt();
    }

    public static void putIntUnaligned(Object unsafe, Object base, long offset, int value) {
        Pointer.of(null, base, offset).putInt(value);
    }

    public static long getLong(Object unsafe, Object base, long offset) {
        return base instanceof ByteBuffer buffer ? address(buffer, offset) : Pointer.of(null, base, offset).getLong();
    }

    public static void putLong(Object unsafe, Object base, long offset, long value) {
        Pointer.of(null, base, offset).putLong(value);
    }

    public static long getLongUnaligned(Object unsafe, Object base, long offset, boolean isBigEndian) {
        return Pointer.of(null, base, offset, isBigEndian).getLong();
    }

    public static void putLongUnaligned(Object unsafe, Object base, long offset, long value, boolean isBigEndian) {
        Pointer.of(null, base, offset, isBigEndian).putLong(value);
    }

    public static long getLongUnaligned(Object unsafe, Object base, long offset) {
        return Pointer.of(null, base, offset).getLong();
    }

    public static void putLongUnaligned(Object unsafe, Object base, long offset, long value) {
        Pointer.of(null, base, offset).putLong(value);
    }

    public static float getFloat(Object unsafe, Object base, long offset) {
        return Float.intBitsToFloat(Pointer.of(null, base, offset).getInt());
    }

    public static void putFloat(Object unsafe, Object base, long offset, float value) {
        Pointer.of(null, base, offset).putInt(Float.floatToRawIntBits(value));
    }

    public static double getDouble(Object unsafe, Object base, long offset) {
        return Double.longBitsToDouble(Pointer.of(null, base, offset).getLong());
    }

    public static void putDouble(Object unsafe, Object base, long offset, double value) {
        Pointer.of(null, base, offset).putLong(Double.doubleToRawLongBits(value));
    }

    public static boolean getBoolean(Object unsafe, Object base, long offset) {
        if (base instanceof ByteBuffer buffer && offset == byteBufferIsReadOnly(FIELDS)) {
            return buffer.isReadOnly();
        }
        throw onAField();
    }

    public static @Nullable Object getReference(Object unsafe, Object base, long offset) {
        if (base instanceof ByteBuffer buffer && offset == byteBufferHb(FIELDS)) {
            return BufferModel.base(buffer);
        }
        throw onAField();
    }

    private static int limit(ByteBuffer buffer, long offset) {
        if (offset != bufferLimit(FIELDS)) {
            throw onAField();
        }
        return buffer.limit();
    }

    private static long address(ByteBuffer buffer, long offset) {
        if (offset != bufferAddress(FIELDS)) {
            throw onAField();
        }
        return BufferModel.address(buffer);
    }

    private static Error onAField() {
        return Translation.unsupported("on the fields of an object");
    }

    private static native long bufferLimit(String owner);

    private static native long bufferAddress(String owner);

    private static native long byteBufferHb(String owner);

    private static native long byteBufferIsReadOnly(String owner);
}
