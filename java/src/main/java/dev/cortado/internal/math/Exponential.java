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
    /** Read as signed integers, the high words below this are those of the numbers between -1/4 and zero. */
    private static final int MINUS_QUARTER_HIGH_WORD = 0xBFD00000;
    /** More than twice the relative error of {@link #reducedExpm1Plus} with an addend of one. */
    private static final double MARGIN = 0x1p-56;

    private Exponential() {}

    /**
     * In the fewest instructions that keep within one ulp: 0.5 for the last rounding, 0.22 for r and 0.21 for q, in
     * {@code e^r = 1 + q r}.
     *
     * <p>For positive r every term rises with r. For negative r, a step of one ulp in q takes {@code |r| 2^-53} from
     * the product, and the step in r must give that back. It does if it is at least 2^-54 or two ulps. So between -1/4
     * and zero, where x has finer steps, its last bit is dropped.
     */
    static double exp(double argument) {
        long bits = Double.doubleToRawLongBits(argument);
        double x = Double.longBitsToDouble(bits & ((int) (bits >> 32) < MINUS_QUARTER_HIGH_WORD ? ~1L : ~0L));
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

    /**
     * {@code e^(x + low)} within 0.6 ulps, which never falls as the sum rises, however finely.
     *
     * <p>While the rounded sum stays the same, the result rises with the rest by construction. Where the rounded sum
     * steps, so does the error of the series. The rest is therefore pulled towards zero, which opens a gap at each step
     * that is wider than that error: {@link #MARGIN}, or half the step for small sums, whose error is of third order.
     */
    static double exp(double x, double low) {
        if (Math.abs(x) > SATURATED) {
            return saturated(x);
        }
        double rest = Exact.orderedSumError(x, low);
        double pull = Math.abs(rest) > MARGIN ? Math.copySign(MARGIN, rest) : rest;
        return scaledExp(x + low, Math.fma(-0.5, pull, rest), 0);
    }

    /** {@code e^x / 2} for positive x, which is finite a little beyond where e^x is. */
    static double halfExp(double x) {
        return x > SATURATED ? Double.POSITIVE_INFINITY : scaledExp(x, 0, -1);
    }

    /** {@code e^(x + low) * 2^doublings}, to little more than half an ulp. */
    private static double scaledExp(double x, double low, int doublings) {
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

    /**
     * {@code e^r - 1 + addend}, where {@code r = x + low - k ln 2} and the addend is zero or at least a half. Only the
     * cubic term is inexact, by under {@code 0.7 |r|^3 2^-53}. What the linear term lost is added last, since for a
     * tiny r it is all of r, and would absorb the other low parts one at a time.
     */
    private static double reducedExpm1Plus(double x, double low, double k, double addend, double addendLow) {
        double r = Math.fma(-k, LN_2, x);
        double rLow = Math.fma(-k, LN_2_LOW, low);
        double halfSquare = 0.5 * r * r;
        double cubic = r * r * r * Approximations.expTail(r);
        double linear = addend + r;
        double lost = Exact.orderedSumError(linear, halfSquare) + Exact.productError(0.5 * r, r) + addendLow;
        double small = cubic + Math.fma(rLow, 1 + r + halfSquare + cubic, lost);
        return (linear + halfSquare) + (Exact.orderedSumError(addend, r) + small);
    }

    /** In two steps, since the power itself may be out of range. */
    private static double scale(double x, int exponent) {
        int half = exponent >> 1;
        return x * Exact.powerOfTwo(half) * Exact.powerOfTwo(exponent - half);
    }
}
