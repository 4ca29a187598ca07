package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.GpuArray;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class FftTest extends OperationTest {
    private static final int[][] MATRICES = {{8, 16}, {7, 10}, {6, 9}, {1, 5}, {5, 1}};

    @Test
    void theDefinitionIsTheDiscreteFourierTransform() {
        for (int[] shape : MATRICES) {
            int rows = shape[0], columns = shape[1];
            double[] x = doubles(2 * rows * columns), spectrum = new double[x.length];
            Fft.forward2d(x, spectrum, rows, columns);
            assertNear(sums(x, rows, columns, -1), spectrum, DOUBLE);
            Fft.inverse2d(x, spectrum, rows, columns);
            assertNear(sums(x, rows, columns, 1), spectrum, DOUBLE);
        }
    }

    @Test
    void realTransformsAreHalfOfTheComplexOneAndInvert() {
        for (int[] shape : MATRICES) {
            int rows = shape[0], columns = shape[1], kept = 2 * (columns / 2 + 1);
            double[] x = doubles(rows * columns), complex = new double[2 * x.length], half = new double[rows * kept];
            Arrays.setAll(complex, i -> i % 2 == 0 ? x[i / 2] : 0);
            double[] whole = sums(complex, rows, columns, -1), expected = new double[half.length];
            Arrays.setAll(expected, i -> whole[i / kept * 2 * columns + i % kept]);
            Fft.forwardReal2d(x, half, rows, columns);
            assertNear(expected, half, DOUBLE);
            double[] back = new double[x.length];
            Fft.inverseReal2d(half, back, rows, columns);
            assertNear(Arrays.stream(x).map(v -> v * x.length).toArray(), back, DOUBLE);
        }
    }

    @Test
    void batchesOfAnyLength() {
        for (int n : new int[] {1, 64, 90, N}) {
            float[] x = floats(2 * n * 3), y = poisoned(x.length), half = poisoned(6 * (n / 2 + 1));
            agrees("forward " + n, SINGLE, y, () -> Fft.forward(x, y, n, 3));
            agrees("inverse in place " + n, SINGLE, y, () -> Fft.inverse(y, y, n, 3));
            agrees("from real " + n, SINGLE, half, () -> Fft.forwardReal(x, half, n, 3));
            agrees("to real " + n, SINGLE, x, () -> Fft.inverseReal(half, x, n, 3));
            double[] dx = doubles(x.length), dy = doubles(x.length), dhalf = doubles(half.length);
            agrees("double forward " + n, DOUBLE, dy, () -> Fft.forward(dx, dy, n, 3));
            agrees("double inverse " + n, DOUBLE, dy, () -> Fft.inverse(dx, dy, n, 3));
            agrees("double from real " + n, DOUBLE, dhalf, () -> Fft.forwardReal(dx, dhalf, n, 3));
            agrees("double to real " + n, DOUBLE, dx, () -> Fft.inverseReal(dhalf, dx, n, 3));
        }
    }

    @Test
    void matrices() {
        for (int[] shape : MATRICES) {
            int r = shape[0], c = shape[1];
            String what = " " + r + " by " + c;
            float[] x = floats(2 * r * c), y = poisoned(x.length), half = poisoned(2 * r * (c / 2 + 1));
            agrees("forward" + what, SINGLE, y, () -> Fft.forward2d(x, y, r, c));
            agrees("inverse" + what, SINGLE, y, () -> Fft.inverse2d(x, y, r, c));
            agrees("from real" + what, SINGLE, half, () -> Fft.forwardReal2d(x, half, r, c));
            agrees("to real" + what, SINGLE, x, () -> Fft.inverseReal2d(half, x, r, c));
            double[] dx = doubles(x.length), dy = doubles(x.length), dhalf = doubles(half.length);
            agrees("double forward" + what, DOUBLE, dy, () -> Fft.forward2d(dx, dy, r, c));
            agrees("double inverse" + what, DOUBLE, dy, () -> Fft.inverse2d(dy, dy, r, c));
            agrees("double from real" + what, DOUBLE, dhalf, () -> Fft.forwardReal2d(dx, dhalf, r, c));
            agrees("double to real" + what, DOUBLE, dx, () -> Fft.inverseReal2d(dhalf, dx, r, c));
        }
    }

    @Test
    void aRealInverseLeavesItsInputAloneAndItsWorkspaceIsFreed() {
        float[] half = new float[2 * 60 * 51];
        Fft.forwardReal2d(floats(60 * 100), half, 60, 100);
        try (GpuArray<float[]> spectrum = GpuArray.wrap(half)) {
            gpu.launch(() -> Fft.inverseReal2d(spectrum.array(), new float[60 * 100], 60, 100)).get();
            assertArrayEquals(half, spectrum.toHost().get());
            assertEquals(half.length * Float.BYTES, gpu.stats().deviceBytesInUse());
        }
    }

    @Test
    void moreShapesThanTheCacheHolds() {
        float[] ones = new float[2 * 160], out = new float[ones.length];
        Arrays.fill(ones, 1);
        for (int size = 0; size < 80; size++) {
            int batch = size % 70 + 1;
            gpu.launch(() -> Fft.forward(ones, out, 2, batch)).get();
            assertEquals(2, out[4 * batch - 4]);
        }
    }

    @Test
    void badShapesAreRejectedBeforeAnyCall() {
        float[] x = floats(16), y = floats(16);
        rejects("in has 16 elements, and its shape needs 18", () -> Fft.forward(x, y, 3, 3));
        rejects("out has 16 elements, and its shape needs 18", () -> Fft.forwardReal(x, y, 16, 1));
        rejects("n is not positive: 0", () -> Fft.inverse(x, y, 0, 1));
        rejects("out is written, so it must not also be an input", () -> Fft.inverseReal(x, x, 4, 1));
    }

    private static double[] sums(double[] x, int rows, int columns, int sign) {
        double[] sums = new double[x.length];
        for (int to = 0; to < rows * columns; to++) {
            for (int from = 0; from < rows * columns; from++) {
                double turns = (double) (to / columns * (from / columns) % rows) / rows
                        + (double) (to % columns * (from % columns) % columns) / columns;
                double cos = Math.cos(2 * Math.PI * turns), sin = sign * Math.sin(2 * Math.PI * turns);
                sums[2 * to] += x[2 * from] * cos - x[2 * from + 1] * sin;
                sums[2 * to + 1] += x[2 * from] * sin + x[2 * from + 1] * cos;
            }
        }
        return sums;
    }
}
