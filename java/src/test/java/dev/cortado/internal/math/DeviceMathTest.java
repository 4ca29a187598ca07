package dev.cortado.internal.math;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Random;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleSupplier;
import java.util.function.DoubleUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

/** {@code -Dcortado.test.samples=N} tries more arguments in each range. */
class DeviceMathTest {
    private static final int SAMPLES = Integer.getInteger("cortado.test.samples", 200);
    private static final double[] SPECIAL = DoubleStream.of(
                    0, Double.MIN_VALUE, Double.MIN_NORMAL, 1e-200, 1e-17, 0.5, Math.nextDown(1.0), 1, Math.nextUp(1.0),
                    1.5, 2, 3, 38, 709.78, 710.4, 711, 745.1, 746, 1075, 0x1p53 - 1, 0x1p53, 1e200, Double.MAX_VALUE,
                    Double.POSITIVE_INFINITY, Double.NaN)
            .flatMap(x -> DoubleStream.of(x, -x))
            .toArray();

    private final Random random = new Random(2026);

    @Test
    void trigonometry() {
        // Of all doubles, this one is nearest to a multiple of pi/2.
        double hardest = Math.scalb(6381956970095103.0, 797);
        DoubleSupplier nearAxis = () -> random.nextInt(1 << random.nextInt(1, 31)) * (Math.PI / 2) + Double.MIN_VALUE;
        DoubleSupplier[] angles = {between(-7, 7), signed(-30, 40), signed(-1074, 1023), nearAxis, () -> hardest};
        within(1, "sin", DeviceMath::sin, Reference::sin, angles);
        within(1, "cos", DeviceMath::cos, Reference::cos, angles);
        within(1, "tan", DeviceMath::tan, Reference::tan, angles);
    }

    @Test
    void inverseTrigonometry() {
        DoubleSupplier nearOne = () -> (1 - positive(-53, -2).getAsDouble()) * (random.nextBoolean() ? 1 : -1);
        DoubleSupplier[] ratios = {between(-1, 1), signed(-30, -1), signed(-1074, -1), nearOne};
        within(1, "asin", DeviceMath::asin, Reference::asin, ratios);
        within(1, "acos", DeviceMath::acos, Reference::acos, ratios);
        within(1, "atan", DeviceMath::atan, Reference::atan, between(-3, 3), signed(-60, 60), signed(-1074, 1023));
        for (DoubleSupplier range : planes()) {
            within(2, "atan2", DeviceMath::atan2, Reference::atan2, range, range);
        }
    }

    @Test
    void exponentials() {
        DoubleSupplier[] powers = {
            between(-1.1, 1.1), between(-40, 40), between(-746, 709.78), signed(-60, 0), signed(-1074, 0)
        };
        within(1, "exp", DeviceMath::exp, Reference::exp, powers);
        within(1, "expm1", DeviceMath::expm1, Reference::expm1, powers);
        powers[2] = between(-710.47, 710.47);
        within(2.5, "sinh", DeviceMath::sinh, Reference::sinh, powers);
        within(2.5, "cosh", DeviceMath::cosh, Reference::cosh, powers);
        within(2.5, "tanh", DeviceMath::tanh, Reference::tanh, powers);
    }

    @Test
    void logarithms() {
        DoubleSupplier[] numbers = {between(0.5, 2), positive(-1074, 1023), () -> 1 + signed(-52, -2).getAsDouble()};
        within(1, "log", DeviceMath::log, Reference::log, numbers);
        within(1, "log10", DeviceMath::log10, Reference::log10, numbers);
        within(1, "log1p", DeviceMath::log1p, x -> Reference.log(x.add(BigDecimal.ONE)),
                between(-1, 2), signed(-60, -1), signed(-1074, -1), positive(0, 1023));
    }

    @Test
    void powersAndRoots() {
        within(1, "pow", DeviceMath::pow, Reference::pow, between(0, 10), between(-20, 20));
        within(1, "pow", DeviceMath::pow, Reference::pow, positive(-1074, 1023), between(-0.9, 1));
        // The logarithm's error counts most where its series is longest and the result is extreme.
        within(1, "pow", DeviceMath::pow, Reference::pow, between(1.38, 1.43), between(-2200, 1980));
        within(1, "pow", DeviceMath::pow, Reference::pow, between(1 - 1e-12, 1 + 1e-12), between(-7e14, 7e14));
        within(1, "cbrt", DeviceMath::cbrt, Reference::cbrt, between(1, 8), signed(-1074, 1023));
        for (DoubleSupplier range : planes()) {
            within(1, "hypot", DeviceMath::hypot, Reference::hypot, range, range);
        }
    }

