package dev.cortado.internal.math;

/** What rounding loses, and access to exponents. */
final class Exact {
    static final int FRACTION_BITS = 52;
    static final long ONE_BITS = 0x3FF0000000000000L;

    private Exact() {}

    /** The true {@code a + b} less the rounded one. */
    static double sumError(double a, double b) {
        double sum = a + b;
        double fromB = sum - a;
        return (a - (sum - fromB)) + (b - fromB);
    }

    /** As {@link #sumError}, but cheaper, where {@code larger} is zero or has the larger exponent. */
    static double orderedSumError(double larger, double smaller) {
        return (larger - (larger + smaller)) + smaller;
    }

    /** The true {@code a * b} less the rounded one. */
    static double productError(double a, double b) {
        return Math.fma(a, b, -(a * b));
    }

    /** What {@code quotient} lacks of {@code (n + nLow) / (d + dLow)}, times {@code d}. */
    static double residue(double quotient, double n, double nLow, double d, double dLow) {
        return Math.fma(-quotient, d, n) + Math.fma(-quotient, dLow, nLow);
    }

    /** {@code (n + nLow) / (d + dLow)}, to little more than half an ulp. */
    static double quotient(double n, double nLow, double d, double dLow) {
        double reciprocal = 1 / d;
        double estimate = n * reciprocal;
        return Math.fma(residue(estimate, n, nLow, d, dLow), reciprocal, estimate);
    }

    /** For exponents from -1022 to 1023. */
    static double powerOfTwo(int exponent) {
        return Double.longBitsToDouble(ONE_BITS + ((long) exponent << FRACTION_BITS));
    }

    /** The bits of a positive finite number. A subnormal is normalised, and its exponent field goes below one. */
    static long normalBits(double x) {
        return x < Double.MIN_NORMAL
                ? Double.doubleToRawLongBits(x * 0x1p54) - (54L << FRACTION_BITS)
                : Double.doubleToRawLongBits(x);
    }

    /** The number with these {@link #normalBits}, divided by a power of two that leaves it normal. */
    static double scaledDown(long bits, long exponent) {
        return Double.longBitsToDouble(bits - (exponent << FRACTION_BITS));
    }
}
