package dev.cortado.internal.math;

/**
 * A number of some 38 bits, as the sum of two floats. The low part may be as much as 2^-14 of the high one, since it
 * also carries the tail of a series, and it would cost three instructions to move that over.
 */
record FloatPair(float high, float low) {
    /** Less a float's bits, this gives those of its reciprocal within 5.1%: 254 - (5 - sqrt 24), times 2^23. */
    private static final int RECIPROCAL_BITS = 0x7F000000 - (int) (0.10102 * 0x1p23);

    /** Exact, where {@code larger} is a multiple of the last place of {@code smaller}. */
    static FloatPair orderedSum(float larger, float smaller) {
        float sum = larger + smaller;
        return new FloatPair(sum, (larger - sum) + smaller);
    }

    /** Exact. */
    static FloatPair sum(float a, float b) {
        float sum = a + b;
        float fromB = sum - a;
        return new FloatPair(sum, (a - (sum - fromB)) + (b - fromB));
    }

    /** Exact. */
    static FloatPair product(float a, float b) {
        float product = a * b;
        return new FloatPair(product, Math.fma(a, b, -product));
    }

    /** {@code a * b + c}, where the addend is so much the larger that it and the sum have an exact difference. */
    static FloatPair multiplyAdd(float a, float b, float c) {
        float sum = Math.fma(a, b, c);
        return new FloatPair(sum, Math.fma(a, b, c - sum));
    }

    /** A step of Horner's rule, on the terms of {@link #multiplyAdd}. */
    FloatPair timesPlus(float factor, float addend) {
        return multiplyAdd(high, factor, addend).plusSmall(low, factor);
    }

    FloatPair times(float factor) {
        return product(high, factor).plusSmall(low, factor);
    }

    FloatPair plusSmall(float addend) {
        return new FloatPair(high, low + addend);
    }

    FloatPair plusSmall(float factor, float otherFactor) {
        return new FloatPair(high, Math.fma(factor, otherFactor, low));
    }

    FloatPair over(FloatPair divisor) {
        float reciprocal = reciprocal(divisor.nearest());
        float quotient = nearest() * reciprocal;
        float residue = Math.fma(-quotient, divisor.high, high) + Math.fma(-quotient, divisor.low, low);
        return new FloatPair(quotient, residue * reciprocal);
    }

    float nearest() {
        return high + low;
    }

    Rounded rounded(float relativeError) {
        return rounded(high, relativeError);
    }

    /** Ziv's test: if the numbers {@code error * unit} either side of this round to one float, so do all between. */
    Rounded rounded(float unit, float error) {
        float oneEnd = high + Math.fma(unit, error, low);
        float otherEnd = high + Math.fma(unit, -error, low);
        return new Rounded(oneEnd, oneEnd == otherEnd);
    }

    /**
     * Within two ulps, for a positive x far from the ends of the range. A division would branch for those ends, and the
     * hardware's approximation has bits that no test on the JVM could vouch for.
     */
    static float reciprocal(float x) {
        float rough = Float.intBitsToFloat(RECIPROCAL_BITS - Float.floatToRawIntBits(x));
        float error = Math.fma(-x, rough, 1);
        float better = Math.fma(rough, Math.fma(error, error, error), rough);
        return Math.fma(better, Math.fma(-x, better, 1), better);
    }
}
