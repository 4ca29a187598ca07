package dev.cortado.internal.math;

/**
 * Stands in for {@code (float) Math.exp(aFloat)} and its kin. Each gives the float that {@link DeviceMath}'s result
 * narrows to. All but one call in some thousands need no double arithmetic, which most cards are slow at.
 *
 * <p>This is Ziv's strategy. A {@link FloatPair} holds the result to within a known error. If no boundary between
 * floats is that near, the rounding is certain. If one is, or the argument is unusual, the double routine decides.
 *
 * <p>The bounds on the errors are the largest that were measured, with a little to spare. What proves a function of one
 * argument right is a comparison with the double routine at every float, so run {@code FloatMathTest} with
 * {@code -Dcortado.test.stride=1} after any change.
 */
public final class FloatMath {
    private FloatMath() {}

    public static float sin(float x) {
        Rounded sin = FloatTrigonometry.sin(x);
        return usually(sin.isCertain()) ? sin.value() : (float) DeviceMath.sin(x);
    }

    public static float cos(float x) {
        Rounded cos = FloatTrigonometry.cos(x);
        return usually(cos.isCertain()) ? cos.value() : (float) DeviceMath.cos(x);
    }

    /** Masked scores and far points of a Gaussian underflow too often to be left to doubles. */
    public static float exp(float x) {
        FloatPair significand = FloatExponential.significand(x);
        Rounded normal = FloatExponential.exp(x, significand);
        if (usually(normal.isCertain())) {
            return normal.value();
        }
        Rounded tiny = FloatExponential.tinyExp(x, significand);
        return usually(tiny.isCertain()) ? tiny.value() : (float) DeviceMath.exp(x);
    }

    public static float expm1(float x) {
        Rounded expm1 = FloatExponential.expm1(x);
        return usually(expm1.isCertain()) ? expm1.value() : (float) DeviceMath.expm1(x);
    }

    public static float tanh(float x) {
        Rounded tanh = FloatExponential.tanh(x);
        return usually(tanh.isCertain()) ? tanh.value() : (float) DeviceMath.tanh(x);
    }

    public static float log(float x) {
        Rounded log = FloatLogarithm.log(x);
        return usually(log.isCertain()) ? log.value() : (float) DeviceMath.log(x);
    }

    public static float log10(float x) {
        Rounded log = FloatLogarithm.log10(x);
        return usually(log.isCertain()) ? log.value() : (float) DeviceMath.log10(x);
    }

    public static float log1p(float x) {
        Rounded log = FloatLogarithm.log1p(x);
        return usually(log.isCertain()) ? log.value() : (float) DeviceMath.log1p(x);
    }

    /** The power may be any double. It is mostly a constant or a float, and then its two parts cost nothing. */
    public static float pow(float x, double y) {
        float high = (float) y;
        float low = (float) (y - high);
        if (low == 0 && (high == 1 || high == 2)) {
            return high == 1 ? x : x * x;
        }
        Rounded power = FloatPower.pow(x, high, low);
        return usually(power.isCertain()) ? power.value() : (float) DeviceMath.pow(x, y);
    }

    /** The compiler knows this method. It keeps the branch, and does not count the code behind it as a loop's size. */
    private static boolean usually(boolean condition) {
        return condition;
    }
}
