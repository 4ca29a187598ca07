package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;

import dev.cortado.testing.DeviceTest;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;

/** Math's approximate functions as a user calls them: special values, and ordinary ones within the documented error. */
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

    @Test
    void circular() {
        close(ONE_ULP_EACH, () -> map(Math::sin));
        close(ONE_ULP_EACH, () -> map(Math::cos));
        close(ONE_ULP_EACH, () -> map(Math::tan));
    }

    @Test
    void inverseCircular() {
        close(ONE_ULP_EACH, () -> map(Math::asin));
        close(ONE_ULP_EACH, () -> map(Math::acos));
        close(ONE_ULP_EACH, () -> map(Math::atan));
        close(2 * ONE_ULP_EACH, () -> zip(Math::atan2));
    }

    @Test
    void exponentials() {
        close(ONE_ULP_EACH, () -> map(Math::exp));
        close(ONE_ULP_EACH, () -> map(Math::expm1));
        close(ONE_ULP_EACH, () -> zip(Math::pow));
    }

    @Test
    void logarithms() {
        close(ONE_ULP_EACH, () -> map(Math::log));
        close(ONE_ULP_EACH, () -> map(Math::log10));
        close(ONE_ULP_EACH, () -> map(Math::log1p));
    }

    @Test
    void hyperbolic() {
        close(THREE_ULPS_EACH, () -> map(Math::sinh));
        close(THREE_ULPS_EACH, () -> map(Math::cosh));
        close(THREE_ULPS_EACH, () -> map(Math::tanh));
    }

    @Test
    void roots() {
        close(ONE_ULP_EACH, () -> map(Math::cbrt));
        close(ONE_ULP_EACH, () -> zip(Math::hypot));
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
