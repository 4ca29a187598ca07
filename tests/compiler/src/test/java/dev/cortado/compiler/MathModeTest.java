package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** The builder's {@code reassociate} and {@code fastMath} apply to all of one executor's work, and to no other's. */
class MathModeTest extends DeviceTest {
    private final float[] xs = in.floats(N);

    private static GpuExecutor.Builder builder() {
        return GpuExecutor.builder().device(TestDevice.get());
    }

    public static float[] roots(float[] xs) {
        return Tabulate.floats(xs.length, i -> (float) Math.sqrt(xs[i]));
    }

    private static float sum(float[] xs) {
        float sum = 0;
        for (float x : xs) {
            sum += x;
        }
        return sum;
    }

    /** Returns how often an executor with these settings runs the compiler for one use. */
    private static long compilations(GpuExecutor.Builder settings, Consumer<GpuExecutor> use) {
        try (GpuExecutor executor = settings.open()) {
            use.accept(executor);
            return executor.stats().compilations();
        }
    }

    private static void compilesOnceForEachMode(int sites, Consumer<GpuExecutor> use) {
        List<GpuExecutor.Builder> modes = List.of(builder(), builder().reassociate(true), builder().fastMath(true));
        modes.forEach(mode -> assertEquals(sites, compilations(mode, use)));
        modes.forEach(mode -> assertEquals(0, compilations(mode, use)));
        assertEquals(0, compilations(builder().fastMath(true).reassociate(true), use));
    }

    @Test
    void everyWayOfSubmittingHasTheExecutorsMode() throws NoSuchMethodException {
        Method method = MathModeTest.class.getMethod("roots", float[].class);
        float[] out = new float[N];
        float[][] rows = {out};
        compilesOnceForEachMode(1, it -> it.submit(() -> roots(xs)).get());
        compilesOnceForEachMode(1, it -> it.submitWithArgs(method, xs).get());
        compilesOnceForEachMode(1, it -> it.newStream().launch(() -> Arrays.fill(out, xs[0] / 3)).get());
        compilesOnceForEachMode(2, it -> it.submit(() -> roots(xs)).thenApplyGpu(ys -> roots(ys)).get());
        compilesOnceForEachMode(
                2, it -> it.submit(() -> roots(xs)).thenApplyAsync(ys -> ys).thenApplyGpu(ys -> roots(ys)).get());
        compilesOnceForEachMode(1, it -> it.newStream().capture(() -> Arrays.fill(rows[0], 3)).replay().get());
    }

    @Test
    void fastMathReachesLambdasAndLeavesOtherExecutorsExact() {
        GpuSupplier<float[]> work = () -> roots(xs);
        try (GpuExecutor fast = builder().fastMath(true).open()) {
            assertArrayEquals(roots(xs), fast.submit(work).get(), 1e-5f);
            assertTrue(fast.explain(work).ptx().contains("sqrt.approx"));
            assertEquals(1, fast.stats().compilations());
        }
        same(work);
        assertFalse(gpu.explain(work).ptx().contains("sqrt.approx"));
    }

    @Test
    void reassociateRegroupsASum() {
        // In Java's order the total stops growing after its first term.
        float[] terms = Tabulate.floats(1 << 16, i -> i == 0 ? 0x1p24f : 1);
        try (GpuExecutor regrouping = builder().reassociate(true).open()) {
            float regrouped = regrouping.submit(() -> sum(terms)).get();
            assertNotEquals(sum(terms), regrouped);
            assertEquals(0x1p24f + terms.length, regrouped, 1024);
        }
    }

    @Test
    void aSettingCanBeTakenBack() {
        try (GpuExecutor exact = builder().fastMath(true).fastMath(false).open()) {
            assertFalse(exact.explain(() -> roots(xs)).ptx().contains("sqrt.approx"));
        }
    }
}
