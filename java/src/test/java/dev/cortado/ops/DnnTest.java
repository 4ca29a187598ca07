package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.cortado.ops.Dnn.Images;
import dev.cortado.ops.Dnn.Window;
import dev.cortado.testing.NeedsGpu;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DnnTest extends OperationTest {
    private static final List<Window> WINDOWS =
            List.of(new Window(3, 3, 1, 1), new Window(2, 5, 2, 1), new Window(1, 1, 3, 0), new Window(11, 13, 1, 0));

    @BeforeEach
    void requireCudnn() {
        skipWithoutCudnn();
    }

    @Test
    void theDefinitionsGiveWorkedExamples() {
        float[] image = {1, 2, 3, 4, 5, 6, -1, -2, -3, -4, -5, -6}, out = new float[4];
        Images shape = new Images(1, 2, 2, 3);
        float[] weights = {1, 0, 0, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0};
        Dnn.conv2d(shape, new Window(2, 2, 1, 0), 2, image, weights, out);
        assertArrayEquals(new float[] {51, 62, -2, -3}, out);
        Dnn.maxPool2d(shape, new Window(2, 2, 1, 0), image, out);
        assertArrayEquals(new float[] {5, 6, -1, -2}, out);
        Dnn.maxPool2d(shape, new Window(3, 3, 2, 1), image, out);
        assertArrayEquals(new float[] {5, 6, -1, -2}, out);
        Dnn.averagePool2d(new Images(1, 1, 2, 3), new Window(2, 2, 2, 1), image, out);
        assertArrayEquals(new float[] {0.25f, 1.25f, 1, 2.75f}, out);
        Dnn.softmax(2, 2, new float[] {1000, 1000, 0, (float) Math.log(3)}, out);
        assertArrayEquals(new float[] {0.5f, 0.5f, 0.25f, 0.75f}, out, 1e-7f);
    }

    @Test
    void convolutions() {
        for (Images shape : List.of(new Images(2, 3, 11, 13), new Images(1, 32, 16, 16))) {
            for (Window window : WINDOWS) {
                float[] x = floats(shape.length());
                float[] weights = floats(8 * shape.channels() * window.height() * window.width());
                float[] out = poisoned(shape.after(window, 8).length());
                // Winograd's and the FFT's convolutions round more than a sum does.
                agrees(shape + " " + window, 5e-5, out, () -> Dnn.conv2d(shape, window, 8, x, weights, out));
            }
        }
    }

    @Test
    @NeedsGpu
    void aConvolutionLargeEnoughForItsAlgorithmToBeChosenByTrial() {
        Images shape = new Images(8, 64, 28, 28);
        Window window = new Window(3, 3, 1, 1);
        float[] x = floats(shape.length()), weights = floats(96 * 64 * 9);
        float[] out = poisoned(shape.after(window, 96).length());
        agrees("large", 1e-4, out, () -> Dnn.conv2d(shape, window, 96, x, weights, out));
    }

    @Test
    void pooling() {
        Images shape = new Images(2, 3, 11, 13);
        for (Window window : WINDOWS) {
            float[] x = floats(shape.length()), out = poisoned(shape.after(window, 3).length());
            agrees("max " + window, 0, out, () -> Dnn.maxPool2d(shape, window, x, out));
            agrees("average " + window, SINGLE, out, () -> Dnn.averagePool2d(shape, window, x, out));
        }
    }

    @Test
    void activationsAndSoftmax() {
        float[] x = floats(7 * N), out = poisoned(x.length);
        x[5] = 200;
        agrees("relu", 0, out, () -> Dnn.relu(x.length, x, out));
        agrees("sigmoid", SINGLE, out, () -> Dnn.sigmoid(x.length, x, out));
        agrees("tanh in place", SINGLE, out, () -> Dnn.tanh(N, out, out));
        agrees("softmax", SINGLE, out, () -> Dnn.softmax(7, N, x, out));
        agrees("log softmax", SINGLE, out, () -> Dnn.logSoftmax(N, 7, x, out));
    }

    @Test
    void aNetworkWithShapesMadeInsideTheWork() {
        float[] x = floats(2 * 3 * 8 * 8), weights = floats(4 * 3 * 3 * 3), scores = poisoned(2 * 64);
        int side = x.length / 48;
        agrees("network", 5e-5, scores, () -> {
            Images shape = new Images(2, 3, side, side), hidden = shape.after(new Window(3, 3, 1, 1), 4);
            float[] features = new float[hidden.length()], pooled = new float[scores.length];
            Dnn.conv2d(shape, new Window(3, 3, 1, 1), 4, x, weights, features);
            Dnn.relu(features.length, features, features);
            Dnn.maxPool2d(hidden, new Window(2, 2, 2, 0), features, pooled);
            Dnn.softmax(2, 64, pooled, scores);
        });
    }

    @Test
    void badShapesAreRejectedBeforeAnyCall() {
        Images shape = new Images(1, 1, 4, 4);
        float[] x = floats(16), out = floats(16);
        rejects("weights has 16 elements, and its shape needs 18",
                () -> Dnn.conv2d(shape, new Window(3, 3, 1, 0), 2, x, x, out));
        rejects("out has 16 elements, and its shape needs 25",
                () -> Dnn.maxPool2d(shape, new Window(2, 2, 1, 1), x, out));
        rejects("a window of 5 exceeds a padded side of 4", () -> Dnn.maxPool2d(shape, new Window(5, 1, 1, 0), x, out));
        rejects("a padding of 2 leaves a window empty", () -> Dnn.maxPool2d(shape, new Window(2, 3, 4, 2), x, out));
        rejects("stride is not positive: 0", () -> Dnn.averagePool2d(shape, new Window(1, 1, 0, 0), x, out));
    }
}
