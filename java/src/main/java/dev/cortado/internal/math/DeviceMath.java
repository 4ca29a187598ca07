package dev.cortado.internal.math;

import static dev.cortado.internal.math.Approximations.LOG10_E;
import static dev.cortado.internal.math.Approximations.LOG10_E_LOW;

/**
 * Stands in for the methods of {@link Math} that have the same names. Each has the special cases that {@code Math}
 * documents, and keeps within its error: 2.5 ulps for the hyperbolic functions, 2 for {@code atan2}, 1 for the rest.
 * All are semi-monotonic where {@code Math} requires it, which is everywhere but in the hyperbolic functions and
 * {@code cbrt}.
 */
public final class DeviceMath {
    private static final double INFINITY = Double.POSITIVE_INFINITY;
    /** Beyond this, e^-x is lost beside e^x. */
    private static final double ONE_SIDED = 20;

    private DeviceMath() {}

    public static double sin(double x) {
        return sign(x) * Trigonometry.of(Trigonometry.SINE, Math.abs(x));
    }

    public static double cos(double x) {
        return Trigonometry.of(Trigonometry.COSINE, Math.abs(x));
    }

    public static double tan(double x) {
        return sign(x) * Trigonometry.of(Trigonometry.TANGENT, Math.abs(x));
    }

    public static double asin(double x) {
        double leg = Angles.otherLeg(x);
        return sign(x) * Angles.of(Math.abs(x), 0, leg, Angles.otherLegLow(x, leg), false);
    }

    public static double acos(double x) {
        double leg = Angles.otherLeg(x);
        return Angles.of(leg, Angles.otherLegLow(x, leg), Math.abs(x), 0, x < 0);
    }

    public static double atan(double x) {
        return sign(x) * Angles.of(Math.min(Math.abs(x), 0x1p100), 0, 1, 0, false);
    }

    public static double atan2(double y, double x) {
        double rise = Math.abs(y);
        double run = Math.abs(x);
        double larger = Math.max(rise, run);
        if (larger == 0 || larger == INFINITY) {
            rise = rise == INFINITY ? 1 : 0;
            run = run == larger ? 1 : 0;
        }
        // The sum must not overflow, and the residue of the quotient must not underflow unless the quotient does.
        double scale = larger > 0x1p1000 ? 0.25 : larger < 0x1p200 ? 0x1p200 : 1;
        return sign(y) * Angles.of(rise * scale, 0, run * scale, 0, sign(x) < 0);
    }

    public static double exp(double x) {
        return Exponential.exp(x);
    }

    public static double expm1(double x) {
        return Exponential.expm1(x);
    }

    public static double log(double x) {
        return Logarithm.isFinite(x) ? Logarithm.of(Exact.normalBits(x)) : Logarithm.nonFinite(x);
    }

    public static double log10(double x) {
        if (!Logarithm.isFinite(x)) {
            return Logarithm.nonFinite(x);
        }
        long bits = Exact.normalBits(x);
        double log = Logarithm.of(bits, 0);
        return Math.fma(log, LOG10_E, Math.fma(log, LOG10_E_LOW, Logarithm.of(bits, log) * LOG10_E));
    }

    public static double log1p(double x) {
        if (Math.abs(x) < 0x1p-30) {
            return Math.fma(-0.5 * x, x, x);
        }
        double sum = 1 + x;
        return Logarithm.isFinite(sum)
                ? Logarithm.of(Double.doubleToRawLongBits(sum), -Exact.sumError(1, x) / sum)
                : Logarithm.nonFinite(sum);
    }

    public static double pow(double x, double y) {
        if (y == 0 || y == 1 || y == 2) {
            return y == 0 ? 1 : y == 1 ? x : x * x;
        }
        boolean whole = y == Math.rint(y);
        double sign = whole && y / 2 != Math.rint(y / 2) ? sign(x) : 1;
        double base = Math.abs(x);
        if (!Logarithm.isFinite(base)) {
            double log = y * Logarithm.nonFinite(base);
            return sign * (log < 0 ? 0 : log);
        }
        if (x < 0 && !whole) {
            return Double.NaN;
        }
        long bits = Exact.normalBits(base);
        double log = Logarithm.of(bits, 0);
        return sign * Exponential.exp(y * log, Math.fma(y, Logarithm.of(bits, log), Exact.productError(y, log)));
    }

