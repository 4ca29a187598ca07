package dev.cortado.internal.models;

/**
 * A sum that is accurate in any order. Each term is cut into three slices on a scale that the largest term sets. The
 * upper two are whole numbers, whose totals are exact, so only errors 44 bits below the largest term are rounded.
 */
final class Slices {
    /** Whole numbers of this many bits add up exactly in a double, however many an array holds. */
    private static final int BITS = 22;

    private static final double UNIT = 1 << BITS;

    /** Scaling by a lesser exponent's reciprocal could overflow. */
    private static final int LEAST_EXPONENT = -900;

    private final int exponent;
    private final double scale;
    private final Cell.OfDouble high = new Cell.OfDouble();
    private final Cell.OfDouble middle = new Cell.OfDouble();
    private final Cell.OfDouble low = new Cell.OfDouble();

    Slices(int largestExponent) {
        exponent = Math.max(largestExponent, LEAST_EXPONENT);
        scale = powerOfTwo(BITS - 1 - exponent);
    }

    void add(double term) {
        double scaled = term * scale;
        double first = Math.rint(scaled);
        double rest = (scaled - first) * UNIT;
        double second = Math.rint(rest);
        DoubleSum.add(high, first);
        DoubleSum.add(middle, second);
        DoubleSum.add(low, rest - second);
    }

    double sum() {
        double fraction = middle.value / UNIT;
        double sum = high.value + fraction;
        double corrected = sum + (DoubleSum.error(high.value, fraction, sum) + low.value / UNIT);
        return Double.isFinite(high.value) ? corrected * powerOfTwo(exponent + 1 - BITS) : high.value;
    }

    private static double powerOfTwo(int exponent) {
        return Double.longBitsToDouble((long) (exponent + Double.MAX_EXPONENT) << 52);
    }
}
