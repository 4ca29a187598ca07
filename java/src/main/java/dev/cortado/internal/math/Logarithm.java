package dev.cortado.internal.math;

import static dev.cortado.internal.math.Approximations.LN_2;
import static dev.cortado.internal.math.Approximations.LN_2_LOW;
import static dev.cortado.internal.math.Approximations.THIRD;
import static dev.cortado.internal.math.Approximations.THIRD_LOW;

/**
 * The natural logarithm. With {@code x = 2^e * m} and m near one, it is {@code e ln 2 + 2 atanh f} for
 * {@code f = (m - 1) / (m + 1)}.
 */
final class Logarithm {
    /** Just above the square root of a half, with a low word of zeros that saves an instruction. */
    private static final long SQRT_HALF_BITS = 0x3FE6A09F00000000L;

    private Logarithm() {}

    static boolean isFinite(double x) {
        return x > 0 && x < Double.POSITIVE_INFINITY;
    }

    /** The logarithm, to any base, of a number for which it is not {@link #isFinite}. */
    static double nonFinite(double x) {
        return x == 0 ? Double.NEGATIVE_INFINITY : x < 0 ? Double.NaN : x;
    }

    /** In the fewest instructions that keep within one ulp, given the {@link Exact#normalBits} of x. */
    static double of(long bits) {
        int exponent = exponent(bits);
        double m = Exact.scaledDown(bits, exponent);
        double f = ratio(m);
        double square = f * f;
        double atanhLow = Math.fma(square * f, Approximations.shortAtanhTail(square), ratioLow(m));
        double log = Math.fma(exponent, LN_2, 2 * f);
        double lost = Math.fma(exponent, LN_2, -log) + 2 * f;
        return log + Math.fma(2, atanhLow, Math.fma(exponent, LN_2_LOW, lost));
    }

    private static int exponent(long bits) {
        return (int) ((bits - SQRT_HALF_BITS) >> Exact.FRACTION_BITS);
    }

    private static double ratio(double m) {
        return (m - 1) * (1 / (m + 1));
    }

    /** Since {@code m + 1} rounds and {@code m - 1} does not, the residue is taken against {@code 2 + (m - 1)}. */
    private static double ratioLow(double m) {
        return Math.fma(-ratio(m), m - 1, Math.fma(-2, ratio(m), m - 1)) * (1 / (m + 1));
    }

    /**
     * {@code ln x - minus}, with a relative error of about 2^-64 before the last rounding. {@code pow} multiplies that
     * by up to 710, which makes under 0.4 ulps.
     */
    static double of(long bits, double minus) {
        int exponent = exponent(bits);
        double m = Exact.scaledDown(bits, exponent);
        double f = ratio(m);
        double square = f * f;
        double cube = square * f;
        double cubeLow = Math.fma(Exact.productError(f, f), f, Exact.productError(square, f));
        double cubic = cube * THIRD;
        // The series is f + cube * (THIRD + tail), and the roundings of the square and the cube both count in its tail.
        double tail = Math.fma(square, Approximations.atanhTail(square), THIRD_LOW);
        double tailLow = Exact.productError(f, f) * 0.2;
        double cubicLow = Math.fma(cube, tailLow, Math.fma(cubeLow, THIRD + tail, Exact.productError(cube, THIRD)));
        double slope = Math.fma(square, square, square) + 1;
        double lost = Math.fma(ratioLow(m), slope, cubicLow + Exact.orderedSumError(f, cubic));
        double atanh = f + cubic;
        double atanhLow = Math.fma(cube, tail, lost);

        double e = exponent;
        double octaves = e * LN_2;
        double octavesLow = Math.fma(e, LN_2_LOW, Exact.productError(e, LN_2));
        double log = octaves + 2 * atanh;
        double logLow = Math.fma(2, atanhLow, octavesLow + Exact.orderedSumError(octaves, 2 * atanh));
        return minus == 0 ? log + logLow : (log - minus) + (logLow + Exact.sumError(log, -minus));
    }
}
