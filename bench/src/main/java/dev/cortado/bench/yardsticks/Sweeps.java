package dev.cortado.bench.yardsticks;

/** PolyBench's medley and stencil groups, in the textbook loop order. */
final class Sweeps {
    private Sweeps() {}

    static void deriche(int w, int h, float alpha, float[] in, float[] out, float[] y1, float[] y2) {
        float e = (float) Math.exp(-alpha), e2 = (float) Math.exp(-2 * alpha);
        float k = (1 - e) * (1 - e) / (1 + 2 * alpha * e - e2);
        float a1 = k, a2 = k * e * (alpha - 1), a3 = k * e * (alpha + 1), a4 = -k * e2;
        float b1 = (float) Math.pow(2, -alpha), b2 = -e2;
        for (int i = 0; i < w; i++) {
            float p1 = 0, p2 = 0, x1 = 0;
            for (int j = 0; j < h; j++) {
                y1[i * h + j] = a1 * in[i * h + j] + a2 * x1 + b1 * p1 + b2 * p2;
                x1 = in[i * h + j];
                p2 = p1;
                p1 = y1[i * h + j];
            }
        }
        for (int i = 0; i < w; i++) {
            float p1 = 0, p2 = 0, x1 = 0, x2 = 0;
            for (int j = h - 1; j >= 0; j--) {
                y2[i * h + j] = a3 * x1 + a4 * x2 + b1 * p1 + b2 * p2;
                x2 = x1;
                x1 = in[i * h + j];
                p2 = p1;
                p1 = y2[i * h + j];
            }
        }
        for (int i = 0; i < w; i++)
            for (int j = 0; j < h; j++) out[i * h + j] = y1[i * h + j] + y2[i * h + j];
        for (int j = 0; j < h; j++) {
            float p1 = 0, p2 = 0, x1 = 0;
            for (int i = 0; i < w; i++) {
                y1[i * h + j] = a1 * out[i * h + j] + a2 * x1 + b1 * p1 + b2 * p2;
                x1 = out[i * h + j];
                p2 = p1;
                p1 = y1[i * h + j];
            }
        }
        for (int j = 0; j < h; j++) {
            float p1 = 0, p2 = 0, x1 = 0, x2 = 0;
            for (int i = w - 1; i >= 0; i--) {
                y2[i * h + j] = a3 * x1 + a4 * x2 + b1 * p1 + b2 * p2;
                x2 = x1;
                x1 = out[i * h + j];
                p2 = p1;
                p1 = y2[i * h + j];
            }
        }
        for (int i = 0; i < w; i++)
            for (int j = 0; j < h; j++) out[i * h + j] = y1[i * h + j] + y2[i * h + j];
    }

