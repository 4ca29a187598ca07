package dev.cortado.bench.yardsticks;

/** Loops in the shapes that data usually has. */
@SuppressWarnings("OperatorPrecedence") // The loops are a yardstick, and stay as their users write them.
final class Everyday {
    private Everyday() {}

    static void columnMeans(float[] x, float[] mean, int rows, int cols) {
        for (int c = 0; c < cols; c++) {
            float t = 0;
            for (int r = 0; r < rows; r++) t += x[r * cols + c];
            mean[c] = t / rows;
        }
    }

    static void columnMaxima(int[] x, int[] top, int rows, int cols) {
        for (int c = 0; c < cols; c++) {
            int t = Integer.MIN_VALUE;
            for (int r = 0; r < rows; r++) t = Math.max(t, x[r * cols + c]);
            top[c] = t;
        }
    }

    static void standardise(float[] x, float[] y, int rows, int cols) {
        for (int r = 0; r < rows; r++) {
            float mean = 0, spread = 0;
            for (int c = 0; c < cols; c++) mean += x[r * cols + c];
            mean /= cols;
            for (int c = 0; c < cols; c++) {
                float d = x[r * cols + c] - mean;
                spread += d * d;
            }
            float scale = 1 / (float) Math.sqrt(spread / cols + 1e-5f);
            for (int c = 0; c < cols; c++) y[r * cols + c] = (x[r * cols + c] - mean) * scale;
        }
    }

    static void manySmallProducts(float[] a, float[] b, float[] c, int count, int n) {
        for (int m = 0; m < count; m++)
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++) {
                    float t = 0;
                    for (int k = 0; k < n; k++) t += a[(m * n + i) * n + k] * b[(m * n + k) * n + j];
                    c[(m * n + i) * n + j] = t;
                }
    }

    static void gram(float[] x, float[] g, int rows, int cols) {
        for (int i = 0; i < cols; i++)
            for (int j = 0; j < cols; j++) {
                float t = 0;
                for (int r = 0; r < rows; r++) t += x[r * cols + i] * x[r * cols + j];
                g[i * cols + j] = t;
            }
    }

    static void life(byte[] now, byte[] next, int n) {
        for (int y = 0; y < n; y++)
            for (int x = 0; x < n; x++) {
                int alive = 0;
                for (int dy = -1; dy <= 1; dy++)
                    for (int dx = -1; dx <= 1; dx++)
                        if (dx != 0 || dy != 0) alive += now[(y + dy + n) % n * n + (x + dx + n) % n];
                next[y * n + x] = (byte) (alive == 3 || alive == 2 && now[y * n + x] == 1 ? 1 : 0);
            }
    }

    static void wave(float[] u, float[] v, int n) {
        for (int z = 1; z < n - 1; z++)
            for (int y = 1; y < n - 1; y++)
                for (int x = 1; x < n - 1; x++) {
                    int p = (z * n + y) * n + x;
                    v[p] = 0.4f * u[p]
                            + 0.1f * (u[p - 1] + u[p + 1] + u[p - n] + u[p + n] + u[p - n * n] + u[p + n * n]);
                }
    }

    static void grey(byte[] rgb, byte[] out) {
        for (int i = 0; i < out.length; i++)
            out[i] = (byte) ((77 * (rgb[3 * i] & 255) + 150 * (rgb[3 * i + 1] & 255)
                    + 29 * (rgb[3 * i + 2] & 255)) >> 8);
    }

    static void channels(float[] in, float[] w, float[] out, int batch, int ch, int n) {
        for (int b = 0; b < batch; b++)
            for (int o = 0; o < ch; o++)
                for (int y = 0; y < n; y++)
                    for (int x = 0; x < n; x++) {
                        float t = 0;
                        for (int c = 0; c < ch; c++)
                            for (int dy = 0; dy < 3; dy++)
                                for (int dx = 0; dx < 3; dx++) {
                                    int sy = y + dy - 1, sx = x + dx - 1;
                                    if (sy >= 0 && sy < n && sx >= 0 && sx < n)
                                        t += in[((b * ch + c) * n + sy) * n + sx] * w[((o * ch + c) * 3 + dy) * 3 + dx];
                                }
                        out[((b * ch + o) * n + y) * n + x] = t;
                    }
    }

    static void attend(float[] q, float[] k, float[] v, float[] scores, float[] out, int heads, int n, int d) {
        for (int h = 0; h < heads; h++)
            for (int i = 0; i < n; i++) {
                int row = (h * n + i) * n;
                float top = Float.NEGATIVE_INFINITY, total = 0;
                for (int j = 0; j < n; j++) {
                    float s = 0;
                    for (int e = 0; e < d; e++) s += q[(h * n + i) * d + e] * k[(h * n + j) * d + e];
                    scores[row + j] = s * 0.125f;
                    top = Math.max(top, s * 0.125f);
                }
                for (int j = 0; j < n; j++) {
                    scores[row + j] = (float) Math.exp(scores[row + j] - top);
                    total += scores[row + j];
                }
                for (int e = 0; e < d; e++) {
                    float t = 0;
                    for (int j = 0; j < n; j++) t += scores[row + j] * v[(h * n + j) * d + e];
                    out[(h * n + i) * d + e] = t / total;
                }
            }
    }

    static void embed(float[] table, int[] ids, float[] out, int d) {
        for (int i = 0; i < ids.length; i++)
            for (int e = 0; e < d; e++) out[i * d + e] = table[ids[i] * d + e];
    }

    static void clusterSums(float[] points, int[] label, float[] sums, int d) {
        for (int i = 0; i < label.length; i++)
            for (int e = 0; e < d; e++) sums[label[i] * d + e] += points[i * d + e];
    }

    static void window(float[] x, float[] y, int w) {
        for (int i = 0; i + w <= x.length; i++) {
            float t = 0;
            for (int j = 0; j < w; j++) t += x[i + j];
            y[i] = t / w;
        }
    }

    static void gelu(float[] x, float[] y) {
        for (int i = 0; i < y.length; i++) {
            float v = x[i];
            y[i] = 0.5f * v * (1 + (float) Math.tanh(0.7978846f * (v + 0.044715f * v * v * v)));
        }
    }

    static void rowArgmax(float[] x, int[] best, int cols) {
        for (int r = 0; r < best.length; r++) {
            int at = 0;
            float top = x[r * cols];
            for (int c = 1; c < cols; c++)
                if (x[r * cols + c] > top) {
                    top = x[r * cols + c];
                    at = c;
                }
            best[r] = at;
        }
    }

    static void doubleProduct(double[] a, double[] b, double[] c, int n) {
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                double t = 0;
                for (int k = 0; k < n; k++) t += a[i * n + k] * b[k * n + j];
                c[i * n + j] = t;
            }
    }
}
