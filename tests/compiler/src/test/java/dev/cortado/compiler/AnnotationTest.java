package dev.cortado.compiler;

import static dev.cortado.GpuException.Reason.EXCLUDED;
import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuExclude;
import dev.cortado.GpuKernel;
import dev.cortado.Parallel;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** The three optional annotations. */
class AnnotationTest extends DeviceTest {
    static int[] scatter(int[] values, int[] target) {
        int[] out = new int[values.length];
        for (@Parallel int i = 0; i < values.length; i++) out[target[i]] = values[i];
        return out;
    }

    @Test
    void parallelVouchesForAScatter() {
        int[] values = in.ints(N), target = in.permutation(N);
        same(() -> scatter(values, target));
    }

    @Test
    void parallelKeepsTheBoundsChecks() {
        int[] values = in.ints(N), target = in.permutation(N);
        target[700] = N;
        sameFault(ArrayIndexOutOfBoundsException.class, () -> scatter(values, target));
    }

    static long scatterAndSum(int[] values, int[] target, int[] out) {
        long sum = 0;
        for (@Parallel int i = 0; i < values.length; i++) sum += out[target[i]] = values[i];
        return sum;
    }

    @Test
    void parallelStillReduces() {
        int[] values = in.ints(N), target = in.permutation(N), out = new int[N];
        same(() -> scatterAndSum(values, target, out));
    }

    static int[] vouchesForTheFirstLoopOnly(int[] a) {
        for (@Parallel int i = 0; i < a.length; i++) a[i]++;
        for (int i = 1; i < a.length; i++) a[i] += a[i - 1];
        return a;
    }

    @Test
    void parallelDoesNotSpreadToAnotherLoopInTheSameSlot() {
        int[] a = in.ints(N);
        sameOrRefused(() -> vouchesForTheFirstLoopOnly(a));
    }

    @GpuKernel(fastMath = true)
    static float[] fast(float[] x) {
        float[] out = new float[x.length];
        for (int i = 0; i < x.length; i++) out[i] = x[i] * x[i] + (float) Math.exp(x[i]) / (1 + x[i]);
        return out;
    }

    @GpuKernel
    static float[] exact(float[] x) {
        float[] out = new float[x.length];
        for (int i = 0; i < x.length; i++) out[i] = x[i] * x[i] + 0.1f;
        return out;
    }

    @Test
    void fastMathStaysCloseAndUsesTheHardware() {
        float[] x = in.floats(N);
        close(1e-5, () -> fast(x));
        assertTrue(gpu.explain(() -> fast(x)).ptx().contains(".approx"));
    }

    @Test
    void fastMathEndsWithItsMethod() {
        float[] x = in.floats(N);
        same(() -> exact(x));
        same(() -> fast(x).length > 0 ? exact(x) : x);
    }

    @GpuExclude
    static int onlyOnTheJvm(int v) {
        return v + 1;
    }

    @Test
    void anExcludedMethodIsRefusedWhereverItIsCalled() {
        GpuException refusal = refused(EXCLUDED, () -> ints(N, AnnotationTest::onlyOnTheJvm));
        assertTrue(refusal.getMessage().contains("onlyOnTheJvm"), refusal::getMessage);
    }
}
