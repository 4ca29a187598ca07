package dev.cortado.internal.math;

import static dev.cortado.internal.math.Approximations.LN_2;
import static dev.cortado.internal.math.Approximations.LN_2_LOW;
import static dev.cortado.internal.math.Approximations.LOG2_E;

/** Powers of e, as {@code 2^k * e^r} with {@code r} within ln(2)/2 of zero. */
final class Exponential {
    /** Beyond this every result has overflowed or underflowed. */
    private static final double SATURATED = 750;
    /** Below this, e^x is lost beside one. */
    private static final double NEGLIGIBLE = -38;
    /** Within this, e^x is a normal number. */
    private static final double NORMAL = 708;
    /** Adding this rounds a number to a whole one, which the low bits of the sum then hold. */
    private static final double ROUNDER = 0x1.8p52;

    private Exponential() {}

    /** In the fewest instructions that keep within one ulp. */
    static double exp(double x) {
        double rounded = Math.fma(x, LOG2_E, ROUNDER);
        double k = rounded - ROUNDER;
        int exponent = (int) Double.doubleToRawLongBits(rounded);
        double r = Math.fma(-k, LN_2_LOW, Math.fma(-k, LN_2, x));
        double power = Math.fma(Math.fma(Approximations.shortExpTail(r), r, 1), r, 1);
        if (Math.abs(x) < NORMAL) {
            return Exact.scaledDown(Double.doubleToRawLongBits(power), -exponent);
        }
        return Math.abs(x) > SATURATED ? saturated(x) : scale(power, exponent);
    }

    private static double saturated(double x) {
        return x > 0 ? Double.POSITIVE_INFINITY : 0;
    }

    /** {@code e^(x + low) * 2^doublings}, to little more than half an ulp. */
    static double exp(double x, double low, int doublings) {
        if (Math.abs(x) > SATURATED) {
            return saturated(x);
        }
        double k = Math.rint(x * LOG2_E);
        return scale(reducedExpm1Plus(x, low, k, 1, 0), (int) k + doublings);
    }

    /** As {@code 2^k * (e^r - 1 + (1 - 2^-k))}, so that the subtraction comes before the rounding. */
    static double expm1(double x) {
        if (x == 0 || x < NEGLIGIBLE || x > SATURATED) {
            return x == 0 ? x : x < 0 ? -1 : Double.POSITIVE_INFINITY;
        }
        double k = Math.rint(x * LOG2_E);
        double one = Exact.powerOfTwo(-Math.min((int) k, 1000));
        return scale(reducedExpm1Plus(x, 0, k, 1 - one, Exact.sumError(1, -one)), (int) k);
    }

    /** {@code e^r - 1 + addend}, where {@code r = x + low - k ln 2} and the addend is zero or at least a half. */
    private static double reducedExpm1Plus(double x, double low, double k, double addend, double addendLow) {
        double r = Math.fma(-k, LN_2, x);
        double rLow = Math.fma(-k, LN_2_LOW, low);
        double halfSquare = 0.5 * r * r;
        double cubic = r * r * r * Approximations.expTail(r);
        double linear = addend + r;
        double lost = Exact.orderedSumError(addend, r)
                + Exact.orderedSumError(linear, halfSquare)
                + Exact.productError(0.5 * r, r)
                + addendLow;
        return (linear + halfSquare) + (cubic + Math.fma(rLow, 1 + r + halfSquare + cubic, lost));
    }

    /** In two steps, since the power itself may be out of range. */
    private static double scale(double x, int exponent) {
        int half = exponent >> 1;
        return x * Exact.powerOfTwo(half) * Exact.powerOfTwo(exponent - half);
    }
}
