package dev.cortado;

/** The checks that come before an instruction which makes none itself. */
final class Bounds {
    private Bounds() {}

    /** Does nothing: reading the argument is the check, which the compiler then proves away like any other. */
    static void check(double element) {}

    static void check(long element) {}

    static void check(double first, double last) {}

    static int size(int size) {
        if (size < 0) {
            throw new NegativeArraySizeException("" + size);
        }
        return size;
    }

    /** Returns how many elements of the source an asynchronous copy takes. */
    static int elementsCopied(int bytes, int tileIndex, int sourceIndex, int elementBytes) {
        if (bytes != 4 && bytes != 8 && bytes != 16) {
            throw new IllegalArgumentException("an asynchronous copy moves 4, 8 or 16 bytes, not " + bytes);
        }
        requireAligned(tileIndex, bytes / Integer.BYTES);
        requireAligned(sourceIndex, bytes / elementBytes);
        return bytes / elementBytes;
    }

    /** Takes a power of two as the alignment. */
    static void requireAligned(int position, int alignment) {
        if ((position & (alignment - 1)) != 0) {
            throw new IllegalArgumentException("misaligned: " + position + " is not a multiple of " + alignment);
        }
    }
}
