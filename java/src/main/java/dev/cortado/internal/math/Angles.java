package dev.cortado.internal.math;

import static dev.cortado.internal.math.Approximations.HALF_PI;
import static dev.cortado.internal.math.Approximations.HALF_PI_LOW;

/** The angle of a point, from which all the inverse trigonometric functions follow. */
final class Angles {
    private static final double TAN_EIGHTH_PI = 0.4142;

    private Angles() {}

    /** The angle of (x, y), or of (-x, y) if {@code leftward}. Neither is negative, and their sum is finite. */
    static double of(double y, double yLow, double x, double xLow, boolean leftward) {
        boolean steep = y > x;
        double n = steep ? x : y;
        double nLow = steep ? xLow : yLow;
        double d = steep ? y : x;
        double dLow = steep ? yLow : xLow;
        // The angle is a number of eighths of a turn, plus or minus atan(n / d).
        double eighths = steep ? 2 : leftward ? 4 : 0;
        double sign = steep == leftward ? 1 : -1;
        if (n > TAN_EIGHTH_PI * d) {
            double differenceLow = Exact.orderedSumError(-d, n) + (nLow - dLow);
            double sum = d + n;
            dLow += Exact.orderedSumError(d, n) + nLow;
            n -= d;
            nLow = differenceLow;
            d = sum;
            eighths += sign;
        }
        double t = sign * n / d;
        double tLow = Exact.residue(t, sign * n, sign * nLow, d, dLow) / d;
        double square = t * t;
        double base = eighths * (HALF_PI / 2);
        double lost = Math.fma(eighths, HALF_PI_LOW / 2, Exact.orderedSumError(base, t));
        return (base + t) + Math.fma(t * square, Approximations.atanTail(square), Math.fma(tLow, 1 - square, lost));
    }

    /** {@code sqrt(1 - x^2)}. */
    static double otherLeg(double x) {
        return Math.sqrt(Math.fma(-x, x, 1));
    }

    /** What rounding took from {@code leg}, the {@link #otherLeg} of x. */
    static double otherLegLow(double x, double leg) {
        double square = x * x;
        double lost = Exact.orderedSumError(1, -square) - Exact.productError(x, x);
        return leg == 0 ? 0 : (Math.fma(-leg, leg, 1 - square) + lost) / (2 * leg);
    }
}
