package dev.cortado.internal.math;

import static java.math.BigDecimal.ONE;
import static java.math.BigDecimal.ZERO;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.function.IntUnaryOperator;

/** The elementary functions to over 30 digits, from their power series, sharing nothing with the code under test. */
final class Reference {
    static final MathContext DIGITS = new MathContext(50);

    /** Enough to take whole turns from the largest double. */
    private static final MathContext PI_DIGITS = new MathContext(400);
    private static final BigDecimal TWO = BigDecimal.valueOf(2);
    private static final BigDecimal HALF = new BigDecimal("0.5");
    private static final BigDecimal PI = acot(5).multiply(BigDecimal.valueOf(16))
            .subtract(acot(239).multiply(BigDecimal.valueOf(4)));
    private static final BigDecimal HALF_PI = PI.multiply(HALF);
    private static final BigDecimal LN_2 = logNearOne(TWO);

    private Reference() {}

    static BigDecimal sin(BigDecimal x) {
        BigDecimal halfTurns = x.divide(PI, 0, RoundingMode.HALF_EVEN);
        BigDecimal r = x.subtract(halfTurns.multiply(PI), DIGITS);
        BigDecimal sin = factorialSeries(r, r.pow(2, DIGITS).negate(), n -> 2 * n * (2 * n + 1));
        return halfTurns.toBigInteger().testBit(0) ? sin.negate() : sin;
    }

    static BigDecimal cos(BigDecimal x) {
        return sin(x.add(HALF_PI));
    }

    static BigDecimal tan(BigDecimal x) {
        return sin(x).divide(cos(x), DIGITS);
    }

    static BigDecimal atan(BigDecimal x) {
        if (x.abs().doubleValue() > 0.1) {
            BigDecimal secant = ONE.add(x.pow(2), DIGITS).sqrt(DIGITS);
            return atan(x.divide(ONE.add(secant), DIGITS)).multiply(TWO);
        }
        return oddSeries(x, x.pow(2, DIGITS).negate(), DIGITS);
    }

    static BigDecimal atan2(BigDecimal y, BigDecimal x) {
        BigDecimal angle = atan(y.divide(x, DIGITS));
        return x.signum() > 0 ? angle : angle.add(y.signum() < 0 ? PI.negate() : PI);
    }

    static BigDecimal asin(BigDecimal x) {
        return atan2(x, ONE.subtract(x.pow(2), DIGITS).sqrt(DIGITS));
    }

    static BigDecimal acos(BigDecimal x) {
        return HALF_PI.subtract(asin(x));
    }

    static BigDecimal expm1(BigDecimal x) {
        return x.abs().doubleValue() > 1 ? exp(x).subtract(ONE) : factorialSeries(x, x.round(DIGITS), n -> n + 1);
    }

    static BigDecimal exp(BigDecimal x) {
        int k = x.divide(LN_2, 0, RoundingMode.HALF_EVEN).intValueExact();
        return expm1(x.subtract(LN_2.multiply(BigDecimal.valueOf(k)), DIGITS)).add(ONE).multiply(TWO.pow(k, DIGITS));
    }

    static BigDecimal log(BigDecimal x) {
        int k = (int) Math.round(Math.log(x.doubleValue()) / Math.log(2));
        return logNearOne(x.multiply(TWO.pow(-k, DIGITS))).add(LN_2.multiply(BigDecimal.valueOf(k)));
    }

    static BigDecimal log10(BigDecimal x) {
        return log(x).divide(log(BigDecimal.TEN), DIGITS);
    }

    static BigDecimal pow(BigDecimal x, BigDecimal y) {
        return exp(y.multiply(log(x), DIGITS));
    }

    static BigDecimal cbrt(BigDecimal x) {
        return pow(x.abs(), ONE.divide(BigDecimal.valueOf(3), DIGITS)).multiply(BigDecimal.valueOf(x.signum()));
    }

    static BigDecimal hypot(BigDecimal x, BigDecimal y) {
        return x.pow(2, DIGITS).add(y.pow(2, DIGITS), DIGITS).sqrt(DIGITS);
    }

    static BigDecimal sinh(BigDecimal x) {
        return expm1(x).subtract(expm1(x.negate())).multiply(HALF);
    }

    static BigDecimal cosh(BigDecimal x) {
        return exp(x).add(exp(x.negate())).multiply(HALF);
    }

    static BigDecimal tanh(BigDecimal x) {
        return sinh(x).divide(cosh(x), DIGITS);
    }

    private static BigDecimal logNearOne(BigDecimal x) {
        BigDecimal f = x.subtract(ONE).divide(x.add(ONE), DIGITS);
        return oddSeries(f, f.pow(2, DIGITS), DIGITS).multiply(TWO);
    }

    private static BigDecimal acot(int n) {
        BigDecimal x = ONE.divide(BigDecimal.valueOf(n), PI_DIGITS);
        return oddSeries(x, x.pow(2).negate(), PI_DIGITS);
    }

    /** The sum of {@code x * ratio^n / (2n + 1)}. */
    private static BigDecimal oddSeries(BigDecimal x, BigDecimal ratio, MathContext digits) {
        BigDecimal sum = ZERO;
        BigDecimal power = x;
        for (int n = 1; matters(power, x, digits); n += 2) {
            sum = sum.add(power.divide(BigDecimal.valueOf(n), digits), digits);
            power = power.multiply(ratio, digits);
        }
        return sum;
    }

    /** The sum in which term n is the one before, times {@code ratio}, over {@code divisor(n)}. */
    private static BigDecimal factorialSeries(BigDecimal first, BigDecimal ratio, IntUnaryOperator divisor) {
        BigDecimal sum = ZERO;
        BigDecimal term = first;
        for (int n = 1; matters(term, first, DIGITS); n++) {
            sum = sum.add(term, DIGITS);
            term = term.multiply(ratio).divide(BigDecimal.valueOf(divisor.applyAsInt(n)), DIGITS);
        }
        return sum;
    }

    private static boolean matters(BigDecimal term, BigDecimal first, MathContext digits) {
        return term.signum() != 0
                && term.precision() - term.scale() > first.precision() - first.scale() - digits.getPrecision();
    }
}
