package dev.cortado.internal.models;

import java.util.function.IntPredicate;
import java.util.function.IntSupplier;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;

/** Rejection sampling, which makes the remainder of a random number uniform. */
final class Rejection {
    /** A loop that is restarted after each rejection gains nothing unless fewer than one draw in this many fails. */
    private static final int RARE = 256;

    private Rejection() {}

    /** Returns the first number drawn that passes a test, which a number fails about once in 2^31 / {@code range}. */
    static int drawInt(IntSupplier generator, int range, IntPredicate isAccepted) {
        Cell.OfInt drawn = new Cell.OfInt();
        drawn.value = generator.getAsInt();
        Runnable drawAgain = () -> {
            while (!isAccepted.test(drawn.value)) {
                drawn.value = generator.getAsInt();
            }
        };
        if (Translation.isConstant(range) && (range <= 0 || range > Integer.MAX_VALUE / RARE)) {
            drawAgain.run();
        } else {
            Translation.seldom(!isAccepted.test(drawn.value), drawAgain);
        }
        return drawn.value;
    }

    /** Returns whether a number that is not negative is in a whole run of {@code range} remainders. */
    static boolean isUnbiased(int number, int range) {
        return (range & (range - 1)) == 0 || number - number % range + (range - 1) >= 0;
    }

    /** Returns the first number drawn that passes a test, which a number fails about once in 2^63 / {@code range}. */
    static long drawLong(LongSupplier generator, long range, LongPredicate isAccepted) {
        Cell.OfLong drawn = new Cell.OfLong();
        drawn.value = generator.getAsLong();
        Runnable drawAgain = () -> {
            while (!isAccepted.test(drawn.value)) {
                drawn.value = generator.getAsLong();
            }
        };
        if (Translation.isConstant(range) && (range <= 0 || range > Long.MAX_VALUE / RARE)) {
            drawAgain.run();
        } else {
            Translation.seldom(!isAccepted.test(drawn.value), drawAgain);
        }
        return drawn.value;
    }

    /** Returns whether a number that is not negative is in a whole run of {@code range} remainders. */
    static boolean isUnbiased(long number, long range) {
        return (range & (range - 1)) == 0 || number - number % range + (range - 1) >= 0;
    }
}
