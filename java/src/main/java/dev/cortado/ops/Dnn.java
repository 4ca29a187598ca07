package dev.cortado.ops;

import static dev.cortado.ops.Shapes.apart;
import static dev.cortado.ops.Shapes.fits;
import static dev.cortado.ops.Shapes.isReady;
import static dev.cortado.ops.Shapes.positive;
import static dev.cortado.ops.Shapes.product;
import static dev.cortado.ops.Shapes.size;

/** The forward pass of neural-network layers, by cuDNN on a GPU. Tensor cores never round an input. */
public final class Dnn {
    private Dnn() {}

    /**
     * The shape of a batch of images, stored image by image, then channel by channel, then row by row (NCHW).
     *
     * @param batch may be zero; the other sizes are positive
     */
    public record Images(int batch, int channels, int height, int width) {
        /** Checks the sizes. */
        public Images {
            int plane = product(positive("height", height), positive("width", width));
            product(size("batch", batch), product(positive("channels", channels), plane));
        }

        /** Returns the number of elements. */
        public int length() {
            return batch * channels * height * width;
        }

        /** Returns the shape that sliding {@code window} over these images gives, with this many channels. */
        public Images after(Window window, int outputChannels) {
            return new Images(
                    batch, outputChannels, window.steps(height, window.height), window.steps(width, window.width));
        }
    }

    /**
     * A rectangle that slides over an image.
     *
     * @param stride how far it moves, along either axis
     * @param padding how far it reaches past each edge
     */
    public record Window(int height, int width, int stride, int padding) {
        /** Checks the sizes. */
        public Window {
            product(positive("height", height), positive("width", width));
            positive("stride", stride);
            size("padding", padding);
        }

        private int steps(int side, int extent) {
            int padded = Shapes.count(side + 2L * padding);
            if (padded < extent) {
                throw new IllegalArgumentException("a window of " + extent + " exceeds a padded side of " + padded);
            }
            return (padded - extent) / stride + 1;
        }
    }

    /**
     * Correlates each image, padded with zeros, with each filter. {@code weights} holds, for each filter and each
     * channel, a window's rows. {@code out} has the shape {@code shape.after(window, filters)}.
     */
    public static void conv2d(Images shape, Window window, int filters, float[] in, float[] weights, float[] out) {
        apart("out", out == in || out == weights);
        int weightsPerFilter = product(shape.channels, window.height * window.width);
        fits("weights", weights.length, product(positive("filters", filters), weightsPerFilter));
        if (isReady(in, shape.length(), out, shape.after(window, filters).length())) {
            DnnRoutines.conv2d(shape.batch, shape.channels, shape.height, shape.width, window.height, window.width,
                    window.stride, window.padding, filters, in, weights, out);
        }
    }

    /** Takes the greatest element under each window. The padding must be less than the window's sides. */
    public static void maxPool2d(Images shape, Window window, float[] in, float[] out) {
        if (isReadyToPool(shape, window, in, out)) {
            DnnRoutines.maxPool2d(shape.batch, shape.channels, shape.height, shape.width, window.height, window.width,
                    window.stride, window.padding, in, out);
        }
    }

    /** As {@link #maxPool2d}, taking the mean, in which the padding counts as zeros. */
    public static void averagePool2d(Images shape, Window window, float[] in, float[] out) {
        if (isReadyToPool(shape, window, in, out)) {
            DnnRoutines.averagePool2d(shape.batch, shape.channels, shape.height, shape.width, window.height,
                    window.width, window.stride, window.padding, in, out);
        }
    }

    /** {@code max(x, 0)} of {@code n} elements. {@code out} may be {@code in}. */
    public static void relu(int n, float[] in, float[] out) {
        if (isReady(in, size("n", n), out, n)) {
            DnnRoutines.relu(n, in, out);
        }
    }

    /** {@code 1 / (1 + exp(-x))} of {@code n} elements. {@code out} may be {@code in}. */
    public static void sigmoid(int n, float[] in, float[] out) {
        if (isReady(in, size("n", n), out, n)) {
            DnnRoutines.sigmoid(n, in, out);
        }
    }

    /** {@code tanh(x)} of {@code n} elements. {@code out} may be {@code in}. */
    public static void tanh(int n, float[] in, float[] out) {
        if (isReady(in, size("n", n), out, n)) {
            DnnRoutines.tanh(n, in, out);
        }
    }

    /** Turns each row of a matrix into probabilities in proportion to {@code exp(x)}, without overflow. */
    public static void softmax(int rows, int columns, float[] in, float[] out) {
        if (isReadyForRows(rows, columns, in, out)) {
            DnnRoutines.softmax(rows, columns, in, out);
        }
    }

    /** The logarithm of {@link #softmax}. */
    public static void logSoftmax(int rows, int columns, float[] in, float[] out) {
        if (isReadyForRows(rows, columns, in, out)) {
            DnnRoutines.logSoftmax(rows, columns, in, out);
        }
    }

    private static boolean isReadyToPool(Images shape, Window window, float[] in, float[] out) {
        apart("out", out == in);
        if (window.padding >= Math.min(window.height, window.width)) {
            throw new IllegalArgumentException("a padding of " + window.padding + " leaves a window empty");
        }
        return isReady(in, shape.length(), out, shape.after(window, shape.channels).length());
    }

    private static boolean isReadyForRows(int rows, int columns, float[] in, float[] out) {
        apart("out", out == in);
        int count = product(size("rows", rows), size("columns", columns));
        return isReady(in, count, out, count);
    }
}
