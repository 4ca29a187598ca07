package dev.cortado.ops;

/** Complex numbers, and their Fourier transform at any length in O(n log n). */
final class Signal {
    final double[] re;
    final double[] im;

    Signal(int length) {
        re = new double[length];
        im = new double[length];
    }

    void set(int index, double real, double imaginary) {
        re[index] = real;
        im[index] = imaginary;
    }

    /** Transforms a matrix with this many rows, in place. */
    void transform(int rows, boolean inverse) {
        int columns = re.length / rows;
        transformLines(rows, columns, columns, 1, inverse ? -1 : 1);
        transformLines(columns, 1, rows, columns, inverse ? -1 : 1);
    }

    /** The inverse is the conjugate of the forward transform of the conjugate. */
    private void transformLines(int lines, int spacing, int length, int step, int sign) {
        if (length == 1) {
            return;
        }
        Signal line = new Signal(length);
        for (int start = 0; start < lines * spacing; start += spacing) {
            for (int i = 0; i < length; i++) {
                line.set(i, re[start + i * step], sign * im[start + i * step]);
            }
            if (Integer.bitCount(length) == 1) {
                line.radix2();
            } else {
                line.bluestein();
            }
            for (int i = 0; i < length; i++) {
                set(start + i * step, line.re[i], sign * line.im[i]);
            }
        }
    }

    private void radix2() {
        int n = re.length;
        for (int i = 1; i < n; i++) {
            int j = Integer.reverse(i) >>> Integer.numberOfLeadingZeros(n - 1);
            if (i < j) {
                double real = re[i];
                double imaginary = im[i];
                set(i, re[j], im[j]);
                set(j, real, imaginary);
            }
        }
        for (int half = 1; half < n; half *= 2) {
            for (int k = 0; k < half; k++) {
                double cos = Math.cos(Math.PI * k / half);
                double sin = -Math.sin(Math.PI * k / half);
                for (int even = k; even < n; even += 2 * half) {
                    multiply(even + half, cos, sin);
                    double real = re[even + half];
                    double imaginary = im[even + half];
                    set(even + half, re[even] - real, im[even] - imaginary);
                    set(even, re[even] + real, im[even] + imaginary);
                }
            }
        }
    }

    /** The transform as a convolution with a chirp, which can be padded to a power of two. */
    private void bluestein() {
        int n = re.length;
        int padded = Math.multiplyExact(Integer.highestOneBit(n), 4);
        Signal weighted = new Signal(padded);
        Signal chirp = new Signal(padded);
        for (int i = 0; i < n; i++) {
            double angle = Math.PI * (double) ((long) i * i % (2L * n)) / n;
            chirp.set(i, Math.cos(angle), Math.sin(angle));
            chirp.set((padded - i) % padded, chirp.re[i], chirp.im[i]);
            weighted.set(i, re[i], im[i]);
            weighted.multiply(i, chirp.re[i], -chirp.im[i]);
            set(i, chirp.re[i] / padded, -chirp.im[i] / padded);
        }
        weighted.radix2();
        chirp.radix2();
        for (int i = 0; i < padded; i++) {
            weighted.multiply(i, chirp.re[i], chirp.im[i]);
        }
        weighted.transform(1, true);
        for (int i = 0; i < n; i++) {
            multiply(i, weighted.re[i], weighted.im[i]);
        }
    }

    private void multiply(int index, double real, double imaginary) {
        set(index, re[index] * real - im[index] * imaginary, re[index] * imaginary + im[index] * real);
    }
}
