package dev.cortado;

/**
 * Converts between {@code float} and the formats of 16 and 8 bits, for data held in {@code short[]} and
 * {@code byte[]}. Narrowing rounds to the nearest, ties to even, and turns every NaN into the format's positive NaN
 * with all bits set. Widening is exact.
 */
public final class SmallFloats {
    private static final int FLOAT_FRACTION = 23;
    private static final int FLOAT_BIAS = 127;
    private static final int NAN_16 = 0x7fff;
    private static final int NAN_8 = 0x7f;
    private static final int FP16_INFINITY = 0x7c00;
    private static final int E5M2_INFINITY = 0x7c;
    private static final int E4M3_MAX = 0x7e;

    private SmallFloats() {}

    /** Returns the value of an IEEE 754 half. */
    public static float fromFP16(short bits) {
        int size = bits & 0x7fff;
        float special = size == FP16_INFINITY ? Float.POSITIVE_INFINITY : Float.NaN;
        float value = size >= FP16_INFINITY ? special : Float.intBitsToFloat(size << 13) * 0x1p112f;
        return bits < 0 ? -value : value;
    }

    /** Returns the nearest IEEE 754 half, which is infinite from 65520 on. */
    public static short toFP16(float value) {
        return (short) (Float.isNaN(value) ? NAN_16 : sign(value, 15) | narrow(value, 10, 15, FP16_INFINITY));
    }

    /** Returns the value of a bfloat16. */
    public static float fromBF16(short bits) {
        return Float.intBitsToFloat(bits << 16);
    }

    /** Returns the nearest bfloat16. */
    public static short toBF16(float value) {
        return (short) (Float.isNaN(value) ? NAN_16 : dropBits(Float.floatToRawIntBits(value), 16));
    }

    /** Returns the value of an FP8 number with four bits of exponent. The format has no infinity. */
    public static float fromE4M3(byte bits) {
        int size = bits & 0x7f;
        return size == NAN_8 ? Float.NaN : fromFP16((short) (((bits & 0x80) << 8) | (size << 7))) * 0x1p8f;
    }

    /** Returns the nearest FP8 number with four bits of exponent. Anything beyond 448 becomes 448. */
    public static byte toE4M3(float value) {
        return (byte) (Float.isNaN(value) ? NAN_8 : sign(value, 7) | narrow(value, 3, 7, E4M3_MAX));
    }

    /** Returns the value of an FP8 number with five bits of exponent. */
    public static float fromE5M2(byte bits) {
        return fromFP16((short) (bits << 8));
    }

    /** Returns the nearest FP8 number with five bits of exponent, which is infinite from 61440 on. */
    public static byte toE5M2(float value) {
        return (byte) (Float.isNaN(value) ? NAN_8 : sign(value, 7) | narrow(value, 2, 15, E5M2_INFINITY));
    }

    private static int sign(float value, int position) {
        return (Float.floatToRawIntBits(value) >>> 31) << position;
    }

    /** Returns the bits of a value's size in a format with this many bits of fraction, and at most {@code limit}. */
    private static int narrow(float value, int fraction, int bias, int limit) {
        float size = Math.abs(value);
        int rebased = Float.floatToRawIntBits(size) - ((FLOAT_BIAS - bias) << FLOAT_FRACTION);
        if (rebased >= 1 << FLOAT_FRACTION) {
            return Math.min(dropBits(rebased, FLOAT_FRACTION - fraction), limit);
        }
        // Beside this power of two, a float's last place is worth the format's smallest subnormal.
        int rounder = (FLOAT_BIAS + 1 - bias - fraction + FLOAT_FRACTION) << FLOAT_FRACTION;
        return Float.floatToRawIntBits(size + Float.intBitsToFloat(rounder)) - rounder;
    }

    /** Shifts right, rounding to the nearest and ties to even. */
    private static int dropBits(int bits, int count) {
        return (bits + (1 << (count - 1)) - 1 + ((bits >>> count) & 1)) >>> count;
    }
}
