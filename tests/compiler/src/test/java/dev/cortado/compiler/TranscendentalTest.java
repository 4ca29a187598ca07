package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.internal.math.DeviceMath;
import dev.cortado.testing.DeviceTest;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;

/**
 * Math's approximate functions as a user calls them: special values, and ordinary ones within the documented error.
 * The device also gives the very bits that {@link DeviceMath} gives on the JVM, so all that its tests show holds here.
 */
class TranscendentalTest extends DeviceTest {
    /** The device and the JVM may each be one ulp from the true value. */
    private static final double ONE_ULP_EACH = 2 * 0x1p-52;
    private static final double THREE_ULPS_EACH = 3 * ONE_ULP_EACH;

    private final double[] left = withOrdinaryValues(Edges.leftDoubles());
    private final double[] right = withOrdinaryValues(Edges.rightDoubles());

    private double[] withOrdinaryValues(double[] edges) {
        double[] unit = in.doubles(N);
        return doubles(edges.length + N, i -> i < N ? Math.scalb(unit[i] - 0.5, i % 12) : edges[i - N]);
    }

    private double[] map(DoubleUnaryOperator function) {
        return doubles(right.length, i -> function.applyAsDouble(right[i]));
    }

    private double[] zip(DoubleBinaryOperator function) {
        return doubles(right.length, i -> function.applyAsDouble(left[i], right[i]));
    }

    private void check(double tolerance, GpuSupplier<double[]> work, double[] bits) {
        close(tolerance, work);
        assertArrayEquals(bits, gpu.submit(work).get());
    }

    @Test
    void circular() {
        check(ONE_ULP_EACH, () -> map(Math::sin), map(DeviceMath::sin));
        check(ONE_ULP_EACH, () -> map(Math::cos), map(DeviceMath::cos));
        check(ONE_ULP_EACH, () -> map(Math::tan), map(DeviceMath::tan));
    }

    @Test
    void inverseCircular() {
        check(ONE_ULP_EACH, () -> map(Math::asin), map(DeviceMath::asin));
        check(ONE_ULP_EACH, () -> map(Math::acos), map(DeviceMath::acos));
        check(ONE_ULP_EACH, () -> map(Math::atan), map(DeviceMath::atan));
        check(2 * ONE_ULP_EACH, () -> zip(Math::atan2), zip(DeviceMath::atan2));
    }

    @Test
    void exponentials() {
        check(ONE_ULP_EACH, () -> map(Math::exp), map(DeviceMath::exp));
        check(ONE_ULP_EACH, () -> map(Math::expm1), map(DeviceMath::expm1));
        check(ONE_ULP_EACH, () -> zip(Math::pow), zip(DeviceMath::pow));
    }

    @Test
    void expNeverFallsAsItsArgumentRises() {
        int run = 100;
        double[] x = doubles(400 * run, i -> -(i / run) / 400.0);
        x[0] = -0.2402298910159053;
        for (int i = 1; i < x.length; i++) x[i] = i % run == 0 ? x[i] : Math.nextUp(x[i - 1]);
        double[] y = gpu.submit(() -> doubles(x.length, i -> Math.exp(x[i]))).get();
        for (int i = 1; i < x.length; i++) assertTrue(i % run == 0 || y[i] >= y[i - 1], "it falls at " + x[i]);
    }

    @Test
    void logarithms() {
        check(ONE_ULP_EACH, () -> map(Math::log), map(DeviceMath::log));
        check(ONE_ULP_EACH, () -> map(Math::log10), map(DeviceMath::log10));
        check(ONE_ULP_EACH, () -> map(Math::log1p), map(DeviceMath::log1p));
    }

    @Test
    void hyperbolic() {
        check(THREE_ULPS_EACH, () -> map(Math::sinh), map(DeviceMath::sinh));
        check(THREE_ULPS_EACH, () -> map(Math::cosh), map(DeviceMath::cosh));
        check(THREE_ULPS_EACH, () -> map(Math::tanh), map(DeviceMath::tanh));
    }

    @Test
    void roots() {
        check(ONE_ULP_EACH, () -> map(Math::cbrt), map(DeviceMath::cbrt));
        check(ONE_ULP_EACH, () -> zip(Math::hypot), zip(DeviceMath::hypot));
    }

    @Test
    void resultsThatMathPromisesToBeExact() {
        same(() -> doubles(23, i -> Math.pow(10, i)));
        same(() -> doubles(200, i -> Math.pow(i - 100, i % 7)));
        same(() -> doubles(23, i -> Math.log10(Math.pow(10, i))));
    }

    @Test
    void ofScalarsBetweenLoops() {
        double angle = right[5];
        close(2 * ONE_ULP_EACH, () -> {
            double scale = Math.cos(angle);
            return doubles(N, i -> i * scale);
        });
    }
}
