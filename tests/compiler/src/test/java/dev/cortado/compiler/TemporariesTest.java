package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Reason;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Arrays that an iteration allocates, which are large, or which take each other's place. */
class TemporariesTest extends DeviceTest {
    private static final int COUNT = 70;

    static double[] doubled(double[] row) {
        double[] out = new double[row.length];
        for (int j = 0; j < out.length; j++) out[j] = 2 * row[j];
        return out;
    }

    /** No rewrite can spread this, so it keeps its array. */
    static int shuffled(int length, int seed) {
        int[] v = new int[length];
        for (int k = 0, at = 0; k < 40 && length > 0; k++) v[at = (at * 31 + v[at] + seed & 0xffffff) % length] += k;
        return length == 0 ? -1 : v[seed % length] + 3 * v[length - 1];
    }

    @Test
    void rowsThatAHelperMakes() {
        double[][] even = new double[24][], ragged = new double[24][];
        Arrays.setAll(even, k -> in.doubles(300));
        Arrays.setAll(ragged, k -> in.doubles(40 * k));
        for (double[][] rows : new double[][][] {even, ragged}) {
            same(() -> doubles(rows.length, i -> {
                double sum = 0;
                for (double v : doubled(rows[i])) sum += v;
                return sum;
            }));
        }
    }

    @Test
    void lengthsFromTheSizes() {
        for (int length : new int[] {10, 513, 5000}) same(() -> ints(COUNT, i -> shuffled(length - i % 7, i)));
        same(() -> ints(COUNT, i -> shuffled(5000, i)));
        int length = in.opaque(600);
        same(() -> {
            double total = 0;
            for (int i = 0; i < COUNT; i++) total += shuffled(length, i) / 7.0;
            return total;
        });
        same(() -> {
            int[][] out = new int[5][37];
            for (int y = 0; y < 5; y++) for (int x = 0; x < 37; x++) out[y][x] = shuffled(length, x * y);
            return out;
        });
    }

    @Test
    void lengthsFromTheData() {
        int[] lengths = in.ints(COUNT, 0, 900);
        lengths[5] = 20_000;
        same(() -> ints(COUNT, i -> shuffled(2 * lengths[i] + 1, i)));
        same(() -> {
            for (int i = 0; i < lengths.length; i++) if (shuffled(lengths[i], i) > 30) return i;
            return -1;
        });
        double[] x = in.doubles(COUNT);
        same(() -> ints(COUNT, i -> shuffled((int) (x[i] * 3000), i)));
        String message = refused(Reason.TOO_LARGE, () -> ints(4, i -> shuffled((int) (x[i] + 16_385), i))).getMessage();
        assertTrue(message.contains("more than 16384 elements"), message);
        lengths[9] = -4;
        sameFault(NegativeArraySizeException.class, () -> ints(COUNT, i -> shuffled(lengths[i], i)));
    }

    static float[] plus(float[] a, float[] b) {
        float[] sum = new float[a.length];
        for (int k = 0; k < sum.length; k++) sum[k] = a[k] + b[k];
        return sum;
    }

    @Test
    void aSmallArrayReplacedAtEachStep() {
        float[] a = in.floats(COUNT);
        sameInLaunches(1, () -> floats(COUNT, i -> {
            float[] sum = {0, 0};
            for (int k = 0; k < i % 50; k++) sum = plus(sum, new float[] {a[k], a[i]});
            return sum[0] * sum[1];
        }));
        same(() -> floats(COUNT, i -> {
            float[] last = {1, 0}, best = last;
            for (int k = 0; k < i % 50; k++) {
                last = plus(last, new float[] {a[k] - 0.5f, 1});
                if (last[0] > best[0]) best = last;
            }
            last[1] = -3;
            return best[0] * best[1];
        }));
    }

    static final class Triple {
        final float[] parts = new float[3];

        Triple(float a, float b) {
            parts[0] = a;
            parts[1] = b;
        }
    }

    @Test
    void theBestSoFar() {
        float[] x = in.floats(COUNT), walls = in.floats(5);
        same(() -> floats(COUNT, i -> {
            Triple normal = null;
            for (float wall : walls) if (x[i] > wall) normal = new Triple(wall, x[i]);
            return normal == null ? -1 : normal.parts[0];
        }));
        sameInLaunches(1, () -> floats(COUNT, i -> {
            float[] last = null;
            for (int k = 0; k < i; k++) if (k * i % 7 == 3) last = new float[] {k, i};
            return last == null ? 0 : last[0] - last[1];
        }));
        sameFault(NullPointerException.class, () -> floats(COUNT, i -> {
            float[] best = null;
            for (float wall : walls) if (x[i] > wall) best = new float[] {wall, x[i]};
            return best[1];
        }));
    }

    static int editDistance(int[] a, int from, int width) {
        int[] previous = new int[width + 1], older = null;
        for (int row = 1; row <= from % 6; row++) {
            int[] current = new int[width + 1];
            current[0] = row;
            for (int k = 1; k <= width; k++) {
                int changed = previous[k - 1] + (a[from + row] == a[k % a.length] ? 0 : 1);
                current[k] = Math.min(changed, Math.min(previous[k], current[k - 1]) + 1);
                if (older != null) current[k] += older[k];
            }
            older = previous;
            previous = current;
        }
        return previous[width];
    }

    @Test
    void aLongArrayReplacedAtEachStep() {
        int[] a = in.ints(COUNT, 0, 3);
        for (int width : new int[] {30, 600}) same(() -> ints(COUNT - 6, i -> editDistance(a, i, width)));
        same(() -> ints(COUNT, i -> {
            int[] row = {1};
            for (int k = 0; k < i % 9; k++) {
                int[] next = Arrays.copyOf(row, k + 2);
                for (int j = 1; j <= k + 1; j++) next[j] += row[j - 1];
                row = next;
            }
            return row[row.length / 2];
        }));
    }
}
