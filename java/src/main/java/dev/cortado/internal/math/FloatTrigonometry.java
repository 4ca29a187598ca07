package dev.cortado.internal.math;

import static dev.cortado.internal.math.FloatApproximations.HALF_PI;
import static dev.cortado.internal.math.FloatApproximations.HALF_PI_LOW;
import static dev.cortado.internal.math.FloatApproximations.HALF_PI_LOWEST;
import static dev.cortado.internal.math.FloatApproximations.THIRD;
import static dev.cortado.internal.math.FloatApproximations.THIRD_LOW;
import static dev.cortado.internal.math.FloatApproximations.TWO_OVER_PI;
import static dev.cortado.internal.math.FloatExponential.ROUNDER;

/**
 * Sine and cosine in float arithmetic. Both series are summed, since a warp's lanes need both anyway, and the compiler
 * shares them between the sine and the cosine of one angle.
 */
final class FloatTrigonometry {
    /** Relative, for each unit of the reduced angle's square. */
    private static final float ERROR = 0x1.2p-35f;
    /** Up to here, three floats hold enough of pi. */
    private static final float MODERATE = 0x1p17f;

    private FloatTrigonometry() {}

    static Rounded sin(float x) {
        return of(Trigonometry.SINE, Math.abs(x)).flippedBy(Float.floatToRawIntBits(x));
    }

    static Rounded cos(float x) {
        return of(Trigonometry.COSINE, Math.abs(x));
    }

    private static Rounded of(int function, float angle) {
        int quarters = Float.floatToRawIntBits(quarters(angle)) + function;
        Rounded value = inFirstHalfTurn(function, angle).rounded(error(angle));
        return value.flippedBy(quarters << 30).onlyIf(angle < MODERATE);
    }

    /**
     * The error comes from the series' tails, so a bound that grows with r sends a third as many the slow way. A large
     * angle very near a zero of the function can exceed it. Trying every float shows that those still round rightly.
     */
    static float error(float angle) {
        float r = reduced(angle);
        return Math.fma(r * r, ERROR, ERROR * 0x1p-6f);
    }

    /** The nearest number of quarter turns, plus {@code ROUNDER}. */
    private static float quarters(float angle) {
        return Math.fma(angle, TWO_OVER_PI, ROUNDER);
    }

    /** The product is rounded first, so that what this takes from {@link #rough} is exact even if nearly all. */
    private static float reduced(float angle) {
        return rough(angle) - (quarters(angle) - ROUNDER) * HALF_PI_LOW;
    }

    /** Exact, since it takes only the high part of pi. */
    private static float rough(float angle) {
        return Math.fma(quarters(angle) - ROUNDER, -HALF_PI, angle);
    }

    /** The function, but for the sign that its half turns give it. */
    static FloatPair inFirstHalfTurn(int function, float angle) {
        float quarters = quarters(angle);
        float k = quarters - ROUNDER;
        float r = reduced(angle);
        float rLow = Math.fma(k, -HALF_PI_LOWEST, Math.fma(k, -HALF_PI_LOW, rough(angle) - r));

        // What the square lacks comes in at the end, times the slope of each series, which needs few bits.
        FloatPair square = FloatPair.product(r, r);
        float s = square.high();
        float halfLack = Math.fma(r, rLow, 0.5f * square.low());
        FloatPair ratio = new FloatPair(1f / 120, FloatApproximations.sinTail(s))
                .timesPlus(s, -THIRD / 2).plusSmall(-THIRD_LOW / 2)
                .timesPlus(s, 1).plusSmall(halfLack, Math.fma(s, 0.0327f, -THIRD));
        FloatPair sin = ratio.times(r).plusSmall(rLow, ratio.high());
        FloatPair cos = new FloatPair(-1f / 720, FloatApproximations.cosTail(s))
                .timesPlus(s, THIRD / 8).plusSmall(THIRD_LOW / 8)
                .timesPlus(s, -0.5f)
                .timesPlus(s, 1).plusSmall(-halfLack, ratio.high());
        boolean isEven = (Float.floatToRawIntBits(quarters) & 1) == 0;
        return isEven == (function == Trigonometry.SINE) ? sin : cos;
    }
}
