package dev.cortado.ops;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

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

    /**
     * Returns the first row in which a column occurs twice, or -1. The first {@code starts} of {@code rowStarts} must
     * rise from zero to {@code entries}.
     */
    static int repeatedRow(int[] columns, int entries, int[] rowStarts, int starts) {
        for (int row = 0; row < starts - 1 && rowStarts[row] < entries; row++) {
            if (repeat(columns, rowStarts[row], rowStarts[row + 1]) >= 0) {
                return row;
            }
        }
        return -1;
    }

    /** Returns the first column that occurs again in the {@link #repeatedRow}, or -1 if there is no such row. */
    static int repeatedColumn(int[] columns, int entries, int[] rowStarts, int starts) {
        int row = repeatedRow(columns, entries, rowStarts, starts);
        return row < 0 ? -1 : columns[repeat(columns, rowStarts[row], rowStarts[row + 1])];
    }

    /** Returns the first index in a range whose element equals an earlier one, or -1. */
    private static int repeat(int[] array, int from, int until) {
        int sorted = from + 1;
        while (sorted < until && array[sorted - 1] < array[sorted]) {
            sorted++;
        }
        if (sorted >= until) {
            return -1;
        }
        Set<Integer> seen = new HashSet<>();
        for (int i = from; i < until; i++) {
            if (!seen.add(array[i])) {
                return i;
            }
        }
        return -1;
    }
}