    static void floyd(int n, int[] d) {
        for (int k = 0; k < n; k++)
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++)
                    d[i * n + j] = d[i * n + j] < d[i * n + k] + d[k * n + j]
                            ? d[i * n + j] : d[i * n + k] + d[k * n + j];
    }

    static void nussinov(int n, int[] seq, int[] t) {
        for (int i = n - 1; i >= 0; i--)
            for (int j = i + 1; j < n; j++) {
                if (j - 1 >= 0) t[i * n + j] = Math.max(t[i * n + j], t[i * n + j - 1]);
                if (i + 1 < n) t[i * n + j] = Math.max(t[i * n + j], t[(i + 1) * n + j]);
                if (j - 1 >= 0 && i + 1 < n) {
                    int pair = i < j - 1 && seq[i] + seq[j] == 3 ? 1 : 0;
                    t[i * n + j] = Math.max(t[i * n + j], t[(i + 1) * n + j - 1] + pair);
                }
                for (int k = i + 1; k < j; k++)
                    t[i * n + j] = Math.max(t[i * n + j], t[i * n + k] + t[(k + 1) * n + j]);
            }
    }

    static void adi(int steps, int n, double[] u, double[] v, double[] p, double[] q) {
        double dx = 1.0 / n, dt = 1.0 / steps, m1 = 2 * dt / (dx * dx), m2 = dt / (dx * dx);
        double a = -m1 / 2, b = 1 + m1, c = a, d = -m2 / 2, e = 1 + m2, f = d;
        for (int t = 1; t <= steps; t++) {
            for (int i = 1; i < n - 1; i++) {
                v[i] = 1;
                p[i * n] = 0;
                q[i * n] = v[i];
                for (int j = 1; j < n - 1; j++) {
                    p[i * n + j] = -c / (a * p[i * n + j - 1] + b);
                    q[i * n + j] = (-d * u[j * n + i - 1] + (1 + 2 * d) * u[j * n + i] - f * u[j * n + i + 1]
                            - a * q[i * n + j - 1]) / (a * p[i * n + j - 1] + b);
                }
                v[(n - 1) * n + i] = 1;
                for (int j = n - 2; j >= 1; j--) v[j * n + i] = p[i * n + j] * v[(j + 1) * n + i] + q[i * n + j];
            }
            for (int i = 1; i < n - 1; i++) {
                u[i * n] = 1;
                p[i * n] = 0;
                q[i * n] = u[i * n];
                for (int j = 1; j < n - 1; j++) {
                    p[i * n + j] = -f / (d * p[i * n + j - 1] + e);
                    q[i * n + j] = (-a * v[(i - 1) * n + j] + (1 + 2 * a) * v[i * n + j] - c * v[(i + 1) * n + j]
                            - d * q[i * n + j - 1]) / (d * p[i * n + j - 1] + e);
                }
                u[i * n + n - 1] = 1;
                for (int j = n - 2; j >= 1; j--) u[i * n + j] = p[i * n + j] * u[i * n + j + 1] + q[i * n + j];
            }
        }
    }

    static void fdtd(int steps, int nx, int ny, double[] ex, double[] ey, double[] hz, double[] source) {
        for (int t = 0; t < steps; t++) {
            for (int j = 0; j < ny; j++) ey[j] = source[t];
            for (int i = 1; i < nx; i++)
                for (int j = 0; j < ny; j++)
                    ey[i * ny + j] = ey[i * ny + j] - 0.5 * (hz[i * ny + j] - hz[(i - 1) * ny + j]);
            for (int i = 0; i < nx; i++)
                for (int j = 1; j < ny; j++)
                    ex[i * ny + j] = ex[i * ny + j] - 0.5 * (hz[i * ny + j] - hz[i * ny + j - 1]);
            for (int i = 0; i < nx - 1; i++)
                for (int j = 0; j < ny - 1; j++)
                    hz[i * ny + j] = hz[i * ny + j]
                            - 0.7 * (ex[i * ny + j + 1] - ex[i * ny + j] + ey[(i + 1) * ny + j] - ey[i * ny + j]);
        }
    }

    static void heat(int steps, int n, double[] a, double[] b) {
        for (int t = 1; t <= steps; t++) {
            heatStep(n, a, b);
            heatStep(n, b, a);
        }
    }

    private static void heatStep(int n, double[] a, double[] b) {
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                for (int k = 1; k < n - 1; k++) {
                    int at = (i * n + j) * n + k;
                    b[at] = 0.125 * (a[at + n * n] - 2 * a[at] + a[at - n * n])
                            + 0.125 * (a[at + n] - 2 * a[at] + a[at - n])
                            + 0.125 * (a[at + 1] - 2 * a[at] + a[at - 1]) + a[at];
                }
    }

    static void jacobi1(int steps, int n, double[] a, double[] b) {
        for (int t = 0; t < steps; t++) {
            for (int i = 1; i < n - 1; i++) b[i] = 0.33333 * (a[i - 1] + a[i] + a[i + 1]);
            for (int i = 1; i < n - 1; i++) a[i] = 0.33333 * (b[i - 1] + b[i] + b[i + 1]);
        }
    }

    static void jacobi2(int steps, int n, double[] a, double[] b) {
        for (int t = 0; t < steps; t++) {
            for (int i = 1; i < n - 1; i++)
                for (int j = 1; j < n - 1; j++)
                    b[i * n + j] = 0.2 * (a[i * n + j] + a[i * n + j - 1] + a[i * n + j + 1]
                            + a[(i + 1) * n + j] + a[(i - 1) * n + j]);
            for (int i = 1; i < n - 1; i++)
                for (int j = 1; j < n - 1; j++)
                    a[i * n + j] = 0.2 * (b[i * n + j] + b[i * n + j - 1] + b[i * n + j + 1]
                            + b[(i + 1) * n + j] + b[(i - 1) * n + j]);
        }
    }

    static void seidel(int steps, int n, double[] a) {
        for (int t = 0; t < steps; t++)
            for (int i = 1; i <= n - 2; i++)
                for (int j = 1; j <= n - 2; j++)
                    a[i * n + j] = (a[(i - 1) * n + j - 1] + a[(i - 1) * n + j] + a[(i - 1) * n + j + 1]
                            + a[i * n + j - 1] + a[i * n + j] + a[i * n + j + 1]
                            + a[(i + 1) * n + j - 1] + a[(i + 1) * n + j] + a[(i + 1) * n + j + 1]) / 9.0;
    }
}
