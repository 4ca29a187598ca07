package dev.cortado.ops;

import dev.cortado.ops.Dnn.Images;
import dev.cortado.ops.Dnn.Window;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** What each call of cuDNN computes; see {@link Routines}. */
final class DnnRoutines {
    private DnnRoutines() {}

    /** A window over images. A plane is one channel of one image, and a position is one element of an output plane. */
    private record Sweep(Images shape, Window window, Images output) {
        static Sweep of(int outputChannels, int... sizes) {
            Images shape = new Images(sizes[0], sizes[1], sizes[2], sizes[3]);
            Window window = new Window(sizes[4], sizes[5], sizes[6], sizes[7]);
            return new Sweep(shape, window, shape.after(window, outputChannels));
        }

        int positions() {
            return output.height() * output.width();
        }

        int taps() {
            return window.height() * window.width();
        }

        /** The element under one tap of the window, or {@code outside} if that is in the padding. */
        double tap(float[] in, int plane, int position, int tap, double outside) {
            int y = position / output.width() * window.stride() - window.padding() + tap / window.width();
            int x = position % output.width() * window.stride() - window.padding() + tap % window.width();
            boolean inside = y >= 0 && y < shape.height() && x >= 0 && x < shape.width();
            return inside ? in[(plane * shape.height() + y) * shape.width() + x] : outside;
        }

        DoubleStream pool(float[] in, int at, double outside) {
            return IntStream.range(0, taps()).mapToDouble(i -> tap(in, at / positions(), at % positions(), i, outside));
        }
    }

    static void conv2d(int batch, int channels, int height, int width, int windowHeight, int windowWidth, int stride,
            int padding, int filters, float[] in, float[] weights, float[] out) {
        Sweep sweep = Sweep.of(filters, batch, channels, height, width, windowHeight, windowWidth, stride, padding);
        for (int at = 0; at < sweep.output.length(); at++) {
            int image = at / sweep.positions() / filters;
            int weight = at / sweep.positions() % filters * channels * sweep.taps();
            double sum = 0;
            for (int plane = image * channels; plane < (image + 1) * channels; plane++) {
                for (int tap = 0; tap < sweep.taps(); tap++) {
                    sum += weights[weight++] * sweep.tap(in, plane, at % sweep.positions(), tap, 0);
                }
            }
            out[at] = (float) sum;
        }
    }

    static void maxPool2d(int batch, int channels, int height, int width, int windowHeight, int windowWidth,
            int stride, int padding, float[] in, float[] out) {
        Sweep sweep = Sweep.of(channels, batch, channels, height, width, windowHeight, windowWidth, stride, padding);
        for (int at = 0; at < sweep.output.length(); at++) {
            out[at] = (float) sweep.pool(in, at, Double.NEGATIVE_INFINITY).max().orElseThrow();
        }
    }

    static void averagePool2d(int batch, int channels, int height, int width, int windowHeight, int windowWidth,
            int stride, int padding, float[] in, float[] out) {
        Sweep sweep = Sweep.of(channels, batch, channels, height, width, windowHeight, windowWidth, stride, padding);
        for (int at = 0; at < sweep.output.length(); at++) {
            out[at] = (float) sweep.pool(in, at, 0).average().orElseThrow();
        }
    }

    static void relu(int n, float[] in, float[] out) {
        map(0, n, in, out, x -> Math.max(x, 0));
    }

    static void sigmoid(int n, float[] in, float[] out) {
        map(0, n, in, out, x -> 1 / (1 + Math.exp(-x)));
    }

    static void tanh(int n, float[] in, float[] out) {
        map(0, n, in, out, Math::tanh);
    }

    static void softmax(int rows, int columns, float[] in, float[] out) {
        normalise(rows, columns, in, out, Math::exp);
    }

    static void logSoftmax(int rows, int columns, float[] in, float[] out) {
        normalise(rows, columns, in, out, x -> x);
    }

    private static void normalise(int rows, int columns, float[] in, float[] out, DoubleUnaryOperator ofLogarithm) {
        for (int start = 0; start < rows * columns; start += columns) {
            int end = start + columns;
            double largest = IntStream.range(start, end).mapToDouble(i -> in[i]).max().orElseThrow();
            double logOfSum = Math.log(IntStream.range(start, end).mapToDouble(i -> Math.exp(in[i] - largest)).sum());
            map(start, end, in, out, x -> ofLogarithm.applyAsDouble(x - largest - logOfSum));
        }
    }

    private static void map(int start, int end, float[] in, float[] out, DoubleUnaryOperator function) {
        for (int i = start; i < end; i++) {
            out[i] = (float) function.applyAsDouble(in[i]);
        }
    }
}
