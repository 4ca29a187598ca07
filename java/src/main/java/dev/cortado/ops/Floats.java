package dev.cortado.ops;

/**
 * The narrow formats that {@link Blas} takes, as bits in a {@code short} or a {@code byte}. Narrowing rounds to the
 * nearest value, and ties to even. These are ordinary methods, and a parallel loop may call them.
 */
public final class Floats {
    private static final int HALF_INFINITY = 0x7c00;
    private static final int E4M3_LARGEST = 0x7e;

    private Floats() {}

    /** Returns the nearest IEEE 754 binary16, which is an infinity from 65,520 on. */
    public static short toHalf(float value) {
        int magnitude = Float.isNaN(value) ? 0x7e00 : Math.min(narrow(value, 10, 15), HALF_INFINITY);
        return (short) (sign(value) << 15 | magnitude);
    }

    /** Returns the value of an IEEE 754 binary16. */
    public static float fromHalf(short bits) {
        int magnitude = bits & 0x7fff;
        float special = magnitude == HALF_INFINITY ? Float.POSITIVE_INFINITY : Float.NaN;
        float value = magnitude >= HALF_INFINITY ? special : widen(magnitude, 10, 15);
        return bits < 0 ? -value : value;
    }

    /** Returns the nearest bfloat16: a float with 7 bits of fraction. */
    public static short toBFloat16(float value) {
        int magnitude = Float.isNaN(value) ? 0x7fc0 : dropBits(Float.floatToRawIntBits(value) & Integer.MAX_VALUE, 16);
        return (short) (sign(value) << 15 | magnitude);
    }

    /** Returns the value of a bfloat16. */
    public static float fromBFloat16(short bits) {
        return Float.intBitsToFloat(bits << 16);
    }

    /** Returns the nearest FP8 E4M3. The format has no infinity, so larger values become 448. */
    public static byte toE4M3(float value) {
        int magnitude = Float.isNaN(value) ? 0x7f : Math.min(narrow(value, 3, 7), E4M3_LARGEST);
        return (byte) (sign(value) << 7 | magnitude);
    }

    /** Returns the value of an FP8 E4M3. */
    public static float fromE4M3(byte bits) {
        int magnitude = bits & 0x7f;
        float value = magnitude > E4M3_LARGEST ? Float.NaN : widen(magnitude, 3, 7);
        return bits < 0 ? -value : value;
    }

    private static int sign(float value) {
        return Float.floatToRawIntBits(value) >>> 31;
    }

    /** The exponent and fraction in a format with no largest exponent. */
    private static int narrow(float value, int fractionBits, int bias) {
        float magnitude = Math.abs(value);
        if (magnitude < powerOfTwo(1 - bias)) {
            return (int) Math.rint(magnitude * powerOfTwo(bias - 1 + fractionBits));
        }
        return dropBits(Float.floatToRawIntBits(magnitude) - ((127 - bias) << 23), 23 - fractionBits);
    }

    private static float widen(int magnitude, int fractionBits, int bias) {
        return Float.intBitsToFloat(magnitude << (23 - fractionBits)) * powerOfTwo(127 - bias);
    }

    private static int dropBits(int bits, int count) {
        return (bits + (1 << (count - 1)) - 1 + (bits >>> count & 1)) >>> count;
    }

    private static float powerOfTwo(int exponent) {
        return Float.intBitsToFloat((exponent + 127) << 23);
    }
}