    public static double sinh(double x) {
        double magnitude = Math.abs(x);
        if (magnitude > ONE_SIDED) {
            return sign(x) * Exponential.halfExp(magnitude);
        }
        double t = Exponential.expm1(magnitude);
        return sign(x) * 0.5 * (t + Exact.quotient(t, 0, t + 1, Exact.sumError(t, 1)));
    }

    public static double cosh(double x) {
        double half = Exponential.halfExp(Math.abs(x));
        return Math.max(half + 0.25 / half, 1);
    }

    public static double tanh(double x) {
        double t = Exponential.expm1(2 * Math.min(Math.abs(x), ONE_SIDED));
        return sign(x) * Exact.quotient(t, 0, t + 2, Exact.sumError(t, 2));
    }

    /** A rough root, one step of Halley's method, then one of Newton's on the exact residue. */
    public static double cbrt(double x) {
        if (!Logarithm.isFinite(Math.abs(x))) {
            return x;
        }
        long bits = Exact.normalBits(Math.abs(x));
        int exponent = (int) ((bits - Exact.ONE_BITS) >> Exact.FRACTION_BITS);
        // The bias makes the division round down.
        int third = (exponent + 1200) / 3 - 400;
        double m = Exact.scaledDown(bits, 3L * third);
        double rough = Approximations.roughCbrt(m);
        double cube = rough * rough * rough;
        double root = rough * (cube + 2 * m) / (2 * cube + m);
        double square = root * root;
        double residue = Math.fma(-Exact.productError(root, root), root, Math.fma(-square, root, m));
        return sign(x) * (root + residue / (3 * square)) * Exact.powerOfTwo(third);
    }

    /**
     * A rounded root and one step of Newton's method. The sum of squares is rounded once, in its smaller term, which
     * costs at most 0.18 ulps and never falls as either argument rises. Its low part is shortened a little, so that
     * where the high part steps, the root gains more than the error of Newton's step can take.
     */
    public static double hypot(double x, double y) {
        if (Math.abs(x) == INFINITY || Math.abs(y) == INFINITY) {
            return INFINITY;
        }
        double larger = Math.max(Math.abs(x), Math.abs(y));
        int exponent = larger > 0x1p400 ? 600 : larger < 0x1p-400 ? -700 : 0;
        double a = larger * Exact.powerOfTwo(-exponent);
        double b = Math.min(Math.abs(x), Math.abs(y)) * Exact.powerOfTwo(-exponent);
        double rest = Math.fma(b, b, Exact.productError(a, a));
        double sum = a * a + rest;
        double root = Math.sqrt(sum);
        double residue = Math.fma(Exact.orderedSumError(a * a, rest), 1 - 0x1p-20, Math.fma(-root, root, sum));
        return root == 0 ? 0 : (root + residue / (2 * root)) * Exact.powerOfTwo(exponent);
    }

    /** The remainder by twice the divisor tells whether the quotient is odd, which settles a tie. */
    public static double IEEEremainder(double x, double y) {
        double divisor = Math.abs(y);
        double rest = Math.abs(x) % (2 * divisor);
        boolean odd = rest >= divisor;
        if (odd) {
            rest -= divisor;
        }
        if (2 * rest > divisor || (odd && 2 * rest == divisor)) {
            rest -= divisor;
        }
        return sign(x) * rest;
    }

    /** One or minus one, for zeros too. */
    private static double sign(double x) {
        return Double.longBitsToDouble((Double.doubleToRawLongBits(x) & Long.MIN_VALUE) | Exact.ONE_BITS);
    }
}
