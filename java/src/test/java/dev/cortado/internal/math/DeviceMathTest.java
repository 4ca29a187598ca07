package dev.cortado.internal.math;

import static dev.cortado.internal.math.Ranges.SAMPLES;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleSupplier;
import java.util.function.DoubleUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

/** The errors, exact results, limits and special cases that {@code Math} documents. */
class DeviceMathTest {
    private static final double[] SPECIAL = DoubleStream.of(
                    0, Double.MIN_VALUE, Double.MIN_NORMAL, 1e-200, 1e-17, 0.5, Math.nextDown(1.0), 1, Math.nextUp(1.0),
                    1.5, 2, 3, 38, 709.78, 710.4, 711, 745.1, 746, 1075, 0x1p53 - 1, 0x1p53, 1e200, Double.MAX_VALUE,
                    Double.POSITIVE_INFINITY, Double.NaN)
            .flatMap(x -> DoubleStream.of(x, -x))
            .toArray();

    private final Ranges in = new Ranges();

    @Test
    void trigonometry() {
        // Of all doubles, this one is nearest to a multiple of pi/2.
        double hardest = Math.scalb(6381956970095103.0, 797);
        DoubleSupplier nearAxis = () -> Math.rint(in.positive(0, 30).getAsDouble()) * (Math.PI / 2);
        DoubleSupplier[] angles = {
            in.between(-7, 7), in.signed(-30, 40), in.signed(-1074, 1023), nearAxis, () -> hardest
        };
        within(1, "sin", DeviceMath::sin, Reference::sin, angles);
        within(1, "cos", DeviceMath::cos, Reference::cos, angles);
        within(1, "tan", DeviceMath::tan, Reference::tan, angles);
    }

    @Test
    void inverseTrigonometry() {
        DoubleSupplier nearOne = in.eitherSign(() -> 1 - in.positive(-53, -2).getAsDouble());
        DoubleSupplier[] ratios = {in.between(-1, 1), in.signed(-30, -1), in.signed(-1074, -1), nearOne};
        within(1, "asin", DeviceMath::asin, Reference::asin, ratios);
        within(1, "acos", DeviceMath::acos, Reference::acos, ratios);
        within(1, "atan", DeviceMath::atan, Reference::atan,
                in.between(-3, 3), in.signed(-60, 60), in.signed(-1074, 1023));
        for (DoubleSupplier range : planes()) {
            within(2, "atan2", DeviceMath::atan2, Reference::atan2, range, range);
        }
    }

    @Test
    void exponentials() {
        DoubleSupplier[] powers = {
            in.between(-1.1, 1.1), in.between(-40, 40), in.between(-746, 709.78), in.signed(-60, 0), in.signed(-1074, 0)
        };
        within(1, "exp", DeviceMath::exp, Reference::exp, powers);
        within(1, "expm1", DeviceMath::expm1, Reference::expm1, powers);
        powers[2] = in.between(-710.47, 710.47);
        within(2.5, "sinh", DeviceMath::sinh, Reference::sinh, powers);
        within(2.5, "cosh", DeviceMath::cosh, Reference::cosh, powers);
        within(2.5, "tanh", DeviceMath::tanh, Reference::tanh, powers);
    }

    @Test
    void logarithms() {
        DoubleSupplier[] numbers = {
            in.between(0.5, 2), in.positive(-1074, 1023), () -> 1 + in.signed(-52, -2).getAsDouble()
        };
        within(1, "log", DeviceMath::log, Reference::log, numbers);
        within(1, "log10", DeviceMath::log10, Reference::log10, numbers);
        within(1, "log1p", DeviceMath::log1p, x -> Reference.log(x.add(BigDecimal.ONE)),
                in.between(-1, 2), in.signed(-60, -1), in.signed(-1074, -1), in.positive(0, 1023));
    }

    @Test
    void powersAndRoots() {
        within(1, "pow", DeviceMath::pow, Reference::pow, in.between(0, 10), in.between(-20, 20));
        within(1, "pow", DeviceMath::pow, Reference::pow, in.positive(-1074, 1023), in.between(-0.9, 1));
        // The logarithm's error counts most where its series is longest and the result is extreme.
        within(1, "pow", DeviceMath::pow, Reference::pow, in.between(1.38, 1.43), in.between(-2200, 1980));
        within(1, "pow", DeviceMath::pow, Reference::pow, in.between(1 - 1e-12, 1 + 1e-12), in.between(-7e14, 7e14));
        within(1, "cbrt", DeviceMath::cbrt, Reference::cbrt, in.between(1, 8), in.signed(-1074, 1023));
        for (DoubleSupplier range : planes()) {
            within(1, "hypot", DeviceMath::hypot, Reference::hypot, range, range);
        }
    }

