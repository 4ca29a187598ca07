package dev.cortado.internal.models;

import java.util.random.RandomGenerator;

/** Whole numbers in a range, as all the JDK's generators draw them. */
final class RandomSupportModel {
    private RandomSupportModel() {}

    public static int boundedNextInt(RandomGenerator generator, int until) {
        return boundedNextInt(generator, 0, until);
    }

    public static int boundedNextInt(RandomGenerator generator, int from, int until) {
        if (from >= until) {
            throw Translation.unsupported("on an empty range");
        }
        int range = until - from;
        boolean isPowerOfTwo = (range & (range - 1)) == 0;
        // A range that overflows holds over half of all numbers, and one is drawn until it falls within.
        boolean isWide = range < 0 && !isPowerOfTwo;
        int drawn = Rejection.drawInt(generator::nextInt, range,
                number -> isWide ? number >= from && number < until : Rejection.isUnbiased(number >>> 1, range));
        return isWide ? drawn : from + (isPowerOfTwo ? drawn & (range - 1) : (drawn >>> 1) % range);
    }

    public static long boundedNextLong(RandomGenerator generator, long until) {
        return boundedNextLong(generator, 0, until);
    }

    public static long boundedNextLong(RandomGenerator generator, long from, long until) {
        if (from >= until) {
            throw Translation.unsupported("on an empty range");
        }
        long range = until - from;
        boolean isPowerOfTwo = (range & (range - 1)) == 0;
        // A range that overflows holds over half of all numbers, and one is drawn until it falls within.
        boolean isWide = range < 0 && !isPowerOfTwo;
        long drawn = Rejection.drawLong(generator::nextLong, range,
                number -> isWide ? number >= from && number < until : Rejection.isUnbiased(number >>> 1, range));
        return isWide ? drawn : from + (isPowerOfTwo ? drawn & (range - 1) : (drawn >>> 1) % range);
    }
}
