package dev.cortado.internal.math;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.function.BooleanSupplier;
import java.util.function.DoubleSupplier;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

/**
 * The float routines give what the double ones narrow to, and seldom need them. {@code -Dcortado.test.stride=1} tries
 * every float that a routine may be certain of, which takes some minutes.
 */
class FloatMathTest {
    private static final int STRIDE = Integer.getInteger("cortado.test.stride", 100_003);
    private static final int SAMPLES = 25 * Ranges.SAMPLES;
    private static final int NEIGHBOURS = 20;
    private static final int RATE_SAMPLES = 100_000;

    /** Special values, the ends of the routines' ranges, and where results start to overflow, vanish or saturate. */
    private static final float[] EDGES = {
        0, Float.MIN_NORMAL, 0x1p-25f, 0x1p-24f, 0x1p-12f, 0.17328680f, 0.25f, 0.34657359f, 0.5f, 0.70710678f, 1,
        1.4142135f, 2, 3, (float) (Math.PI / 4), (float) (Math.PI / 2), (float) Math.PI, 9.010913f, 10, 17.32868f, 20,
        86.33654f, 87.33654f, 88.72284f, 103.97208f, 104, 1000, 0x1p17f, 0x1p23f, 0x1p24f, 0x1p31f, Float.MAX_VALUE,
        Float.NaN,
    };

    private final Ranges in = new Ranges();

    private interface FloatFunction {
        float apply(float x);
    }

    private interface Attempt {
        Rounded apply(float x);
    }

    private record Routine(FloatFunction narrow, DoubleUnaryOperator wide) {
        void agreesAt(float x) {
            float expected = (float) wide.applyAsDouble(x);
            float actual = narrow.apply(x);
            if (Float.compare(expected, actual) != 0) {
                assertEquals(expected, actual, "at " + Float.toHexString(x));
            }
        }

        /** From the zero of that sign outwards. */
        void agreesUpTo(float end) {
            int sign = Float.floatToRawIntBits(end) & Integer.MIN_VALUE;
            for (int bits = Float.floatToRawIntBits(Math.abs(end)); bits >= 0; bits -= STRIDE) {
                agreesAt(Float.intBitsToFloat(sign | bits));
            }
        }
    }

    /** StrictMath would differ only within a double's ulp of a boundary, which the seeded arguments are not. */
    private Routine check(FloatFunction narrow, DoubleUnaryOperator wide, DoubleUnaryOperator strict) {
        Routine routine = new Routine(narrow, wide);
        for (float edge : EDGES) {
            for (int step = -NEIGHBOURS; step <= NEIGHBOURS; step++) {
                float x = Float.intBitsToFloat(Float.floatToRawIntBits(edge) + step);
                routine.agreesAt(x);
                routine.agreesAt(-x);
            }
        }
        Routine independent = new Routine(narrow, strict);
        for (DoubleSupplier range : new DoubleSupplier[] {in.signed(-149, 127), in.signed(-8, 7)}) {
            DoubleStream.generate(range).limit(SAMPLES).forEach(x -> independent.agreesAt((float) x));
        }
        return routine;
    }

    private void seldomFails(Attempt attempt, double from, double until) {
        DoubleSupplier range = in.between(from, until);
        seldomFails(() -> attempt.apply((float) range.getAsDouble()).isCertain());
    }

    /** A warp takes the slow way if any of its 32 lanes does. */
    private static void seldomFails(BooleanSupplier isCertain) {
        int failures = 0;
        for (int i = 0; i < RATE_SAMPLES; i++) failures += isCertain.getAsBoolean() ? 0 : 1;
        assertTrue(failures < RATE_SAMPLES / 1000, failures + " of " + RATE_SAMPLES + " need doubles");
    }

    @Test
    void exp() {
        Routine exp = check(FloatMath::exp, DeviceMath::exp, StrictMath::exp);
        exp.agreesUpTo(88);
        exp.agreesUpTo(-105);
        seldomFails(x -> FloatExponential.exp(x, FloatExponential.significand(x)), -87, 87);
        seldomFails(x -> FloatExponential.tinyExp(x, FloatExponential.significand(x)), -120, -88);
    }

