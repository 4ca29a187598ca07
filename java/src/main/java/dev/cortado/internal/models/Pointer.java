package dev.cortado.internal.models;

import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * A place in a region or an array.
 *
 * @param address as {@code Unsafe} would take it
 * @param alignment a power of two, of which the address is known to be a multiple
 */
record Pointer(@Nullable Object memory, long address, long alignment, boolean isBigEndian) {
    static final boolean IS_BIG_ENDIAN = ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN;

    /** Takes the arguments of an access in the JDK. */
    static Pointer of(@Nullable Object scope, @Nullable Object base, long address, boolean isBigEndian) {
        return new Pointer(Translation.isRegion(scope) ? scope : base, address, 1, isBigEndian);
    }

    static Pointer of(@Nullable Object scope, @Nullable Object base, long address) {
        return of(scope, base, address, IS_BIG_ENDIAN);
    }

    Pointer plus(long bytes) {
        return new Pointer(memory, address + bytes, 1, isBigEndian);
    }

    Pointer swapped() {
        return new Pointer(memory, address, alignment, !isBigEndian);
    }

    byte getByte() {
        return (byte) Translation.load(memory, address, Byte.BYTES, alignment);
    }

    short getShort() {
        short bits = (short) Translation.load(memory, address, Short.BYTES, alignment);
        return isBigEndian ? Short.reverseBytes(bits) : bits;
    }

    int getInt() {
        int bits = Translation.load(memory, address, Integer.BYTES, alignment);
        return isBigEndian ? Integer.reverseBytes(bits) : bits;
    }

    long getLong() {
        long bits = Translation.loadLong(memory, address, Long.BYTES, alignment);
        return isBigEndian ? Long.reverseBytes(bits) : bits;
    }

    void putByte(byte value) {
        Translation.store(memory, address, Byte.BYTES, alignment, value);
    }

    void putShort(short value) {
        Translation.store(memory, address, Short.BYTES, alignment, isBigEndian ? Short.reverseBytes(value) : value);
    }

    void putInt(int value) {
        Translation.store(memory, address, Integer.BYTES, alignment, isBigEndian ? Integer.reverseBytes(value) : value);
    }

    void putLong(long value) {
        Translation.storeLong(memory, address, Long.BYTES, alignment, isBigEndian ? Long.reverseBytes(value) : value);
    }
}
