package dev.cortado.internal.math;

import static dev.cortado.internal.math.Approximations.LN_2;
import static dev.cortado.internal.math.Approximations.LN_2_LOW;
import static dev.cortado.internal.math.Approximations.THIRD;
import static dev.cortado.internal.math.Approximations.THIRD_LOW;

/** The natural logarithm, to the 65 bits or so that {@code pow} needs. */
final class Logarithm {
    private static final long SQRT_HALF_BITS = 0x3FE6A09E667F3BCDL;

    private Logarithm() {}

    static boolean isFinite(double x) {
        return x > 0 && x < Double.POSITIVE_INFINITY;
    }

    /** The logarithm, to any base, of a number for which it is not {@link #isFinite}. */
    static double nonFinite(double x) {
        return x == 0 ? Double.NEGATIVE_INFINITY : x < 0 ? Double.NaN : x;
    }

    /**
     * {@code ln x - minus}, given the {@link Exact#normalBits} of x. With {@code x = 2^e * m} and m near one, it is
     * {@code e ln 2 + 2 atanh f} for {@code f = (m - 1) / (m + 1)}.
     */
    static double of(long bits, double minus) {
        long exponent = (bits - SQRT_HALF_BITS) >> Exact.FRACTION_BITS;
        double m = Exact.scaledDown(bits, exponent);
        double reciprocal = 1 / (m + 1);
        double f = (m - 1) * reciprocal;
        double fLow = Exact.residue(f, m - 1, 0, m + 1, Exact.orderedSumError(1, m)) * reciprocal;

        double square = f * f;
        double cube = square * f;
        double cubeLow = Math.fma(Exact.productError(f, f), f, Exact.productError(square, f));
        double cubic = cube * THIRD;
        double cubicLow = Math.fma(cube, THIRD_LOW, Math.fma(cubeLow, THIRD, Exact.productError(cube, THIRD)));
        double slope = Math.fma(square, square, square) + 1;
        double lost = Math.fma(fLow, slope, cubicLow + Exact.orderedSumError(f, cubic));
        double atanh = f + cubic;
        double atanhLow = Math.fma(cube * square, Approximations.atanhTail(square), lost);

        double e = (int) exponent;
        double octaves = e * LN_2;
        double octavesLow = Math.fma(e, LN_2_LOW, Exact.productError(e, LN_2));
        double log = octaves + 2 * atanh;
        double logLow = Math.fma(2, atanhLow, octavesLow + Exact.orderedSumError(octaves, 2 * atanh));
        return minus == 0 ? log + logLow : (log - minus) + (logLow + Exact.sumError(log, -minus));
    }
}