    @Test
    void resultsThatMathPromisesExactlyAreExact() {
        for (int n = -307; n <= 308; n++) {
            assertEquals(n, DeviceMath.log10(Double.parseDouble("1e" + n)));
        }
        for (int base = -300; base <= 300; base++) {
            assertEquals(base, DeviceMath.cbrt(base * base * base));
            assertEquals(base * base + 49, DeviceMath.hypot(base * base - 49, 14 * base));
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
    void powersOfLargeIntegersAreExact() {
        for (int n = 3; n <= 33; n++) {
            for (int i = 0; i < SAMPLES; i++) {
                long base = (long) in.between(2, StrictMath.pow(2, 53.0 / n)).getAsDouble();
                int doublings = (int) in.whole(0, 970 / n).getAsDouble();
                double power = BigInteger.valueOf(-base).shiftLeft(doublings).pow(n).doubleValue();
                assertEquals(power, DeviceMath.pow(Math.scalb((double) -base, doublings), n), base + "^" + n);
            }
        }
        for (int n = -1074; n <= 1023; n++) {
            assertEquals(Math.scalb(1.0, n), DeviceMath.pow(2, n));
        }
    }

    @Test
    void limitsAreReachedWithinHalfAnUlpAndNeverPassed() {
        // At these, e^x is 2^-54, and 2 / e^2x is.
        double expm1Limit = Math.nextDown(-54 * StrictMath.log(2));
        double tanhLimit = Math.nextUp(27.5 * StrictMath.log(2));
        for (int i = 0; i < 20 * SAMPLES; i++) {
            double beyond = i == 0 ? 0 : in.positive(-50, 12).getAsDouble();
            assertEquals(-1, DeviceMath.expm1(expm1Limit - beyond));
            assertEquals(1, DeviceMath.tanh(tanhLimit + beyond));
            assertEquals(-1, DeviceMath.tanh(-tanhLimit - beyond));
            assertTrue(DeviceMath.expm1(expm1Limit + beyond) >= -1);
            assertTrue(Math.abs(DeviceMath.tanh(tanhLimit - beyond)) <= 1);
        }
    }

    @Test
    void anglesStayInTheirRanges() {
        for (int i = 0; i < 20 * SAMPLES; i++) {
            double nearOne = 1 - in.positive(-60, -40).getAsDouble();
            double huge = in.positive(40, 1023).getAsDouble();
            assertTrue(DeviceMath.asin(nearOne) <= Math.PI / 2 && DeviceMath.asin(-nearOne) >= -Math.PI / 2);
            assertTrue(DeviceMath.acos(nearOne) >= 0 && DeviceMath.acos(-nearOne) <= Math.PI);
            assertTrue(DeviceMath.atan(huge) <= Math.PI / 2 && DeviceMath.atan(-huge) >= -Math.PI / 2);
            assertTrue(DeviceMath.atan2(1, -huge) <= Math.PI && DeviceMath.atan2(-1, -huge) >= -Math.PI);
        }
    }

    @Test
    void cubeRootsAreOdd() {
        for (int i = 0; i < SAMPLES; i++) {
            double x = in.positive(-1074, 1023).getAsDouble();
            assertEquals(-DeviceMath.cbrt(x), DeviceMath.cbrt(-x));
        }
    }

    @Test
    void remaindersAreExact() {
        DoubleSupplier small = in.whole(-9, 9);
        for (DoubleSupplier range : new DoubleSupplier[] {small, in.signed(-1074, 1023), in.signed(-1074, -1068)}) {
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
                    boolean isSpecial = Arrays.stream(arguments).anyMatch(it -> isZeroOrNotFinite((double) it));
                    if (isSpecial || isZeroOrNotFinite(expected) || (ours.getName().equals("pow") && y == 1)) {
                        assertEquals(expected, found, call);
                    } else {
                        assertEquals(expected, found, 2 * Math.ulp(expected), call);
                    }
                }
            }
        }
    }

    private static boolean isZeroOrNotFinite(double x) {
        return x == 0 || !Double.isFinite(x);
    }

    private DoubleSupplier[] planes() {
        return new DoubleSupplier[] {
            in.between(-1, 1), in.signed(-1074, 1022), in.signed(-1074, -1000), in.signed(1000, 1022)
        };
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
            // Just under a power of two, the ulp is that of the binade below.
            double nearest = Math.abs(expected.doubleValue());
            boolean roundedUp = new BigDecimal(nearest).compareTo(expected.abs()) > 0;
            BigDecimal ulp = new BigDecimal(Math.ulp(roundedUp ? Math.nextDown(nearest) : nearest));
            double found = error.divide(ulp, Reference.DIGITS).doubleValue();
            assertTrue(found < ulps, () -> name + " of " + x + ", " + y + " is off by " + found + " ulps");
        }
    }
}
