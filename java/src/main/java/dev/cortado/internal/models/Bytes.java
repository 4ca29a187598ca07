package dev.cortado.internal.models;

import java.nio.ByteOrder;

/** Numbers of several bytes in a {@code byte[]}. */
final class Bytes {
    static final boolean IS_BIG_ENDIAN = ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN;

    private Bytes() {}

    static short getShort(byte[] bytes, int at, boolean isBigEndian) {
        short little = (short) ((bytes[at] & 255) | bytes[at + 1] << 8);
        return isBigEndian ? Short.reverseBytes(little) : little;
    }

    static int getInt(byte[] bytes, int at, boolean isBigEndian) {
        int little = (getShort(bytes, at, false) & 0xffff) | getShort(bytes, at + 2, false) << 16;
        return isBigEndian ? Integer.reverseBytes(little) : little;
    }

    static long getLong(byte[] bytes, int at, boolean isBigEndian) {
        long little = (getInt(bytes, at, false) & 0xffffffffL) | (long) getInt(bytes, at + 4, false) << 32;
        return isBigEndian ? Long.reverseBytes(little) : little;
    }

    static void putShort(byte[] bytes, int at, short value, boolean isBigEndian) {
        short little = isBigEndian ? Short.reverseBytes(value) : value;
        bytes[at] = (byte) little;
        bytes[at + 1] = (byte) (little >> 8);
    }

    static void putInt(byte[] bytes, int at, int value, boolean isBigEndian) {
        int little = isBigEndian ? Integer.reverseBytes(value) : value;
        putShort(bytes, at, (short) little, false);
        putShort(bytes, at + 2, (short) (little >> 16), false);
    }

    static void putLong(byte[] bytes, int at, long value, boolean isBigEndian) {
        long little = isBigEndian ? Long.reverseBytes(value) : value;
        putInt(bytes, at, (int) little, false);
        putInt(bytes, at + 4, (int) (little >> 32), false);
    }
}
