package dev.cortado.internal.math;

import static dev.cortado.internal.math.Approximations.DIGITS_1;
import static dev.cortado.internal.math.Approximations.DIGITS_10;
import static dev.cortado.internal.math.Approximations.DIGITS_11;
import static dev.cortado.internal.math.Approximations.DIGITS_12;
import static dev.cortado.internal.math.Approximations.DIGITS_13;
import static dev.cortado.internal.math.Approximations.DIGITS_14;
import static dev.cortado.internal.math.Approximations.DIGITS_15;
import static dev.cortado.internal.math.Approximations.DIGITS_16;
import static dev.cortado.internal.math.Approximations.DIGITS_17;
import static dev.cortado.internal.math.Approximations.DIGITS_18;
import static dev.cortado.internal.math.Approximations.DIGITS_19;
import static dev.cortado.internal.math.Approximations.DIGITS_2;
import static dev.cortado.internal.math.Approximations.DIGITS_3;
import static dev.cortado.internal.math.Approximations.DIGITS_4;
import static dev.cortado.internal.math.Approximations.DIGITS_5;
import static dev.cortado.internal.math.Approximations.DIGITS_6;
import static dev.cortado.internal.math.Approximations.DIGITS_7;
import static dev.cortado.internal.math.Approximations.DIGITS_8;
import static dev.cortado.internal.math.Approximations.DIGITS_9;
import static dev.cortado.internal.math.Approximations.HALF_PI;
import static dev.cortado.internal.math.Approximations.HALF_PI_LOW;
import static dev.cortado.internal.math.Approximations.HALF_PI_LOWEST;
import static dev.cortado.internal.math.Approximations.THIRD;
import static dev.cortado.internal.math.Approximations.THIRD_LOW;
import static dev.cortado.internal.math.Approximations.TWO_OVER_PI;

/** Sine, cosine and tangent: the angle loses its whole quarter turns, and what is left goes into a series. */
final class Trigonometry {
    static final int SINE = 0;
    /** A sine, one quarter turn on. */
    static final int COSINE = 1;
    static final int TANGENT = 2;

    /** Up to here, three doubles hold enough of pi. */
    private static final double MODERATE = 0x1p30;

    private Trigonometry() {}

