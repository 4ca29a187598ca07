package dev.cortado.internal.models;

/** The accesses on which buffers rest. The scope of a direct buffer or a native segment is its region. */
final class ScopedMemoryAccessModel {
    private ScopedMemoryAccessModel() {}

    public static byte getByte(Object access, Object scope, Object base, long offset) {
        return Pointer.of(scope, base, offset).getByte();
    }

    public static void putByte(Object access, Object scope, Object base, long offset, byte value) {
        Pointer.of(scope, base, offset).putByte(value);
    }

    public static short getShort(Object access, Object scope, Object base, long offset) {
        return Pointer.of(scope, base, offset).getShort();
    }

    public static void putShort(Object access, Object scope, Object base, long offset, short value) {
        Pointer.of(scope, base, offset).putShort(value);
    }

    public static short getShortUnaligned(Object access, Object scope, Object base, long offset, boolean isBigEndian) {
        return Pointer.of(scope, base, offset, isBigEndian).getShort();
    }

    public static void putShortUnaligned(
            Object access, Object scope, Object base, long offset, short value, boolean isBigEndian) {
        Pointer.of(scope, base, offset, isBigEndian).putShort(value);
    }

    public static char getChar(Object access, Object scope, Object base, long offset) {
        return (char) Pointer.of(scope, base, offset).getShort();
    }

    public static void putChar(Object access, Object scope, Object base, long offset, char value) {
        Pointer.of(scope, base, offset).putShort((short) value);
    }

    public static char getCharUnaligned(Object access, Object scope, Object base, long offset, boolean isBigEndian) {
        return (char) Pointer.of(scope, base, offset, isBigEndian).getShort();
    }

    public static void putCharUnaligned(
            Object access, Object scope, Object base, long offset, char value, boolean isBigEndian) {
        Pointer.of(scope, base, offset, isBigEndian).putShort((short) value);
    }

    public static int getInt(Object access, Object scope, Object base, long offset) {
        return Pointer.of(scope, base, offset).getInt();
    }

    public static void putInt(Object access, Object scope, Object base, long offset, int value) {
        Pointer.of(scope, base, offset).putInt(value);
    }

    public static int getIntUnaligned(Object access, Object scope, Object base, long offset, boolean isBigEndian) {
        return Pointer.of(scope, base, offset, isBigEndian).getInt();
    }

    public static void putIntUnaligned(
            Object access, Object scope, Object base, long offset, int value, boolean isBigEndian) {
        Pointer.of(scope, base, offset, isBigEndian).putInt(value);
    }

    public static long getLong(Object access, Object scope, Object base, long offset) {
        return Pointer.of(scope, base, offset).getLong();
    }

    public static void putLong(Object access, Object scope, Object base, long offset, long value) {
        Pointer.of(scope, base, offset).putLong(value);
    }

    public static long getLongUnaligned(Object access, Object scope, Object base, long offset, boolean isBigEndian) {
        return Pointer.of(scope, base, offset, isBigEndian).getLong();
    }

    public static void putLongUnaligned(
            Object access, Object scope, Object base, long offset, long value, boolean isBigEndian) {
        Pointer.of(scope, base, offset, isBigEndian).putLong(value);
    }

    public static float getFloat(Object access, Object scope, Object base, long offset) {
        return Float.intBitsToFloat(Pointer.of(scope, base, offset).getInt());
    }

    public static void putFloat(Object access, Object scope, Object base, long offset, float value) {
        Pointer.of(scope, base, offset).putInt(Float.floatToRawIntBits(value));
    }

    public static double getDouble(Object access, Object scope, Object base, long offset) {
        return Double.longBitsToDouble(Pointer.of(scope, base, offset).getLong());
    }

    public static void putDouble(Object access, Object scope, Object base, long offset, double value) {
        Pointer.of(scope, base, offset).putLong(Double.doubleToRawLongBits(value));
    }

    public static void copyMemory(Object access, Object sourceScope, Object targetScope, Object source, long from,
            Object target, long to, long bytes) {
        // A direct buffer that is compacted names its scope only once.
        Object scope =
                Translation.isRegion(targetScope) || Translation.elementSize(target) > 0 ? targetScope : sourceScope;
        Copies.copy(Pointer.of(sourceScope, source, from), Pointer.of(scope, target, to), bytes);
    }

    public static void copySwapMemory(Object access, Object sourceScope, Object targetScope, Object source, long from,
            Object target, long to, long bytes, long size) {
        Pointer swapping = Pointer.of(sourceScope, source, from).swapped();
        Copies.copy(swapping, Pointer.of(targetScope, target, to), bytes, (int) size);
    }

    /** Leaves all the elements to the caller's own loop, which is what the complement of their number asks for. */
    public static int vectorizedMismatch(Object access, Object firstScope, Object secondScope, Object first, long from,
            Object second, long to, int length, int scale) {
        return ~length;
    }
}