    @Test
    void expm1() {
        Routine expm1 = check(FloatMath::expm1, DeviceMath::expm1, StrictMath::expm1);
        expm1.agreesUpTo(88);
        expm1.agreesUpTo(-21);
        seldomFails(FloatExponential::expm1, -30, 30);
    }

    /** This and the next two work on the argument's magnitude. */
    @Test
    void tanh() {
        check(FloatMath::tanh, DeviceMath::tanh, StrictMath::tanh).agreesUpTo(21);
        seldomFails(FloatExponential::tanh, -3, 3);
        seldomFails(FloatExponential::tanh, -100, 100);
        seldomFails(FloatExponential::tanh, -1e-4, 1e-4);
    }

    @Test
    void sin() {
        check(FloatMath::sin, DeviceMath::sin, StrictMath::sin).agreesUpTo(0x1p17f);
        seldomFails(FloatTrigonometry::sin, -20, 20);
        seldomFails(FloatTrigonometry::sin, -1e5, 1e5);
    }

    @Test
    void cos() {
        check(FloatMath::cos, DeviceMath::cos, StrictMath::cos).agreesUpTo(0x1p17f);
        seldomFails(FloatTrigonometry::cos, -20, 20);
    }

    @Test
    void log() {
        check(FloatMath::log, DeviceMath::log, StrictMath::log).agreesUpTo(Float.MAX_VALUE);
        seldomFails(FloatLogarithm::log, 0, 2);
    }

    @Test
    void log10() {
        check(FloatMath::log10, DeviceMath::log10, StrictMath::log10).agreesUpTo(Float.MAX_VALUE);
        seldomFails(FloatLogarithm::log10, 0, 100);
    }

    @Test
    void log1p() {
        Routine log1p = check(FloatMath::log1p, DeviceMath::log1p, StrictMath::log1p);
        log1p.agreesUpTo(0x1p23f);
        log1p.agreesUpTo(-1);
        seldomFails(FloatLogarithm::log1p, -1, 3);
    }

    private static void powAgreesAt(float x, double y) {
        assertEquals((float) DeviceMath.pow(x, y), FloatMath.pow(x, y), () -> "at " + x + ", " + y);
    }

    @Test
    void powOfSpecialValues() {
        double[] doubles = {1e-60, 1e60, 2.2, Math.nextUp(2.0), Math.nextUp(3.0), 0x1p24 + 1, Double.POSITIVE_INFINITY};
        DoubleStream.Builder magnitudes = DoubleStream.builder();
        DoubleStream.of(doubles).forEach(magnitudes);
        for (float edge : EDGES) magnitudes.add(edge);
        double[] values = magnitudes.build().flatMap(x -> DoubleStream.of(x, -x)).toArray();
        for (double x : values) {
            for (double y : values) powAgreesAt((float) x, y);
        }
    }

    /** Many of these lie exactly between two floats. */
    @Test
    void powOfWholeNumbers() {
        for (int x = -400; x <= 400; x++) {
            for (int y = -3; y <= 8; y++) powAgreesAt(x, y);
            powAgreesAt(x * x, 1.5);
        }
    }

    @Test
    void powOfAllSizes() {
        DoubleSupplier exponents = in.between(-105, 90);
        DoubleSupplier nearZero = in.signed(-24, -2);
        DoubleSupplier nearOne = () -> 1 + nearZero.getAsDouble();
        for (DoubleSupplier bases : new DoubleSupplier[] {in.positive(-130, 127), in.between(0.5, 2), nearOne}) {
            for (int i = 0; i < SAMPLES; i++) {
                float x = (float) bases.getAsDouble();
                double y = exponents.getAsDouble() / Math.log(x);
                powAgreesAt(x, y);
                powAgreesAt(x, (float) y);
                powAgreesAt(-x, Math.rint(y));
            }
        }
        seldomFails(x -> FloatPower.pow(x, 2.2f, 0), 0, 1);
        seldomFails(x -> FloatPower.pow(x, 3, 0), -10, 10);
    }
}
