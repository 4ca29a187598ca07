package dev.cortado.internal.math;

import static dev.cortado.internal.math.FloatApproximations.LN_2;
import static dev.cortado.internal.math.FloatApproximations.LN_2_LOW;
import static dev.cortado.internal.math.FloatApproximations.LOG10_E;
import static dev.cortado.internal.math.FloatApproximations.LOG10_E_LOW;
import static dev.cortado.internal.math.FloatApproximations.THIRD;
import static dev.cortado.internal.math.FloatApproximations.THIRD_LOW;

/**
 * Logarithms in float arithmetic. With {@code x = 2^e (1 + g)} and g near zero, ln x is {@code e ln 2 + 2 atanh(f/2)}
 * for {@code f = g / (1 + g/2)}.
 */
final class FloatLogarithm {
    /** Relative, as is the next. */
    static final float ERROR = 0x1.2p-39f;
    static final float LOG1P_ERROR = 0x1.8p-38f;
    /** The error is that of the series, so it stops growing with a logarithm beyond this. */
    static final float LARGEST_SERIES = 0.35f;

    private static final int SQRT_HALF_BITS = 0x3F3504F3;
    /** With any other start, {@code log1p} would have a g that is larger than x, and inexact. */
    private static final int THREE_QUARTERS_BITS = 0x3F400000;
    /** The one x whose sum with one rounds up to such a start, and which then has an inexact g. */
    private static final float BELOW_HALF = 0x1.fffffep-2f;
    private static final int EXPONENT_MASK = -1 << 23;
    /** Below this, the one in {@code 1 + x} is no finer than the last place of x. */
    private static final float ONE_COUNTS = 0x1p23f;

    private FloatLogarithm() {}

    static boolean isPositiveNormal(float x) {
        return x >= Float.MIN_NORMAL && x <= Float.MAX_VALUE;
    }

    static Rounded log(float x) {
        return unroundedLog(x).rounded(ERROR).onlyIf(isPositiveNormal(x));
    }

    static Rounded log10(float x) {
        return unroundedLog10(x).rounded(ERROR).onlyIf(isPositiveNormal(x));
    }

    static Rounded log1p(float x) {
        return unroundedLog1p(x).rounded(LOG1P_ERROR).withSignOf(x).onlyIf(x > -1 && x < ONE_COUNTS && x != BELOW_HALF);
    }

    static FloatPair unroundedLog(float x) {
        int exponentField = exponentField(x, SQRT_HALF_BITS);
        return of(exponentField, Float.intBitsToFloat(Float.floatToRawIntBits(x) - exponentField) - 1);
    }

    static FloatPair unroundedLog10(float x) {
        FloatPair log = unroundedLog(x);
        return log.times(LOG10_E).plusSmall(log.high(), LOG10_E_LOW);
    }

    /** The rounded sum only chooses e, and g is exact. */
    static FloatPair unroundedLog1p(float x) {
        int exponentField = exponentField(1 + x, THREE_QUARTERS_BITS);
        float scale = Float.intBitsToFloat(Float.floatToRawIntBits(1) - exponentField);
        return of(exponentField, Math.fma(x, scale, scale - 1));
    }

    /** {@code e * 2^23}, given the bits of the least {@code 1 + g}. */
    private static int exponentField(float x, int start) {
        return (Float.floatToRawIntBits(x) - start) & EXPONENT_MASK;
    }

    private static FloatPair of(int exponentField, float g) {
        float half = 0.5f * g;
        float reciprocal = FloatPair.reciprocal(1 + half);
        float f = g * reciprocal;
        float residue = Math.fma(-f, half, g - f);
        FloatPair square = FloatPair.product(f, f);
        float s = square.high();
        // The logarithm's slope in f is 1 / (1 - s/4). It needs few bits, as does the series' slope in s below.
        float slope = Math.fma(Math.fma(s, 0.0645f, 0.25f), s, 1);
        FloatPair series = new FloatPair(1f / 80, FloatApproximations.atanhTail(s))
                .timesPlus(s, THIRD / 4).plusSmall(THIRD_LOW / 4)
                .timesPlus(s, 1).plusSmall(square.low(), Math.fma(s, 1f / 40, THIRD / 4))
                .times(f).plusSmall(residue * reciprocal, slope);

        float e = exponentField;
        float log = Math.fma(e, LN_2 * 0x1p-23f, series.high());
        float lost = Math.fma(e, LN_2 * 0x1p-23f, -log) + series.high();
        return new FloatPair(log, Math.fma(e, LN_2_LOW * 0x1p-23f, lost) + series.low());
    }
}
