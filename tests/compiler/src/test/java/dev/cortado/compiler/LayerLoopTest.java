package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.cortado.GpuRunnable;
import dev.cortado.testing.DeviceTest;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Loops over a few objects that each own long arrays. */
class LayerLoopTest extends DeviceTest {
    private static final int COLUMNS = 300;

    record Layer(float[] weights, float[] gradient, int rows, int columns) {}

    /** It has spare room, which holds nulls. */
    private List<Layer> layers(int rows) {
        List<Layer> layers = new ArrayList<>();
        for (int own = rows; own < rows + 3; own++) {
            layers.add(new Layer(in.floats(own * COLUMNS), in.floats(own * COLUMNS), own, COLUMNS));
        }
        return layers;
    }

    private static GpuRunnable descent(List<Layer> layers) {
        return () -> {
            for (Layer layer : layers) {
                for (int i = 0; i < layer.weights.length; i++) layer.weights[i] -= 0.01f * layer.gradient[i];
            }
        };
    }

    private static GpuRunnable descentByRows(List<Layer> layers) {
        return () -> {
            for (Layer layer : layers) {
                for (int i = 0; i < layer.rows; i++) {
                    for (int j = 0; j < layer.columns; j++) layer.weights[i * layer.columns + j] -= layer.gradient[i];
                }
            }
        };
    }

    @Test
    void longArraysAreSpreadOverThreads() {
        List<Layer> layers = layers(1000);
        for (GpuRunnable work : List.of(descent(layers), descentByRows(layers))) {
            String report = gpu.explain(work).toString();
            assertFalse(report.contains("1 launch of 1 block"), report);
        }
    }

    @Test
    void resultsAreTheJvmsWithRepeatedAndMissingLayers() {
        List<Layer> layers = layers(20);
        layers.add(layers.get(1));
        sameEffect(descent(layers));
        sameEffect(descentByRows(layers));
        layers.set(2, null);
        GpuRunnable work = descent(layers);
        sameFault(NullPointerException.class, () -> {
            work.run();
            return null;
        });
    }
}