    @Test
    void resultsThatMathPromisesExactlyAreExact() {
        for (int n = 0; n <= 22; n++) {
            assertEquals(n, DeviceMath.log10(Double.parseDouble("1e" + n)));
        }
        for (int base = -300; base <= 300; base++) {
            assertEquals(base, DeviceMath.cbrt(base * base * base));
            for (int n = 0; n < 1024; n++) {
                BigInteger power = BigInteger.valueOf(base).pow(n);
                if (power.bitLength() > 1023 || power.bitLength() - power.getLowestSetBit() > 53) {
                    break;
                }
                assertEquals(power.doubleValue(), DeviceMath.pow(base, n), base + "^" + n);
            }
        }
    }

    @Test
    void remaindersAreExact() {
        DoubleSupplier small = () -> random.nextInt(-9, 9);
        for (DoubleSupplier range : new DoubleSupplier[] {small, signed(-1074, 1023), signed(-1074, -1068)}) {
            for (int i = 0; i < SAMPLES; i++) {
                double x = range.getAsDouble();
                double y = range.getAsDouble();
                assertEquals(Math.IEEEremainder(x, y), DeviceMath.IEEEremainder(x, y), x + ", " + y);
            }
        }
    }

    @Test
    void specialCasesAreThoseOfMath() throws ReflectiveOperationException {
        for (Method ours : DeviceMath.class.getDeclaredMethods()) {
            if (!Modifier.isPublic(ours.getModifiers())) {
                continue;
            }
            Method theirs = StrictMath.class.getMethod(ours.getName(), ours.getParameterTypes());
            for (double x : SPECIAL) {
                for (double y : SPECIAL) {
                    Object[] arguments = Arrays.copyOf(new Object[] {x, y}, ours.getParameterCount());
                    double expected = (double) theirs.invoke(null, arguments);
                    double found = (double) ours.invoke(null, arguments);
                    String call = ours.getName() + Arrays.toString(arguments);
                    if (expected == 0 || !Double.isFinite(expected) || x == 0 || Double.isInfinite(x)) {
                        assertEquals(expected, found, call);
                    } else {
                        assertEquals(expected, found, 2 * Math.ulp(expected), call);
                    }
                }
            }
        }
    }

    private DoubleSupplier[] planes() {
        return new DoubleSupplier[] {between(-1, 1), signed(-1074, 1022), signed(-1074, -1000), signed(1000, 1022)};
    }

    private DoubleSupplier between(double from, double until) {
        return () -> random.nextDouble(from, until);
    }

    private DoubleSupplier positive(int leastExponent, int greatestExponent) {
        return () -> Math.scalb(random.nextDouble(1, 2), random.nextInt(leastExponent, greatestExponent + 1));
    }

    private DoubleSupplier signed(int leastExponent, int greatestExponent) {
        return () -> positive(leastExponent, greatestExponent).getAsDouble() * (random.nextBoolean() ? 1 : -1);
    }

    private static void within(
            double ulps, String name, DoubleUnaryOperator ours, UnaryOperator<BigDecimal> exact, DoubleSupplier... xs) {
        for (DoubleSupplier range : xs) {
            within(ulps, name, (x, y) -> ours.applyAsDouble(x), (x, y) -> exact.apply(x), range, () -> 0);
        }
    }

    private static void within(double ulps, String name, DoubleBinaryOperator ours, BinaryOperator<BigDecimal> exact,
            DoubleSupplier xs, DoubleSupplier ys) {
        for (int i = 0; i < SAMPLES; i++) {
            double x = xs.getAsDouble();
            double y = ys.getAsDouble();
            BigDecimal expected = exact.apply(new BigDecimal(x), new BigDecimal(y)).round(Reference.DIGITS);
            BigDecimal error = new BigDecimal(ours.applyAsDouble(x, y)).subtract(expected).abs();
            BigDecimal ulp = new BigDecimal(Math.ulp(expected.doubleValue()));
            double found = error.divide(ulp, Reference.DIGITS).doubleValue();
            assertTrue(found < ulps, () -> name + " of " + x + ", " + y + " is off by " + found + " ulps");
        }
    }
}
