package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuKernel;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** Under fast math, Math's functions of floats stay close, and become the hardware's with no double arithmetic. */
class FastMathTest extends DeviceTest {
    private final float[] unit = in.floats(N);

    private interface FloatFunction {
        float apply(float x);
    }

    @GpuKernel(fastMath = true)
    private static float[] map(float[] xs, FloatFunction function) {
        return Tabulate.floats(xs.length, i -> function.apply(xs[i]));
    }

    private void approximates(String instruction, GpuSupplier<float[]> work) {
        close(2e-5, work);
        String ptx = gpu.explain(work).ptx();
        assertTrue(ptx.contains(instruction), instruction);
        assertFalse(ptx.contains(".f64"), "double arithmetic is left");
    }

    @Test
    void rootsAndQuotients() {
        approximates("sqrt.approx", () -> map(unit, x -> (float) Math.sqrt(x)));
        approximates("rsqrt.approx", () -> map(unit, x -> (float) (1 / Math.sqrt(x))));
        approximates("rsqrt.approx", () -> map(unit, x -> 3 / (float) Math.sqrt(x)));
        approximates("rcp.approx", () -> map(unit, x -> x / (1 + x)));
    }

    @Test
    void exponentialsAndLogarithms() {
        approximates("ex2.approx", () -> map(unit, x -> (float) Math.exp(20 * x - 10)));
        approximates("lg2.approx", () -> map(unit, x -> (float) Math.log(x + 2) + (float) Math.log10(x + 20)));
        approximates("ex2.approx", () -> map(unit, x -> (float) Math.tanh(x * x * x * x * -100)));
    }

    @Test
    void angles() {
        approximates("sin.approx", () -> map(unit, x -> (float) Math.sin(x + 1)));
        approximates("cos.approx", () -> map(unit, x -> (float) Math.cos(x) + (float) Math.tan(x)));
    }

    @Test
    void powersKeepTheirSignsAndSpecialCases() {
        approximates("lg2.approx", () -> map(unit, x -> (float) Math.pow(x, 2.2)));
        approximates("mul.f32", () -> map(unit, x -> (float) Math.pow(x - 2, 3)));
        float[] halves = Tabulate.floats(81, i -> i);
        approximates("lg2.approx", () -> map(halves, x -> (float) Math.pow((float) ((int) x / 9 - 4), x % 9 / 2 - 2)));
    }
}
