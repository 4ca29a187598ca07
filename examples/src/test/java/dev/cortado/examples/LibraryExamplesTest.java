package dev.cortado.examples;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

class LibraryExamplesTest extends DeviceTest {
    @Test
    void theReplayedLayerAddsUpWhatTheJvmDoes() {
        float[] x = ReplayedLayer.randomMatrix(8, 1), weights = ReplayedLayer.randomMatrix(8, 2);
        float[] expected = new float[x.length];
        for (int replay = 0; replay < ReplayedLayer.REPLAYS; replay++) {
            ReplayedLayer.layer(8, ReplayedLayer.gain(replay), x, weights, expected);
        }
        assertArrayEquals(expected, ReplayedLayer.run(gpu, 8, x, weights), 1e-2f);
        assertEquals(ReplayedLayer.REPLAYS, gpu.stats().graphLaunches());
        assertEquals(ReplayedLayer.REPLAYS, gpu.stats().libraryCalls());
    }

    @Test
    void theFilterKeepsTheLowTonesAlone() {
        float[] signal = LowPassFilter.tones(N, 3, 20, 21, 400);
        float[] filtered = gpu.submit(() -> LowPassFilter.filter(signal, 20)).get();
        assertArrayEquals(LowPassFilter.tones(N, 3, 20), filtered, 1e-5f);
        assertEquals(2, gpu.stats().libraryCalls());
    }

    @Test
    void conjugateGradientsConverge() {
        ConjugateGradients.Matrix a = ConjugateGradients.laplacian(12);
        double[] b = in.doubles(a.n());
        double[] x = gpu.submit(() -> ConjugateGradients.solve(a, b, 1e-10)).get();
        assertTrue(ConjugateGradients.relativeResidual(a, x, b) < 1e-9);
        assertTrue(gpu.stats().libraryCalls() > 5);
    }
}
