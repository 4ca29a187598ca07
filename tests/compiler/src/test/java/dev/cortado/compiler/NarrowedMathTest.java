package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.floats;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuKernel;
import dev.cortado.GpuSupplier;
import dev.cortado.Grid;
import dev.cortado.internal.math.DeviceMath;
import dev.cortado.testing.DeviceTest;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;

/**
 * Math's functions of floats, cast back to floats, have the bits that {@link DeviceMath} narrows to, and their kernels
 * have a way through with no double arithmetic.
 */
class NarrowedMathTest extends DeviceTest {
    private static final float[] UNUSUAL = {
        0, -0f, 1, -1, Float.MIN_VALUE, 1e-5f, 9, -88, -100, -103.9f, -200, 88.5f, 89, 2e5f, -1e30f, Float.MAX_VALUE,
        Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, Float.NaN,
        // Each of these is so near a boundary for one of the functions that floats alone would round it wrongly.
        -3.0652287f, -1.611806f, 2.8157473f, 0.7879991f, 1.2477851f, 1.2476263f, -12.28194f, 17.97872f, 0.8727089f,
        -1.7583061f,
    };

    private final float[] unit = in.floats(N);
    private final float[] xs =
            floats(N, i -> i < UNUSUAL.length ? UNUSUAL[i] : Math.scalb(unit[i] - 0.4f, i % 12 - 3));

    private interface FloatFunction {
        float apply(float x);
    }

    private float[] map(FloatFunction function) {
        return floats(xs.length, i -> function.apply(xs[i]));
    }

    private String ptxAfterComparing(FloatFunction function, FloatFunction expected) {
        GpuSupplier<float[]> work = () -> map(function);
        assertArrayEquals(map(expected), gpu.submit(work).get());
        return gpu.explain(work).ptx();
    }

    private void inFloats(FloatFunction function, FloatFunction expected) {
        for (String kernel : ptxAfterComparing(function, expected).split("\\.entry")) {
            boolean hasRoutine = kernel.contains("fma.rn.f64");
            assertTrue(!hasRoutine || canStoreWithoutDoubles(kernel), () -> "every way has doubles in " + kernel);
        }
    }

    private void inDoubles(FloatFunction function, FloatFunction expected) {
        assertFalse(ptxAfterComparing(function, expected).contains("fma.rn.f32"), "the float routine is there too");
    }

    /** Whether some path leads from a load of floats to a store of them, past no instruction on doubles. */
    private static boolean canStoreWithoutDoubles(String kernel) {
        List<String> lines = kernel.lines().map(String::strip).toList();
        Deque<Integer> work = new ArrayDeque<>();
        for (int at = 0; at < lines.size(); at++) {
            if (lines.get(at).matches("ld\\.global.*\\.f32 .*")) work.push(at);
        }
        Set<Integer> seen = new HashSet<>();
        while (!work.isEmpty()) {
            int at = work.pop();
            String line = lines.get(at);
            if (line.matches("st\\.global.*\\.[fb]32 .*")) return true;
            if (line.contains(".f64") || line.equals("ret;") || !seen.add(at)) continue;
            if (line.contains("bra $")) work.push(lines.indexOf(line.replaceAll(".*bra (.*);", "$1:")));
            if (!line.startsWith("bra ")) work.push(at + 1);
        }
        return false;
    }

    @Test
    void exponentials() {
        inFloats(x -> (float) Math.exp(x), x -> (float) DeviceMath.exp(x));
        inFloats(x -> (float) Math.expm1(x), x -> (float) DeviceMath.expm1(x));
        inFloats(x -> (float) Math.tanh(x), x -> (float) DeviceMath.tanh(x));
    }

    @Test
    void logarithms() {
        inFloats(x -> (float) Math.log(x), x -> (float) DeviceMath.log(x));
        inFloats(x -> (float) Math.log10(x), x -> (float) DeviceMath.log10(x));
        inFloats(x -> (float) Math.log1p(x), x -> (float) DeviceMath.log1p(x));
    }

    @Test
    void angles() {
        inFloats(x -> (float) Math.sin(x), x -> (float) DeviceMath.sin(x));
        inFloats(x -> (float) Math.cos(x), x -> (float) DeviceMath.cos(x));
        inFloats(
                x -> (float) Math.cos(x) - (float) Math.sin(x),
                x -> (float) DeviceMath.cos(x) - (float) DeviceMath.sin(x));
    }