    /** One of the three functions, of an angle that is not negative. */
    static double of(int function, double angle) {
        int quarters;
        double r;
        double rLow;
        if (angle < MODERATE) {
            double k = Math.rint(angle * TWO_OVER_PI);
            double rough = Math.fma(-k, HALF_PI, angle);
            double excess = k * HALF_PI_LOW;
            quarters = (int) k;
            r = rough - excess;
            rLow = Math.fma(-k, HALF_PI_LOWEST, Exact.sumError(rough, -excess) - Exact.productError(k, HALF_PI_LOW));
        } else if (angle < Double.POSITIVE_INFINITY) {
            // Payne and Hanek: digits of 2/pi before these 192 add only whole turns, and later ones are too small.
            long bits = Double.doubleToRawLongBits(angle);
            long significand = (bits & ((1L << Exact.FRACTION_BITS) - 1)) | (1L << Exact.FRACTION_BITS);
            int firstDigit = (int) (bits >> Exact.FRACTION_BITS) - 1013;
            long a;
            long b;
            long c;
            long d;
            switch (firstDigit >> 6) {
                case 0 -> { a = 0; b = DIGITS_1; c = DIGITS_2; d = DIGITS_3; }
                case 1 -> { a = DIGITS_1; b = DIGITS_2; c = DIGITS_3; d = DIGITS_4; }
                case 2 -> { a = DIGITS_2; b = DIGITS_3; c = DIGITS_4; d = DIGITS_5; }
                case 3 -> { a = DIGITS_3; b = DIGITS_4; c = DIGITS_5; d = DIGITS_6; }
                case 4 -> { a = DIGITS_4; b = DIGITS_5; c = DIGITS_6; d = DIGITS_7; }
                case 5 -> { a = DIGITS_5; b = DIGITS_6; c = DIGITS_7; d = DIGITS_8; }
                case 6 -> { a = DIGITS_6; b = DIGITS_7; c = DIGITS_8; d = DIGITS_9; }
                case 7 -> { a = DIGITS_7; b = DIGITS_8; c = DIGITS_9; d = DIGITS_10; }
                case 8 -> { a = DIGITS_8; b = DIGITS_9; c = DIGITS_10; d = DIGITS_11; }
                case 9 -> { a = DIGITS_9; b = DIGITS_10; c = DIGITS_11; d = DIGITS_12; }
                case 10 -> { a = DIGITS_10; b = DIGITS_11; c = DIGITS_12; d = DIGITS_13; }
                case 11 -> { a = DIGITS_11; b = DIGITS_12; c = DIGITS_13; d = DIGITS_14; }
                case 12 -> { a = DIGITS_12; b = DIGITS_13; c = DIGITS_14; d = DIGITS_15; }
                case 13 -> { a = DIGITS_13; b = DIGITS_14; c = DIGITS_15; d = DIGITS_16; }
                case 14 -> { a = DIGITS_14; b = DIGITS_15; c = DIGITS_16; d = DIGITS_17; }
                case 15 -> { a = DIGITS_15; b = DIGITS_16; c = DIGITS_17; d = DIGITS_18; }
                default -> { a = DIGITS_16; b = DIGITS_17; c = DIGITS_18; d = DIGITS_19; }
            }
            long middle = window(b, c, firstDigit);
            long low = significand * middle + multiplyHigh(significand, window(c, d, firstDigit));
            long carry = Long.compareUnsigned(low, significand * middle) < 0 ? 1 : 0;
            long high = significand * window(a, b, firstDigit) + multiplyHigh(significand, middle) + carry;

            // The top two bits count quarter turns. The rest, read as signed, is the way from the nearest one.
            quarters = (int) ((high + (1L << 61)) >>> 62);
            long fraction = (high << 2) | (low >>> 62);
            double coarse = (double) fraction;
            double fine = (double) (fraction - (long) coarse) + (double) (low << 2 >>> 1) * 0x1p-63;
            double part = (coarse + fine) * 0x1p-64;
            double partLow = Exact.orderedSumError(coarse, fine) * 0x1p-64;
            r = part * HALF_PI;
            rLow = Math.fma(partLow, HALF_PI, Math.fma(part, HALF_PI_LOW, Exact.productError(part, HALF_PI)));
        } else {
            return Double.NaN;
        }
        return function == TANGENT ? tangent(quarters, r, rLow) : sine(quarters + function, r, rLow);
    }

    /** The 64 bits that start {@code offset % 64} bits into two words. */
    private static long window(long first, long second, int offset) {
        return (first << offset) | (second >>> 1 >>> ~offset);
    }

    private static long multiplyHigh(long positive, long unsigned) {
        return Math.multiplyHigh(positive, unsigned) + ((unsigned >> 63) & positive);
    }

    private static double sine(int quarters, double r, double rLow) {
        double value = (quarters & 1) == 0 ? smallSine(r, rLow, 0) : smallCosine(r, rLow, 0);
        return (quarters & 2) == 0 ? value : -value;
    }

    private static double tangent(int quarters, double r, double rLow) {
        double sin = smallSine(r, rLow, 0);
        double sinLow = smallSine(r, rLow, sin);
        double cos = smallCosine(r, rLow, 0);
        double cosLow = smallCosine(r, rLow, cos);
        return (quarters & 1) == 0
                ? Exact.quotient(sin, sinLow, cos, cosLow)
                : -Exact.quotient(cos, cosLow, sin, sinLow);
    }

    private static double smallSine(double r, double rLow, double minus) {
        double square = r * r;
        double cube = square * r;
        double cubeLow = Math.fma(Exact.productError(r, r), r, Exact.productError(square, r));
        double head = Math.fma(cube, -THIRD / 2, r);
        double lost = Math.fma(cubeLow, -THIRD / 2, Math.fma(cube, -THIRD / 2, r - head));
        double tail = Math.fma(square, Approximations.sinTail(square), -THIRD_LOW / 2);
        return (head - minus) + Math.fma(cube, tail, Math.fma(rLow, Math.fma(-0.5, square, 1), lost));
    }

    private static double smallCosine(double r, double rLow, double minus) {
        double square = r * r;
        double head = Math.fma(-0.5, square, 1);
        double lost = Math.fma(-0.5, Exact.productError(r, r), Math.fma(-0.5, square, 1 - head));
        return (head - minus) + Math.fma(square * square, Approximations.cosTail(square), Math.fma(-rLow, r, lost));
    }
}
