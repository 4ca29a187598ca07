package dev.cortado.examples;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.cortado.GpuRunnable;
import dev.cortado.SmallFloats;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** Each example against a plain loop. The numbers are small integers, whose sums are exact in any order. */
class GridExamplesTest extends DeviceTest {
    @Test
    void tiledMatrixVector() {
        float[] a = wholeNumbers(11 * 700);
        float[] x = wholeNumbers(700);
        float[] y = new float[11];
        sameEffect(() -> TiledMatrixVector.multiply(a, x, y));
        assertArrayEquals(product(11, 1, 700, a, x), y);
    }

    @Test
    void blockReduction() {
        int[] values = in.ints(2 * BlockReduction.RUN + 77);
        int[] sums = new int[3];
        sameEffect(() -> BlockReduction.sumRuns(values, sums));
        int[] expected = new int[3];
        for (int i = 0; i < values.length; i++) {
            expected[i / BlockReduction.RUN] += values[i];
        }
        assertArrayEquals(expected, sums);
    }

    @Test
    void sharedHistogram() {
        int[] keys = in.ints(40_000, 0, 300);
        int[] bins = new int[300];
        sameEffect(() -> SharedHistogram.count(keys, bins));
        int[] expected = new int[300];
        for (int key : keys) {
            expected[key]++;
        }
        assertArrayEquals(expected, bins);
    }

    @Test
    void registerTiledSgemm() {
        float[] a = wholeNumbers(128 * 32);
        float[] b = wholeNumbers(32 * 256);
        float[] c = new float[128 * 256];
        GpuRunnable work = () -> RegisterTiledSgemm.multiply(128, 256, 32, a, b, c);
        sameEffect(work);
        assertArrayEquals(product(128, 256, 32, a, b), c);
        assertFalse(gpu.explain(work).ptx().contains(".local"), "the sums are in registers");
    }

    @Test
    void tensorCoreGemm() {
        float[] a = wholeNumbers(256 * 256);
        float[] b = wholeNumbers(256 * 128);
        short[] left = halves(a);
        short[] right = halves(b);
        float[] c = new float[256 * 128];
        GpuRunnable work = () -> TensorCoreGemm.multiply(256, 128, 256, left, right, c);
        gpu.launch(work).get();
        assertEquals(1, gpu.stats().kernelLaunches());
        assertArrayEquals(product(256, 128, 256, a, b), c);
        assertFalse(gpu.explain(work).ptx().contains(".local"), "the fragments are in registers");
    }

    @Test
    void tensorCoreGemmOnTheJvm() {
        float[] a = wholeNumbers(128 * 64);
        float[] b = wholeNumbers(64 * 128);
        float[] c = new float[128 * 128];
        TensorCoreGemm.multiply(128, 128, 64, halves(a), halves(b), c);
        assertArrayEquals(product(128, 128, 64, a, b), c);
    }

    private float[] wholeNumbers(int count) {
        int[] numbers = in.ints(count, -9, 10);
        float[] values = new float[count];
        for (int i = 0; i < count; i++) {
            values[i] = numbers[i];
        }
        return values;
    }

    private static short[] halves(float[] values) {
        short[] halves = new short[values.length];
        for (int i = 0; i < values.length; i++) {
            halves[i] = SmallFloats.toFP16(values[i]);
        }
        return halves;
    }

    private static float[] product(int m, int n, int k, float[] a, float[] b) {
        float[] c = new float[m * n];
        for (int at = 0; at < c.length; at++) {
            for (int p = 0; p < k; p++) {
                c[at] += a[at / n * k + p] * b[p * n + at % n];
            }
        }
        return c;
    }
}
