package dev.cortado.ops;

import java.util.Arrays;

/**
 * Questions and hints about an array's contents, which the compiler hands to the runtime. The runtime remembers the
 * answers for an array on the device until it is next written.
 */
final class Contents {
    private Contents() {}

    /** Says that the next library call writes all of {@code array}. The JVM has no use for that. */
    static void discard(Object array) {}

    /** Returns the least of the first {@code count} elements, or {@code MAX_VALUE} if there are none. */
    static int least(int[] array, int count) {
        return Arrays.stream(array, 0, count).min().orElse(Integer.MAX_VALUE);
    }

    /** Returns the greatest of the first {@code count} elements, or {@code MIN_VALUE} if there are none. */
    static int greatest(int[] array, int count) {
        return Arrays.stream(array, 0, count).max().orElse(Integer.MIN_VALUE);
    }

    /** Returns the first index below {@code count} whose element is less than the one before, or -1. */
    static int descent(int[] array, int count) {
        for (int i = 1; i < count; i++) {
            if (array[i] < array[i - 1]) {
                return i;
            }
        }
        return -1;
    }
}
