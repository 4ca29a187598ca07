package dev.cortado.ops;

/** What each call of cuFFT computes; see {@link Routines}. A signal is {@code rows} rows of {@code n} points. */
final class FftRoutines {
    private FftRoutines() {}

    static void fft(int rows, int n, int batch, boolean inverse, float[] in, float[] out) {
        complex(rows, n, batch, inverse, Vector.of(in), Vector.of(out));
    }

    static void fft(int rows, int n, int batch, boolean inverse, double[] in, double[] out) {
        complex(rows, n, batch, inverse, Vector.of(in), Vector.of(out));
    }

    static void fftFromReal(int rows, int n, int batch, float[] in, float[] out) {
        fromReal(rows, n, batch, Vector.of(in), Vector.of(out));
    }

    static void fftFromReal(int rows, int n, int batch, double[] in, double[] out) {
        fromReal(rows, n, batch, Vector.of(in), Vector.of(out));
    }

    static void fftToReal(int rows, int n, int batch, float[] in, float[] out) {
        toReal(rows, n, batch, Vector.of(in), Vector.of(out));
    }

    static void fftToReal(int rows, int n, int batch, double[] in, double[] out) {
        toReal(rows, n, batch, Vector.of(in), Vector.of(out));
    }

    private static void complex(int rows, int n, int batch, boolean inverse, Vector in, Vector out) {
        Signal signal = new Signal(rows * n);
        for (int start = 0; start < batch * rows * n; start += rows * n) {
            for (int i = 0; i < rows * n; i++) {
                signal.set(i, in.get(2 * (start + i)), in.get(2 * (start + i) + 1));
            }
            signal.transform(rows, inverse);
            for (int i = 0; i < rows * n; i++) {
                out.set(2 * (start + i), signal.re[i]);
                out.set(2 * (start + i) + 1, signal.im[i]);
            }
        }
    }

    private static void fromReal(int rows, int n, int batch, Vector in, Vector out) {
        int kept = n / 2 + 1;
        Signal signal = new Signal(rows * n);
        for (int firstRow = 0; firstRow < batch * rows; firstRow += rows) {
            for (int i = 0; i < rows * n; i++) {
                signal.set(i, in.get(firstRow * n + i), 0);
            }
            signal.transform(rows, false);
            for (int i = 0; i < rows * kept; i++) {
                int point = i / kept * n + i % kept;
                out.set(2 * (firstRow * kept + i), signal.re[point]);
                out.set(2 * (firstRow * kept + i) + 1, signal.im[point]);
            }
        }
    }

    private static void toReal(int rows, int n, int batch, Vector in, Vector out) {
        int kept = n / 2 + 1;
        Signal signal = new Signal(rows * n);
        for (int firstRow = 0; firstRow < batch * rows; firstRow += rows) {
            for (int i = 0; i < rows * n; i++) {
                boolean mirrored = i % n >= kept;
                int row = mirrored ? (rows - i / n) % rows : i / n;
                int at = 2 * ((firstRow + row) * kept + (mirrored ? n - i % n : i % n));
                signal.set(i, in.get(at), mirrored ? -in.get(at + 1) : in.get(at + 1));
            }
            signal.transform(rows, true);
            for (int i = 0; i < rows * n; i++) {
                out.set(firstRow * n + i, signal.re[i]);
            }
        }
    }
}
