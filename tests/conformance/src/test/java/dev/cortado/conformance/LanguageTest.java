package dev.cortado.conformance;

import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reductions, nests, several loops, and the rest of the Java that numeric code is written in. */
class LanguageTest extends ConformanceTest {
    private static final int LENGTH = 2000;
    private static final int[] WEIGHTS = {1, 4, 6, 4, 1};

    record Vec(float x, float y) {
        Vec plus(Vec other) { return new Vec(x + other.x, y + other.y); }
        float dot(Vec other) { return x * other.x + y * other.y; }
    }

    record Range(int min, int max, long total) {}

    static final class Scaler {
        private final float[] data;
        private float factor = 2;

        Scaler(float[] data) { this.data = data; }

        float[] apply() {
            for (int i = 0; i < data.length; i++) data[i] *= factor;
            return data;
        }
    }

    static Range range(int[] a) {
        int min = Integer.MAX_VALUE, max = Integer.MIN_VALUE;
        long total = 17;
        for (int v : a) {
            min = Math.min(min, v);
            if (v > max) max = v;
            total += v;
        }
        return new Range(min, max, total);
    }

    static double[] sumIntoSlot(double[] a, double[] slot) {
        for (int i = 0; i < a.length; i++) slot[0] += a[i];
        return slot;
    }

    static int[] histogram(int[] pixels) {
        int[] bins = new int[256];
        for (int p : pixels) bins[p]++;
        return bins;
    }

    static float[] matmul(float[] a, float[] b, int m, int n, int k) {
        float[] c = new float[m * n];
        for (int i = 0; i < m; i++) {
            for (int j = 0; j < n; j++) {
                float sum = 0;
                for (int p = 0; p < k; p++) sum += a[i * k + p] * b[p * n + j];
                c[i * n + j] = sum;
            }
        }
        return c;
    }

    static int[] life(int[] cells, int w, int h) {
        int[] next = new int[w * h];
        for (int y = 0; y < h; y++) {
            for (int x = 0; x < w; x++) {
                int alive = 0;
                for (int dy = -1; dy <= 1; dy++) {
                    for (int dx = -1; dx <= 1; dx++) {
                        if (dx == 0 && dy == 0) continue;
                        if (x + dx < 0 || x + dx >= w || y + dy < 0 || y + dy >= h) continue;
                        alive += cells[(y + dy) * w + x + dx];
                    }
                }
                next[y * w + x] = alive == 3 || (alive == 2 && cells[y * w + x] == 1) ? 1 : 0;
            }
        }
        return next;
    }

    static double[] diffuse(double[] heat, int steps) {
        double[] now = heat.clone(), next = heat.clone();
        for (int t = 0; t < steps; t++) {
            for (int i = 1; i < now.length - 1; i++) next[i] = (now[i - 1] + now[i] + now[i + 1]) / 3;
            double[] held = now;
            now = next;
            next = held;
        }
        return now;
    }

    static double[] softmax(double[] x) {
        double max = Double.NEGATIVE_INFINITY, total = 0;
        for (double v : x) max = Math.max(max, v);
        double[] out = new double[x.length];
        for (int i = 0; i < x.length; i++) total += out[i] = Math.exp(x[i] - max);
        for (int i = 0; i < x.length; i++) out[i] /= total;
        return out;
    }

    static double[][] functions(double[] x) {
        double[][] out = new double[5][x.length];
        for (int i = 0; i < x.length; i++) {
            out[0][i] = Math.sin(x[i]);
            out[1][i] = Math.exp(x[i]);
            out[2][i] = Math.log(x[i]);
            out[3][i] = Math.tanh(x[i]);
            out[4][i] = Math.pow(x[i], 1.7);
        }
        return out;
    }

    static int[] privateScratch(int[] a) {
        int[] out = new int[a.length];
        for (int i = 0; i < a.length; i++) {
            int[] digits = new int[5];
            for (int v = a[i]; v > 0; v /= 5) digits[v % 5]++;
            for (int d = 0; d < 5; d++) out[i] += digits[d] * WEIGHTS[d];
        }
        return out;
    }

    static float[] rotatePairs(float[] xy, Vec by) {
        for (int i = 0; i < xy.length / 2; i++) {
            Vec v = new Vec(xy[2 * i], xy[2 * i + 1]).plus(by);
            xy[2 * i] = v.y() * 2;
            xy[2 * i + 1] = v.dot(by);
        }
        return xy;
    }

