package dev.cortado.internal.models;

import java.nio.ByteOrder;

/** Numbers of several bytes in a {@code byte[]}. */
final class Bytes {
    static final boolean IS_BIG_ENDIAN = ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN;

    private Bytes() {}

    static short getShort(byte[] bytes, int at, boolean isBigEndian) {
        return (short) join(bytes[at], bytes[at + 1], Byte.SIZE, isBigEndian);
    }

    static int getInt(byte[] bytes, int at, boolean isBigEndian) {
        return join(getShort(bytes, at, isBigEndian), getShort(bytes, at + 2, isBigEndian), Short.SIZE, isBigEndian);
    }

    static long getLong(byte[] bytes, int at, boolean isBigEndian) {
        long first = getInt(bytes, at, isBigEndian);
        long second = getInt(bytes, at + 4, isBigEndian);
        return Translation.constant(isBigEndian)
                ? first << 32 | (second & 0xffffffffL)
                : second << 32 | (first & 0xffffffffL);
    }

    static void putShort(byte[] bytes, int at, short value, boolean isBigEndian) {
        bytes[at] = (byte) (value >> firstShift(Byte.SIZE, isBigEndian));
        bytes[at + 1] = (byte) (value >> (Byte.SIZE - firstShift(Byte.SIZE, isBigEndian)));
    }

    static void putInt(byte[] bytes, int at, int value, boolean isBigEndian) {
        int shift = firstShift(Short.SIZE, isBigEndian);
        putShort(bytes, at, (short) (value >> shift), isBigEndian);
        putShort(bytes, at + 2, (short) (value >> (Short.SIZE - shift)), isBigEndian);
    }

    static void putLong(byte[] bytes, int at, long value, boolean isBigEndian) {
        int shift = firstShift(Integer.SIZE, isBigEndian);
        putInt(bytes, at, (int) (value >> shift), isBigEndian);
        putInt(bytes, at + 4, (int) (value >> (Integer.SIZE - shift)), isBigEndian);
    }

    /** Joins two halves of this many bits each. */
    private static int join(int first, int second, int bits, boolean isBigEndian) {
        int mask = (1 << bits) - 1;
        return Translation.constant(isBigEndian) ? first << bits | (second & mask) : second << bits | (first & mask);
    }

    /** Returns where in a number the half that comes first in memory is. */
    private static int firstShift(int bits, boolean isBigEndian) {
        return Translation.constant(isBigEndian) ? bits : 0;
    }
}
