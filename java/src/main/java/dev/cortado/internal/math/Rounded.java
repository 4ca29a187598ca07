package dev.cortado.internal.math;

/** The float nearest to a function's true value, if {@code isCertain}. Otherwise the value means nothing. */
record Rounded(float value, boolean isCertain) {
    Rounded onlyIf(boolean condition) {
        return new Rounded(value, isCertain && condition);
    }

    /** Times a power of two that leaves it a normal number. Only the exponent's low nine bits count. */
    Rounded scaled(int exponent) {
        return withBits(Float.floatToRawIntBits(value) + (exponent << 23));
    }

    /** Negated if the top bit of {@code sign} is set. */
    Rounded flippedBy(int sign) {
        return withBits(Float.floatToRawIntBits(value) ^ (sign & Integer.MIN_VALUE));
    }

    /** With the sign of x, which a sum of zeros would lose. */
    Rounded withSignOf(float x) {
        int sign = Float.floatToRawIntBits(x) & Integer.MIN_VALUE;
        return withBits((Float.floatToRawIntBits(value) & Integer.MAX_VALUE) | sign);
    }

    Rounded withBits(int bits) {
        return new Rounded(Float.intBitsToFloat(bits), isCertain);
    }
}