    static long[] rowTotals(int[][] rows) {
        long[] out = new long[rows.length];
        for (int r = 0; r < rows.length; r++) for (int v : rows[r]) out[r] += v;
        return out;
    }

    static int[] map(int[] a, IntUnaryOperator f) {
        int[] out = new int[a.length];
        for (int i = a.length - 1; i >= 0; i--) out[i] = f.applyAsInt(a[i]);
        return out;
    }

    static int[] validated(int[] a) {
        for (int i = 0; i < a.length; i++) {
            if (a[i] < 0) throw new IllegalArgumentException("negative input");
            a[i] *= 2;
        }
        return a;
    }

    static int[] scatter(int[] index) {
        int[] out = new int[64];
        for (int i = 0; i < index.length; i++) out[index[i]] = i;
        return out;
    }

    static int[] overlappingRows(int[] out, int rows, int cols, int stride) {
        for (int r = 0; r < rows; r++) for (int c = 0; c < cols; c++) out[r * stride + c] = r;
        return out;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 33, LENGTH})
    void threeReductions(int n) {
        int[] a = in.ints(n);
        same(() -> range(a));
    }

    @Test
    void threeReductionsOfNothing() {
        int[] a = {};
        sameEvenIfIdle(() -> range(a));
    }

    @Test
    void sumIntoASlot() {
        double[] a = in.doubles(LENGTH), slot = in.doubles(1);
        close(1e-12, () -> sumIntoSlot(a, slot));
    }

    @Test
    void countsKeys() {
        int[] p = in.ints(LENGTH, 0, 256);
        same(() -> histogram(p));
    }

    @Test
    void histogramKeyOutOfRange() {
        int[] p = in.ints(LENGTH, 0, 260);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> histogram(p));
    }

    @Test
    void matmulOddSizes() {
        float[] a = in.floats(131 * 37), b = in.floats(37 * 67);
        same(() -> matmul(a, b, 131, 67, 37));
    }

    @Test
    void windowWithContinue() {
        int[] c = in.ints(41 * 23, 0, 2);
        same(() -> life(c, 41, 23));
    }

    @Test
    void timeSteps() {
        double[] h = in.doubles(LENGTH);
        same(() -> diffuse(h, 7));
    }

    @Test
    void softmaxInThreeLoops() {
        double[] x = in.doubles(LENGTH);
        close(1e-12, () -> softmax(x));
    }

    @Test
    void doubleFunctions() {
        double[] x = in.edgeDoubles(LENGTH);
        close(1.2e-15, () -> functions(x));
    }

    @Test
    void privateArrayAndStaticTable() {
        int[] a = in.ints(LENGTH);
        same(() -> privateScratch(a));
    }

    @Test
    void recordsPermutedInPlace() {
        float[] xy = in.floats(LENGTH);
        Vec by = new Vec(1, -3);
        same(() -> rotatePairs(xy, by));
    }

    @Test
    void instanceMethodAndFields() {
        Scaler scaler = new Scaler(in.floats(LENGTH));
        same(scaler::apply);
    }

    @Test
    void raggedRows() {
        int[][] rows = new int[70][];
        for (int r = 0; r < rows.length; r++) rows[r] = in.ints(r);
        same(() -> rowTotals(rows));
    }

    @Test
    void lambdaArgument() {
        int[] a = in.ints(LENGTH);
        int k = a[0];
        same(() -> map(a, v -> Integer.bitCount(v) + k));
    }

    @Test
    void explicitThrow() {
        int[] a = in.ints(LENGTH, -1, 500);
        sameFault(IllegalArgumentException.class, () -> validated(a));
    }

    @Test
    void collidingScatter() {
        int[] x = in.ints(LENGTH, 0, 64);
        sameOrRefused(() -> scatter(x));
    }

    @Test
    void rowsApart() {
        int[] o = in.ints(LENGTH);
        int stride = o.length / 40;
        same(() -> overlappingRows(o, 40, 40, stride));
    }

    @Test
    void rowsOverlapping() {
        int[] o = in.ints(LENGTH);
        int stride = o.length / 100;
        sameOrRefused(() -> overlappingRows(o, 40, 40, stride));
    }
}
