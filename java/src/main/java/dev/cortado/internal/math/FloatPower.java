package dev.cortado.internal.math;

import static dev.cortado.internal.math.FloatLogarithm.LARGEST_SERIES;

/** {@code x^y} in float arithmetic, as {@code e^(y ln x)}. */
final class FloatPower {
    /**
     * The low part of an exponent of up to 87 is under 2^-16. Some seven roundings on its way cost 2^-41 each, counting
     * those of the logarithm's and the power's low parts, and two more cost 2^-39 where it joins the series' tail.
     */
    private static final float LOW_PART_ERROR = 0x1p-37f;

    private FloatPower() {}

    /** The power is {@code y + yLow}, so that a constant such as 2.2 keeps 48 of its bits. */
    static Rounded pow(float x, float y, float yLow) {
        float base = Math.abs(x);
        FloatPair loose = FloatLogarithm.unroundedLog(base);
        FloatPair log = FloatPair.orderedSum(loose.high(), loose.low());
        FloatPair exponent = log.times(y).plusSmall(log.high(), yLow);
        float series = Math.abs(log.high()) < LARGEST_SERIES ? Math.abs(log.high()) : LARGEST_SERIES;
        float error = Math.fma(Math.abs(y) * series, FloatLogarithm.ERROR, LOW_PART_ERROR);
        Rounded power = FloatExponential.exp(exponent.high(), exponent.low(), error);

        // A negative base has only whole powers, and keeps its sign in the odd ones. Zero may be a double that
        // underflowed, and the largest int an even number that was too large for one.
        int whole = (int) y;
        boolean isWhole = whole == y && yLow == 0 && whole != 0 && whole != Integer.MAX_VALUE;
        return power.flippedBy(Float.floatToRawIntBits(x) & (whole << 31))
                .onlyIf(FloatLogarithm.isPositiveNormal(base) && (x > 0 || isWhole));
    }
}
