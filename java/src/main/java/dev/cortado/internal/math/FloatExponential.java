package dev.cortado.internal.math;

import static dev.cortado.internal.math.FloatApproximations.LN_2;
import static dev.cortado.internal.math.FloatApproximations.LN_2_LOW;
import static dev.cortado.internal.math.FloatApproximations.LOG2_E;
import static dev.cortado.internal.math.FloatApproximations.THIRD;
import static dev.cortado.internal.math.FloatApproximations.THIRD_LOW;

/** Powers of e in float arithmetic, as {@code 2^k * e^r} with {@code r} within ln(2)/2 of zero. */
final class FloatExponential {
    /** In {@link #errorUnit}s. That of {@code exp} is the significand's absolute error, and the next is relative. */
    static final float EXP_ERROR = 0x1.2p-32f;
    static final float EXPM1_ERROR = 0x1.3p-31f;
    /** Relative. */
    static final float TANH_ERROR = 0x1.ap-37f;

    /** Adding this rounds a number to a whole one, which the low bits of the sum then hold. */
    static final float ROUNDER = 0x1.8p23f;
    /** Within this, e^x is a normal float. Below its negation, it is not. */
    private static final float NORMAL = 87.33654f;
    /** Below this, e^x rounds to zero. */
    private static final float VANISHING = -104;
    /** Beyond this, e^-x is lost beside one. */
    private static final float ONE_SIDED = 20;
    /** Below this, tanh x rounds to x. */
    private static final float LINEAR = 0x1p-12f;

    private FloatExponential() {}

    /** The whole number k nearest to {@code x / ln 2}, plus {@link #ROUNDER}. */
    private static float doublings(float x) {
        return Math.fma(x, LOG2_E, ROUNDER);
    }

    /** The k of {@link #significand}, in the low bits. */
    static int exponent(float x) {
        return Float.floatToRawIntBits(doublings(x));
    }

    /** Exact, since it takes only the high part of ln 2. */
    private static float reduced(float x) {
        return Math.fma(doublings(x) - ROUNDER, -LN_2, x);
    }

    private static float reducedLow(float x) {
        return (doublings(x) - ROUNDER) * -LN_2_LOW;
    }

    private static float powerOfTwo(int exponent) {
        return Float.intBitsToFloat((exponent << 23) + Float.floatToRawIntBits(1));
    }

    /** {@code (e^r - 1) / r}. */
    private static FloatPair series(float r) {
        return new FloatPair(THIRD / 8, FloatApproximations.expTail(r))
                .timesPlus(r, THIRD / 2).plusSmall(THIRD_LOW / 2)
                .timesPlus(r, 0.5f)
                .timesPlus(r, 1);
    }

    /** {@code e^x / 2^k}. */
    static FloatPair significand(float x) {
        float r = reduced(x);
        FloatPair power = series(r).timesPlus(r, 1);
        return power.plusSmall(power.high(), reducedLow(x));
    }

    /** The error comes from the series' tail, so a bound that grows with r sends a third as many the slow way. */
    static float errorUnit(float x) {
        float r = reduced(x);
        return Math.fma(r, r, 0x1p-10f);
    }

    static Rounded exp(float x, FloatPair significand) {
        return significand.rounded(errorUnit(x), EXP_ERROR).scaled(exponent(x)).onlyIf(Math.abs(x) <= NORMAL);
    }

    /** For results below the normal floats. Added to the least normal one, they round at the right place. */
    static Rounded tinyExp(float x, FloatPair significand) {
        float least = powerOfTwo(Float.MIN_EXPONENT - exponent(x));
        Rounded sum = FloatPair.orderedSum(least, significand.high()).plusSmall(significand.low())
                .rounded(EXP_ERROR / 4);
        int bits = Float.floatToRawIntBits(sum.value()) - Float.floatToRawIntBits(least);
        return x < VANISHING ? new Rounded(0, true) : sum.withBits(bits).onlyIf(x < -NORMAL);
    }

    /** {@code e^(x + low)}, where the sum is within {@code error} of the true exponent and low is under 2^-16. */
    static Rounded exp(float x, float low, float error) {
        FloatPair power = significand(x);
        return power.plusSmall(power.nearest(), Math.fma(0.5f * low, low, low))
                .rounded(Math.fma(errorUnit(x), 1.5f * EXP_ERROR, error))
                .scaled(exponent(x)).onlyIf(Math.abs(x) < NORMAL - 1);
    }

    static Rounded expm1(float x) {
        float clamped = x < -ONE_SIDED ? -ONE_SIDED : x;
        return unroundedExpm1(clamped).rounded(errorUnit(clamped) * EXPM1_ERROR).withSignOf(x).onlyIf(x <= NORMAL);
    }

    /** As {@code 2^k (e^r - 1) + (2^k - 1)}, which keeps the digits of a small x. */
    static FloatPair unroundedExpm1(float x) {
        float r = reduced(x);
        FloatPair rest = series(r).times(r);
        float scale = powerOfTwo(exponent(x));
        FloatPair whole = FloatPair.sum(scale, -1);
        return rest.plusSmall(1 + rest.high(), reducedLow(x)).timesPlus(scale, whole.high()).plusSmall(whole.low());
    }

    static Rounded tanh(float x) {
        float magnitude = Math.abs(x);
        Rounded tanh = unroundedTanh(magnitude > ONE_SIDED ? ONE_SIDED : magnitude).rounded(TANH_ERROR);
        boolean isLinear = magnitude < LINEAR;
        return new Rounded(isLinear ? x : tanh.value(), isLinear || tanh.isCertain()).withSignOf(x);
    }

    /**
     * With {@code e^2x = 2^k e^2r} and {@code e^2r = (r coth r + r) / (r coth r - r)}. That quotient merges with tanh's
     * own, and the series of {@code 3 r coth r} is short and starts with coefficients that floats hold exactly.
     */
    static FloatPair unroundedTanh(float x) {
        float doublings = Math.fma(x, 2 * LOG2_E, ROUNDER);
        float k = doublings - ROUNDER;
        float r = Math.fma(k, -LN_2 / 2, x);
        float square = r * r;
        FloatPair even = FloatPair.multiplyAdd(r, r, 3)
                .plusSmall(square * square, FloatApproximations.cothTail(square));
        FloatPair above = FloatPair.multiplyAdd(r, 3, even.high()).plusSmall(even.low());
        FloatPair below = FloatPair.multiplyAdd(r, -3, even.high()).plusSmall(even.low());
        float aboveLow = Math.fma(above.high(), k * -LN_2_LOW, above.low());
        float scale = powerOfTwo(Float.floatToRawIntBits(doublings));
        float rising = scale * above.high();
        FloatPair difference = FloatPair.orderedSum(rising, -below.high());
        FloatPair sum = FloatPair.orderedSum(rising, below.high());
        return difference.plusSmall(Math.fma(scale, aboveLow, -below.low()))
                .over(sum.plusSmall(Math.fma(scale, aboveLow, below.low())));
    }
}
