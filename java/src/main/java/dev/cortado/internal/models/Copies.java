package dev.cortado.internal.models;

import java.nio.ByteBuffer;

/** Copies, fills and comparisons of regions and arrays, as loops. The two ranges may overlap. */
final class Copies {
    private Copies() {}

    /** Moves whole elements where either side has them. */
    static void copy(Pointer from, Pointer to, long bytes) {
        int first = Translation.elementSize(to.memory());
        int size = first > 1 ? first : Translation.elementSize(from.memory());
        if ((bytes & (size - 1)) == 0) {
            copy(from, to, bytes, size);
        } else {
            copy(from, to, bytes, 1);
        }
    }

    /** Swaps the bytes of each element if the two differ in their order. */
    static void copy(Pointer from, Pointer to, long bytes, int size) {
        long count = bytes >> Integer.numberOfTrailingZeros(size);
        if (!overlap(from, to, bytes)) {
            copyForwards(from, to, count, size);
        } else if (Translation.isInLoop()) {
            // One thread may have to do it, and has no room for a copy.
            boolean isUpwards = from.address() < to.address();
            for (long i = 0; i < count; i++) {
                long at = (isUpwards ? count - 1 - i : i) * size;
                move(from.plus(at), to.plus(at), size);
            }
        } else {
            copyThroughAnArray(from, to, count, size);
        }
    }

    static void fill(Pointer to, long bytes, byte value) {
        long pattern = (value & 0xffL) * 0x0101010101010101L;
        int size = Translation.elementSize(to.memory());
        if (size > 1 && ((bytes | to.address()) & (size - 1)) == 0) {
            for (long i = 0; i < bytes >> Integer.numberOfTrailingZeros(size); i++) {
                put(new Pointer(to.memory(), to.address() + i * size, size, to.isBigEndian()), size, pattern);
            }
        } else {
            for (long i = 0; i < bytes; i++) {
                to.plus(i).putByte(value);
            }
        }
    }

    /** Returns the offset of the first byte that differs, or -1. */
    static long mismatch(Pointer first, Pointer second, long bytes) {
        for (long i = 0; i < bytes; i++) {
            if (first.plus(i).getByte() != second.plus(i).getByte()) {
                return i;
            }
        }
        return -1;
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean overlap(Pointer from, Pointer to, long bytes) {
        boolean isOffHeap = Translation.isRegion(from.memory());
        if (isOffHeap != Translation.isRegion(to.memory()) || (!isOffHeap && from.memory() != to.memory())) {
            return false;
        }
        return Math.abs(from.address() - to.address()) < bytes;
    }

    private static void copyForwards(Pointer from, Pointer to, long count, int size) {
        for (long i = 0; i < count; i++) {
            move(from.plus(i * size), to.plus(i * size), size);
        }
    }

    private static void copyThroughAnArray(Pointer from, Pointer to, long count, int size) {
        byte[] saved = new byte[Math.toIntExact(count * size)];
        Pointer between = Pointer.of(null, saved, BufferModel.address(ByteBuffer.wrap(saved)));
        copyForwards(from, between, count, size);
        copyForwards(between, to, count, size);
    }

    private static void move(Pointer from, Pointer to, int size) {
        switch (size) {
            case Byte.BYTES -> to.putByte(from.getByte());
            case Short.BYTES -> to.putShort(from.getShort());
            case Integer.BYTES -> to.putInt(from.getInt());
            default -> to.putLong(from.getLong());
        }
    }

    private static void put(Pointer to, int size, long bits) {
        switch (size) {
            case Short.BYTES -> to.putShort((short) bits);
            case Integer.BYTES -> to.putInt((int) bits);
            default -> to.putLong(bits);
        }
    }
}
