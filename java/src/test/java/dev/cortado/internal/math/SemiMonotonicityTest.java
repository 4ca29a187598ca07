package dev.cortado.internal.math;

import static dev.cortado.internal.math.Curve.falling;
import static dev.cortado.internal.math.Curve.rising;
import static dev.cortado.internal.math.Ranges.SAMPLES;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.function.DoubleSupplier;
import org.junit.jupiter.api.Test;

/**
 * Each function that {@code Math} calls semi-monotonic, at random steps, at the seams between the intervals of its
 * reduction, and at its first steps away from a constant.
 */
class SemiMonotonicityTest {
    private static final double LN_2 = StrictMath.log(2);
    /** Further from a constant than this many results, a function gains far more than its low parts lose. */
    private static final int FIRST_STEPS = 200;
    /** Where the logarithm's reduction changes octave. */
    private static final double SQRT_HALF = 0x1.6a09fp-1;
    /** Where the angle's reduction changes octant. */
    private static final double[] TANGENTS = {0.4142, 1, 1 / 0.4142};

    private final Ranges in = new Ranges();

    @Test
    void trigonometry() {
        Curve[] curves = {
            new Curve("sin", DeviceMath::sin, StrictMath::cos),
            new Curve("cos", DeviceMath::cos, x -> -StrictMath.sin(x)),
            // The cosine's sign tells the branches apart.
            new Curve("tan", x -> DeviceMath.tan(x) * Math.signum(StrictMath.cos(x)), StrictMath::cos)
        };
        for (Curve curve : curves) {
            check(curve, in.between(-7, 7), in.signed(-30, 45));
            checkPowersOfTwo(curve, -1074, 45);
            for (int eighths = -16; eighths <= 16; eighths++) {
                checkFirstSteps(curve, eighths * Math.PI / 4);
            }
            check(curve, () -> Math.rint(in.positive(0, 40).getAsDouble()) * Math.PI / 4);
        }
    }

    @Test
    void inverseTrigonometry() {
        for (Curve curve : new Curve[] {rising("asin", DeviceMath::asin), falling("acos", DeviceMath::acos)}) {
            check(curve, in.between(-1, 1), in.signed(-60, -1), in.eitherSign(nearOne(-53, -2)));
            checkPowersOfTwo(curve, -1074, 0);
            checkFirstSteps(curve, 0);
            for (double tangent : TANGENTS) {
                double sine = tangent / Math.sqrt(1 + tangent * tangent);
                curve.checkAround(sine, -sine);
            }
        }
        Curve atan = rising("atan", DeviceMath::atan);
        check(atan, in.between(-3, 3), in.signed(-60, 60));
        checkPowersOfTwo(atan, -1074, 1023);
        atan.checkAround(TANGENTS);
        atan.checkSteps(Double.MAX_VALUE, -FIRST_STEPS);
    }

    @Test
    void atan2InEachArgument() {
        for (DoubleSupplier range : new DoubleSupplier[] {in.signed(-2, 2), in.signed(-1074, 1023)}) {
            for (int i = 0; i < SAMPLES; i++) {
                double fixed = range.getAsDouble();
                Curve inY = new Curve("atan2(y, " + fixed + ")", y -> DeviceMath.atan2(Math.abs(y), fixed),
                        y -> Math.signum(y) * fixed);
                Curve inX = new Curve("atan2(" + fixed + ", x)", x -> DeviceMath.atan2(fixed, x), x -> -fixed);
                for (Curve curve : new Curve[] {inY, inX}) {
                    curve.checkSteps(fixed * in.signed(-3, 3).getAsDouble(), 1);
                    curve.checkSteps(fixed * in.signed(-60, 60).getAsDouble(), 1);
                    curve.checkSteps(in.signed(-1074, -960).getAsDouble(), 1);
                    curve.checkSteps(0, 4);
                    curve.checkSteps(0, -4);
                    curve.checkSteps(fixed * 0x1p60, fixed > 0 ? -4 : 4);
                    curve.checkSteps(fixed * -0x1p60, fixed > 0 ? 4 : -4);
                    curve.checkAround(0x1p200, 0x1p1000);
                    for (double tangent : TANGENTS) {
                        curve.checkAround(fixed * tangent, -fixed * tangent);
                    }
                }
                double tiny = in.positive(-1030, -1000).getAsDouble();
                falling("atan2(" + tiny + ", x)", x -> DeviceMath.atan2(tiny, x)).checkSteps(Math.abs(fixed), 1);
            }
        }
    }

    @Test
    void exponentials() {
        for (Curve curve : new Curve[] {rising("exp", DeviceMath::exp), rising("expm1", DeviceMath::expm1)}) {
            check(curve, in.between(-1.1, 1.1), in.between(-40, 40), in.between(-746, 710), in.signed(-60, 0));
            // Just short of a power of two, the argument's steps are the smallest for its size.
            check(curve, in.between(-0.25, -0.21), in.between(-0.125, -0.115), in.between(-0.5, -0.34));
            checkPowersOfTwo(curve, -1074, 10);
            checkFirstSteps(curve, 0);
            curve.checkSteps(-750, FIRST_STEPS);
            curve.checkAround(-708, 708, -38, StrictMath.log(Double.MAX_VALUE));
            for (int halves = -2152; halves <= 2050; halves++) {
                curve.checkAround(halves * LN_2 / 2);
            }
            for (double r = 0.25; r > 0x1p-50; r /= 2) {
                curve.checkAround(LN_2 - r, LN_2 + r, -LN_2 - r, -LN_2 + r);
            }
        }
    }

