package dev.cortado.internal.models;

/** Leaves out the handlers around each access. They are for memory that can be freed, and an array cannot be. */
final class ScopedMemoryAccessModel {
    private ScopedMemoryAccessModel() {}

    public static byte getByte(Object access, Object scope, Object base, long offset) {
        return UnsafeModel.getByte(access, base, offset);
    }

    public static void putByte(Object access, Object scope, Object base, long offset, byte value) {
        UnsafeModel.putByte(access, base, offset, value);
    }

    public static short getShortUnaligned(Object access, Object scope, Object base, long offset, boolean isBigEndian) {
        return UnsafeModel.getShortUnaligned(access, base, offset, isBigEndian);
    }

    public static short getShort(Object access, Object scope, Object base, long offset) {
        return UnsafeModel.getShort(access, base, offset);
    }

    public static void putShortUnaligned(
            Object access, Object scope, Object base, long offset, short value, boolean isBigEndian) {
        UnsafeModel.putShortUnaligned(access, base, offset, value, isBigEndian);
    }

    public static void putShort(Object access, Object scope, Object base, long offset, short value) {
        UnsafeModel.putShort(access, base, offset, value);
    }

    public static char getCharUnaligned(Object access, Object scope, Object base, long offset, boolean isBigEndian) {
        return UnsafeModel.getCharUnaligned(access, base, offset, isBigEndian);
    }

    public static char getChar(Object access, Object scope, Object base, long offset) {
        return UnsafeModel.getChar(access, base, offset);
    }

    public static void putCharUnaligned(
            Object access, Object scope, Object base, long offset, char value, boolean isBigEndian) {
        UnsafeModel.putCharUnaligned(access, base, offset, value, isBigEndian);
    }

    public static void putChar(Object access, Object scope, Object base, long offset, char value) {
        UnsafeModel.putChar(access, base, offset, value);
    }

    public static int getIntUnaligned(Object access, Object scope, Object base, long offset, boolean isBigEndian) {
        return UnsafeModel.getIntUnaligned(access, base, offset, isBigEndian);
    }

    public static int getInt(Object access, Object scope, Object base, long offset) {
        return UnsafeModel.getInt(access, base, offset);
    }

    public static void putIntUnaligned(
            Object access, Object scope, Object base, long offset, int value, boolean isBigEndian) {
        UnsafeModel.putIntUnaligned(access, base, offset, value, isBigEndian);
    }

    public static void putInt(Object access, Object scope, Object base, long offset, int value) {
        UnsafeModel.putInt(access, base, offset, value);
    }

    public static long getLongUnaligned(Object access, Object scope, Object base, long offset, boolean isBigEndian) {
        return UnsafeModel.getLongUnaligned(access, base, offset, isBigEndian);
    }

    public static long getLong(Object access, Object scope, Object base, long offset) {
        return UnsafeModel.getLong(access, base, offset);
    }

    public static void putLongUnaligned(
            Object access, Object scope, Object base, long offset, long value, boolean isBigEndian) {
        UnsafeModel.putLongUnaligned(access, base, offset, value, isBigEndian);
    }

    public static void putLong(Object access, Object scope, Object base, long offset, long value) {
        UnsafeModel.putLong(access, base, offset, value);
    }

    public static float getFloat(Object access, Object scope, Object base, long offset) {
        return UnsafeModel.getFloat(access, base, offset);
    }

    public static void putFloat(Object access, Object scope, Object base, long offset, float value) {
        UnsafeModel.putFloat(access, base, offset, value);
    }

    public static double getDouble(Object access, Object scope, Object base, long offset) {
        return UnsafeModel.getDouble(access, base, offset);
    }

    public static void putDouble(Object access, Object scope, Object base, long offset, double value) {
        UnsafeModel.putDouble(access, base, offset, value);
    }
}
