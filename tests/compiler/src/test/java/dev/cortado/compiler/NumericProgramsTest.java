package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Textbook numerical methods, written as they would be for the JVM. */
class NumericProgramsTest extends DeviceTest {
    static void nBodyStep(float[] position, float[] velocity, float dt) {
        int n = position.length / 4;
        for (int i = 0; i < n; i++) {
            float[] pull = new float[3];
            for (int j = 0; j < n; j++) {
                if (i == j) continue;
                float[] r = new float[3];
                float squared = 0.01f;
                for (int k = 0; k < 3; k++) {
                    r[k] = position[4 * j + k] - position[4 * i + k];
                    squared += r[k] * r[k];
                }
                float inverse = (float) (1 / Math.sqrt(squared));
                for (int k = 0; k < 3; k++) pull[k] += position[4 * j + 3] * inverse * inverse * inverse * r[k];
            }
            for (int k = 0; k < 3; k++) velocity[4 * i + k] += pull[k] * dt;
        }
        for (int i = 0; i < n; i++) {
            for (int k = 0; k < 3; k++) position[4 * i + k] += velocity[4 * i + k] * dt;
        }
    }

    @Test
    void nBody() {
        float[] position = in.floats(4 * 37), velocity = in.floats(4 * 37);
        sameEffect(() -> {
            for (int step = 0; step < 3; step++) nBodyStep(position, velocity, 0.01f);
        });
    }

    static double dot(double[] x, double[] y) {
        double sum = 0;
        for (int i = 0; i < x.length; i++) sum += x[i] * y[i];
        return sum;
    }

    static double[] times(double[][] matrix, double[] x) {
        double[] y = new double[matrix.length];
        for (int i = 0; i < y.length; i++) y[i] = dot(matrix[i], x);
        return y;
    }

    static double[] conjugateGradient(double[][] matrix, double[] b) {
        double[] x = new double[b.length], r = b.clone(), p = b.clone();
        double old = dot(r, r);
        for (int iteration = 0; iteration < 50; iteration++) {
            double[] ap = times(matrix, p);
            double alpha = old / dot(p, ap);
            for (int i = 0; i < x.length; i++) {
                x[i] += alpha * p[i];
                r[i] -= alpha * ap[i];
            }
            double now = dot(r, r);
            if (Math.sqrt(now) < 1e-13) break;
            for (int i = 0; i < p.length; i++) p[i] = r[i] + now / old * p[i];
            old = now;
        }
        return x;
    }

    private static double[][] diagonallyDominant(int n) {
        double[][] matrix = new double[n][];
        Arrays.setAll(matrix, i -> doubles(n, j -> i == j ? 2 * n : 1.0 / (1 + i + j)));
        return matrix;
    }

    @Test
    void conjugateGradientSolvesASystem() {
        double[][] matrix = diagonallyDominant(24);
        double[] b = doubles(24, i -> 1 + i % 3);
        close(1e-9, () -> conjugateGradient(matrix, b));
    }

    @Test
    void luDecompositionInPlace() {
        double[][] a = diagonallyDominant(14);
        sameEffect(() -> {
            for (int k = 0; k < a.length; k++) {
                for (int i = k + 1; i < a.length; i++) {
                    a[i][k] /= a[k][k];
                    for (int j = k + 1; j < a.length; j++) a[i][j] -= a[i][k] * a[k][j];
                }
            }
        });
    }

    @Test
    void redBlackRelaxation() {
        int n = in.opaque(21);
        double[] u = in.doubles(n * n);
        sameEffect(() -> {
            for (int sweep = 0; sweep < 4; sweep++) {
                for (int i = 1; i < n - 1; i++) {
                    for (int j = 1 + (i + sweep) % 2; j < n - 1; j += 2) {
                        int at = i * n + j;
                        u[at] = (u[at - 1] + u[at + 1] + u[at - n] + u[at + n]) / 4;
                    }
                }
            }
        });
    }

    static void butterflies(double[] re, double[] im, double[] cos, double[] sin) {
        int n = re.length;
        for (int size = 2; size <= n; size *= 2) {
            int half = size / 2, step = n / size;
            for (int start = 0; start < n; start += size) {
                for (int j = start, k = 0; j < start + half; j++, k += step) {
                    double real = re[j + half] * cos[k] + im[j + half] * sin[k];
                    double imaginary = im[j + half] * cos[k] - re[j + half] * sin[k];
                    re[j + half] = re[j] - real;
                    im[j + half] = im[j] - imaginary;
                    re[j] += real;
                    im[j] += imaginary;
                }
            }
        }
    }

    @Test
    void radixTwoFourierStages() {
        double[] re = in.doubles(128), im = in.doubles(128);
        double[] cos = doubles(64, k -> Math.cos(Math.PI * k / 64)), sin = doubles(64, k -> Math.sin(Math.PI * k / 64));
        sameEffect(() -> butterflies(re, im, cos, sin));
    }

    @Test
    void simpsonsRule() {
        int n = in.opaque(1000);
        close(1e-13, () -> {
            double h = Math.PI / n, sum = 0;
            for (int i = 0; i <= n; i++) sum += (i == 0 || i == n ? 1 : i % 2 == 1 ? 4 : 2) * Math.sin(i * h);
            return sum * h / 3;
        });
    }

    @Test
    void monteCarloPi() {
        long seed = in.longs(1)[0];
        same(() -> {
            int inside = 0;
            for (int i = 0; i < 5000; i++) {
                long z = (seed + i) * 0x9e3779b97f4a7c15L;
                z = (z ^ z >>> 30) * 0xbf58476d1ce4e5b9L;
                double x = (z >>> 40) / 0x1p24, y = (z & 0xffffff) / 0x1p24;
                if (x * x + y * y <= 1) inside++;
            }
            return 4.0 * inside / 5000;
        });
    }

    @Test
    void meanAndStandardDeviation() {
        double[] x = in.doubles(N);
        close(1e-12, () -> {
            double mean = 0, variance = 0;
            for (double v : x) mean += v / x.length;
            for (double v : x) variance += Math.pow(v - mean, 2);
            return new double[] {mean, Math.sqrt(variance / (x.length - 1))};
        });
    }

    @Test
    void polynomialProduct() {
        long[] p = in.longs(40), q = in.longs(33);
        same(() -> {
            long[] product = new long[p.length + q.length - 1];
            for (int i = 0; i < p.length; i++) {
                for (int j = 0; j < q.length; j++) product[i + j] += p[i] * q[j];
            }
            return product;
        });
    }

    @Test
    void symmetricDistanceMatrix() {
        float[] x = in.floats(31);
        same(() -> {
            float[][] distance = new float[x.length][x.length];
            for (int i = 0; i < x.length; i++) {
                for (int j = i + 1; j < x.length; j++) distance[i][j] = distance[j][i] = Math.abs(x[i] - x[j]);
            }
            return distance;
        });
    }

    @Test
    void binomialOptionPrices() {
        double[] spot = in.doubles(70);
        int steps = spot.length / 5;
        same(() -> doubles(spot.length, option -> {
            double[] value = new double[steps + 1];
            for (int j = 0; j <= steps; j++) value[j] = Math.max(0, spot[option] * (1 + 0.05 * j) - 0.5);
            for (int t = steps - 1; t >= 0; t--) {
                for (int j = 0; j <= t; j++) value[j] = 0.49 * value[j] + 0.5 * value[j + 1];
            }
            return value[0];
        }));
    }
}
