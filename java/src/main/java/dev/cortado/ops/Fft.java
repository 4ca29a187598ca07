package dev.cortado.ops;

import static dev.cortado.ops.Shapes.apart;
import static dev.cortado.ops.Shapes.isReady;
import static dev.cortado.ops.Shapes.positive;
import static dev.cortado.ops.Shapes.product;
import static dev.cortado.ops.Shapes.size;

/**
 * Discrete Fourier transforms of any positive length, by cuFFT on a GPU.
 *
 * <p>A complex number is two adjacent elements, the real part first. Nothing is normalised: a forward transform and
 * then an inverse multiplies by the number of points. The input is left as it was, unless a complex transform is given
 * the same array for both.
 *
 * <p>The spectrum of {@code n} real numbers is the first {@code n / 2 + 1} complex ones, since the rest mirror them.
 * The inverse of something that is not the spectrum of real numbers is unspecified.
 */
public final class Fft {
    private Fft() {}

    /** Transforms {@code batch} consecutive signals of {@code n} complex numbers. */
    public static void forward(float[] in, float[] out, int n, int batch) {
        complex(false, in, out, 1, positive("n", n), size("batch", batch));
    }

    /** Transforms {@code batch} consecutive signals of {@code n} complex numbers. */
    public static void forward(double[] in, double[] out, int n, int batch) {
        complex(false, in, out, 1, positive("n", n), size("batch", batch));
    }

    /** Transforms a matrix of complex numbers. */
    public static void forward2d(float[] in, float[] out, int rows, int columns) {
        complex(false, in, out, positive("rows", rows), positive("columns", columns), 1);
    }

    /** Transforms a matrix of complex numbers. */
    public static void forward2d(double[] in, double[] out, int rows, int columns) {
        complex(false, in, out, positive("rows", rows), positive("columns", columns), 1);
    }

    /** The inverse of {@code forward}, times {@code n}. */
    public static void inverse(float[] in, float[] out, int n, int batch) {
        complex(true, in, out, 1, positive("n", n), size("batch", batch));
    }

    /** The inverse of {@code forward}, times {@code n}. */
    public static void inverse(double[] in, double[] out, int n, int batch) {
        complex(true, in, out, 1, positive("n", n), size("batch", batch));
    }

    /** The inverse of {@code forward2d}, times {@code rows * columns}. */
    public static void inverse2d(float[] in, float[] out, int rows, int columns) {
        complex(true, in, out, positive("rows", rows), positive("columns", columns), 1);
    }

    /** The inverse of {@code forward2d}, times {@code rows * columns}. */
    public static void inverse2d(double[] in, double[] out, int rows, int columns) {
        complex(true, in, out, positive("rows", rows), positive("columns", columns), 1);
    }

    /** Transforms {@code batch} consecutive signals of {@code n} real numbers. */
    public static void forwardReal(float[] in, float[] out, int n, int batch) {
        fromReal(in, out, 1, positive("n", n), size("batch", batch));
    }

    /** Transforms {@code batch} consecutive signals of {@code n} real numbers. */
    public static void forwardReal(double[] in, double[] out, int n, int batch) {
        fromReal(in, out, 1, positive("n", n), size("batch", batch));
    }

    /** Transforms a real matrix, into {@code rows} rows of {@code columns / 2 + 1} complex numbers. */
    public static void forwardReal2d(float[] in, float[] out, int rows, int columns) {
        fromReal(in, out, positive("rows", rows), positive("columns", columns), 1);
    }

    /** Transforms a real matrix, into {@code rows} rows of {@code columns / 2 + 1} complex numbers. */
    public static void forwardReal2d(double[] in, double[] out, int rows, int columns) {
        fromReal(in, out, positive("rows", rows), positive("columns", columns), 1);
    }

    /** The inverse of {@code forwardReal}, times {@code n}. */
    public static void inverseReal(float[] in, float[] out, int n, int batch) {
        toReal(in, out, 1, positive("n", n), size("batch", batch));
    }

    /** The inverse of {@code forwardReal}, times {@code n}. */
    public static void inverseReal(double[] in, double[] out, int n, int batch) {
        toReal(in, out, 1, positive("n", n), size("batch", batch));
    }

    /** The inverse of {@code forwardReal2d}, times {@code rows * columns}. */
    public static void inverseReal2d(float[] in, float[] out, int rows, int columns) {
        toReal(in, out, positive("rows", rows), positive("columns", columns), 1);
    }

    /** The inverse of {@code forwardReal2d}, times {@code rows * columns}. */
    public static void inverseReal2d(double[] in, double[] out, int rows, int columns) {
        toReal(in, out, positive("rows", rows), positive("columns", columns), 1);
    }

    private static void complex(boolean inverse, float[] in, float[] out, int rows, int n, int batch) {
        int count = product(2, points(rows, n, batch));
        if (isReady(in, count, out, count)) {
            FftRoutines.fft(rows, n, batch, inverse, in, out);
        }
    }

    private static void complex(boolean inverse, double[] in, double[] out, int rows, int n, int batch) {
        int count = product(2, points(rows, n, batch));
        if (isReady(in, count, out, count)) {
            FftRoutines.fft(rows, n, batch, inverse, in, out);
        }
    }

    private static void fromReal(float[] in, float[] out, int rows, int n, int batch) {
        apart("out", out == in);
        if (isReady(in, points(rows, n, batch), out, spectrum(rows, n, batch))) {
            FftRoutines.fftFromReal(rows, n, batch, in, out);
        }
    }

    private static void fromReal(double[] in, double[] out, int rows, int n, int batch) {
        apart("out", out == in);
        if (isReady(in, points(rows, n, batch), out, spectrum(rows, n, batch))) {
            FftRoutines.fftFromReal(rows, n, batch, in, out);
        }
    }

    private static void toReal(float[] in, float[] out, int rows, int n, int batch) {
        apart("out", out == in);
        if (isReady(in, spectrum(rows, n, batch), out, points(rows, n, batch))) {
            FftRoutines.fftToReal(rows, n, batch, in, out);
        }
    }

    private static void toReal(double[] in, double[] out, int rows, int n, int batch) {
        apart("out", out == in);
        if (isReady(in, spectrum(rows, n, batch), out, points(rows, n, batch))) {
            FftRoutines.fftToReal(rows, n, batch, in, out);
        }
    }

    private static int points(int rows, int n, int batch) {
        return product(product(rows, n), batch);
    }

    private static int spectrum(int rows, int n, int batch) {
        return product(2, points(rows, n / 2 + 1, batch));
    }
}