    @Test
    void logarithms() {
        Curve log1p = rising("log1p", DeviceMath::log1p);
        for (Curve curve : new Curve[] {rising("log", DeviceMath::log), rising("log10", DeviceMath::log10), log1p}) {
            check(curve, in.between(0.5, 2), in.positive(-1074, 1023), in.positive(-60, 60), nearOne(-53, -2));
            checkPowersOfTwo(curve, -1074, 1023);
            for (int exponent = -1073; exponent <= 1024; exponent++) {
                curve.checkAround(Math.scalb(SQRT_HALF, exponent) - (curve == log1p ? 1 : 0));
            }
        }
        check(log1p, in.between(-1, 0.5), in.signed(-60, -1), () -> -nearOne(-53, -2).getAsDouble());
    }

    @Test
    void powInItsBase() {
        // A small power of a huge base gains a thousandth of an ulp at each step.
        falling("pow(x, y)", x -> DeviceMath.pow(x, -8.239056349088054E-4)).checkAround(1.108296750507289E165);
        for (DoubleSupplier bases : bases()) {
            for (DoubleSupplier logs : logsOfPowers()) {
                for (int i = 0; i < SAMPLES; i++) {
                    double base = bases.getAsDouble();
                    double y = logs.getAsDouble() / StrictMath.log(base);
                    Curve curve = new Curve("pow(x, " + y + ")", x -> DeviceMath.pow(Math.abs(x), y),
                            x -> Math.signum(x) * y);
                    curve.checkAround(base);
                    curve.checkSteps(base, 1);
                }
            }
        }
    }

    @Test
    void powInItsExponent() {
        for (DoubleSupplier bases : bases()) {
            for (int i = 0; i < SAMPLES; i++) {
                double base = bases.getAsDouble();
                Curve curve = new Curve("pow(" + base + ", y)", y -> DeviceMath.pow(base, y), y -> base - 1);
                curve.checkAround(0, 1, 2);
                curve.checkSteps(0, 3);
                curve.checkSteps(0, -3);
                for (DoubleSupplier logs : logsOfPowers()) {
                    curve.checkSteps(logs.getAsDouble() / StrictMath.log(base), 1);
                }
            }
        }
    }

    /** The sum at which its high part steps has two forms, which bound all that {@code pow} can pass on each side. */
    @Test
    void theExponentialOfASumRisesWhereItsHighPartSteps() {
        for (int halfUlps = -2 * FIRST_STEPS; halfUlps <= 2 * FIRST_STEPS; halfUlps++) {
            checkHighPartsFrom(Math.log1p(halfUlps * 0x1p-53) - halfUlps * 0x1p-103);
            checkHighPartsFrom(-0x1p-54 * Math.abs(halfUlps) * (1 + 0x1p-48));
        }
        for (int halves = -2151; halves <= 2047; halves += 2) {
            checkHighPartsFrom(halves * LN_2 / 2 - 8 * Math.ulp(halves * LN_2 / 2));
        }
        for (int i = 0; i < SAMPLES; i++) {
            checkHighPartsFrom(in.signed(-8, 8).getAsDouble());
        }
    }

    private static void checkHighPartsFrom(double start) {
        double high = start;
        for (int i = 0; i < 64; i++, high = Math.nextUp(high)) {
            double low = (Math.nextUp(high) - high) * (0.5 - 0x1p-40);
            double at = high;
            assertTrue(Exponential.exp(high, low) <= Exponential.exp(Math.nextUp(high), -low), () -> "falls at " + at);
        }
    }

    @Test
    void hypotInEachArgument() {
        for (DoubleSupplier range : new DoubleSupplier[] {in.positive(0, 1), in.positive(-1074, 1023)}) {
            for (int i = 0; i < SAMPLES; i++) {
                double fixed = range.getAsDouble();
                Curve inX = new Curve("hypot(x, " + fixed + ")", x -> DeviceMath.hypot(x, fixed), x -> x);
                Curve inY = new Curve("hypot(" + fixed + ", y)", y -> DeviceMath.hypot(fixed, y), y -> y);
                for (Curve curve : new Curve[] {inX, inY}) {
                    curve.checkAround(fixed, -fixed, 0x1p-400, 0x1p400);
                    curve.checkSteps(0, 4);
                    curve.checkSteps(fixed * in.signed(-3, 3).getAsDouble(), 1);
                    curve.checkSteps(fixed * in.signed(-30, 30).getAsDouble(), 1);
                }
            }
        }
    }

    private DoubleSupplier[] bases() {
        return new DoubleSupplier[] {
            in.between(0.01, 10), in.positive(-1074, 1023), () -> 1 + in.signed(-52, -2).getAsDouble()
        };
    }

    /** Values of {@code y ln x}: all that give finite powers, small ones, and those at the reduction's seams. */
    private DoubleSupplier[] logsOfPowers() {
        return new DoubleSupplier[] {
            in.between(-745, 709), in.between(-2, 2), in.signed(-56, -1),
            () -> (in.whole(-8, 8).getAsDouble() + 0.5) * LN_2
        };
    }

    private DoubleSupplier nearOne(int leastExponent, int greatestExponent) {
        return () -> 1 - in.positive(leastExponent, greatestExponent).getAsDouble();
    }

    private static void check(Curve curve, DoubleSupplier... ranges) {
        for (DoubleSupplier range : ranges) {
            for (int i = 0; i < SAMPLES; i++) {
                curve.checkSteps(range.getAsDouble(), 1);
            }
        }
    }

    private static void checkFirstSteps(Curve curve, double start) {
        curve.checkSteps(start, FIRST_STEPS);
        curve.checkSteps(start, -FIRST_STEPS);
    }

    private static void checkPowersOfTwo(Curve curve, int leastExponent, int greatestExponent) {
        for (int exponent = leastExponent; exponent <= greatestExponent; exponent++) {
            curve.checkAround(Math.scalb(1.0, exponent), Math.scalb(-1.0, exponent));
        }
    }
}