    @Test
    void powers() {
        inFloats(x -> (float) Math.pow(x, 2.2), x -> (float) DeviceMath.pow(x, 2.2));
        inFloats(x -> (float) Math.pow(x, 3), x -> (float) DeviceMath.pow(x, 3));
        inFloats(x -> (float) Math.pow(x, 2), x -> x * x);
        inFloats(x -> (float) Math.pow(10, x), x -> (float) DeviceMath.pow(10, x));
        inFloats(x -> (float) Math.pow(x, x + 1), x -> (float) DeviceMath.pow(x, x + 1));
    }

    private static double exp(double x) {
        return Math.exp(x);
    }

    private static float throughVariables(float x) {
        double wide = x;
        double log = Math.log(Math.abs(wide));
        float shift = x > 0 ? 1 : 2;
        return shift + (float) log;
    }

    @Test
    void theCastMayComeLater() {
        DoubleUnaryOperator tanh = Math::tanh;
        inFloats(x -> (float) exp(x), x -> (float) DeviceMath.exp(x));
        inFloats(x -> (float) tanh.applyAsDouble(x), x -> (float) DeviceMath.tanh(x));
        inFloats(x -> (float) -Math.log(x), x -> (float) -DeviceMath.log(x));
        inFloats(NarrowedMathTest::throughVariables, x -> (x > 0 ? 1 : 2) + (float) DeviceMath.log(Math.abs(x)));
    }

    @Test
    void theResultMayMeetOthersBeforeItsCast() {
        String ptx = ptxAfterComparing(
                x -> (float) (x > 0 ? 0.1 : Math.expm1(x)), x -> (float) (x > 0 ? 0.1 : DeviceMath.expm1(x)));
        assertTrue(ptx.contains("fma.rn.f32"));
    }

    private static float lowPart(double wide) {
        return (float) (wide - (float) wide);
    }

    @Test
    void doublesThatCountStayDoubles() {
        inDoubles(x -> (float) (1 / (1 + Math.exp(-x))), x -> (float) (1 / (1 + DeviceMath.exp(-x))));
        inDoubles(x -> lowPart(Math.exp(x)), x -> lowPart(DeviceMath.exp(x)));
        inDoubles(x -> (float) Math.exp(x * 0.1), x -> (float) DeviceMath.exp(x * 0.1));
        inDoubles(x -> (float) Math.pow(1.1, x), x -> (float) DeviceMath.pow(1.1, x));
    }

    @Test
    void oneHelperServesBothKindsOfCaller() {
        ptxAfterComparing(
                x -> (float) exp(x) * lowPart(exp(-x)), x -> (float) DeviceMath.exp(x) * lowPart(DeviceMath.exp(-x)));
    }

    private float series(float x, DoubleUnaryOperator function) {
        float sum = 0;
        for (int k = 0; k < 37; k++) sum += (float) function.applyAsDouble(x * unit[k]);
        return sum;
    }

    @Test
    void inAnInnerLoop() {
        inFloats(x -> series(x, Math::exp), x -> series(x, DeviceMath::exp));
    }

    @Test
    void inAGrid() {
        float[] out = new float[256];
        gpu.launch(() -> Grid.of(256).block(64).run(ctx -> out[ctx.globalIdx] = (float) exp(xs[ctx.globalIdx]))).get();
        assertArrayEquals(floats(256, i -> (float) DeviceMath.exp(xs[i])), out);
    }

    @Test
    void betweenLoops() {
        float angle = unit[5];
        float[] scaled = gpu.submit(() -> {
            float scale = (float) Math.cos(angle);
            return map(x -> x * scale);
        }).get();
        assertArrayEquals(map(x -> x * (float) DeviceMath.cos(angle)), scaled);
    }

    @GpuKernel(fastMath = true)
    private float[] fastMap(FloatFunction function) {
        return map(function);
    }

    @Test
    void fastMathLeavesTheLowPartsAlone() {
        assertArrayEquals(
                map(x -> (float) DeviceMath.log1p(x)), gpu.submit(() -> fastMap(x -> (float) Math.log1p(x))).get());
    }

    @Test
    void fastMathAlsoSeesALaterCast() {
        assertTrue(gpu.explain(() -> fastMap(x -> (float) exp(x))).ptx().contains("ex2.approx"));
    }
}
