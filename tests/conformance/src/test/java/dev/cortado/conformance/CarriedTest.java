package dev.cortado.conformance;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Loops whose iterations depend on each other, or seem to. Each has a parallel order that gives the JVM's bits. */
class CarriedTest extends DeviceTest {
    private static final int M = 24;

    private double[][] square() {
        double[][] rows = new double[M][];
        Arrays.setAll(rows, i -> in.doubles(M));
        return rows;
    }

    @Test
    void aPivotSearchThatReadsTheBestElementAgain() {
        double[] a = in.doubles(N);
        same(() -> {
            int best = 0;
            for (int i = 1; i < a.length; i++) if (Math.abs(a[i]) > Math.abs(a[best])) best = i;
            return best;
        });
    }

    @Test
    void aMaximumByAConditionalThatSkipsNan() {
        double[] a = in.doubles(N);
        same(() -> {
            double top = a[0];
            for (double v : a) if (!Double.isNaN(v)) top = top > v ? top : v;
            return top;
        });
    }

    @Test
    void aWindowKeptInVariables() {
        double[] a = in.doubles(N);
        same(() -> {
            double[] out = new double[a.length];
            double left = a[0], middle = a[1];
            for (int i = 1; i < a.length - 1; i++) {
                double right = a[i + 1];
                out[i] = left + middle + right;
                left = middle;
                middle = right;
            }
            return out;
        });
    }

    @Test
    void aSummedAreaTable() {
        int[] a = in.ints(M * M, 0, 256);
        same(() -> {
            int[] table = new int[(M + 1) * M];
            for (int y = 0; y < M; y++) {
                int run = 0;
                for (int x = 0; x < M; x++) table[(y + 1) * M + x] = table[y * M + x] + (run += a[y * M + x]);
            }
            return table;
        });
    }

    @Test
    void relaxationInPlace() {
        double[][] g = square();
        same(() -> {
            for (int i = 1; i < g.length - 1; i++) {
                for (int j = 1; j < g.length - 1; j++) {
                    g[i][j] = (g[i - 1][j] + g[i + 1][j] + g[i][j - 1] + g[i][j + 1]) / 4;
                }
            }
            return g;
        });
    }

    @Test
    void oneKnapsackRowFromTheTopDown() {
        int[] weight = in.ints(6, 1, 200), worth = in.ints(6, 1, 99);
        same(() -> {
            int[] best = new int[N];
            for (int k = 0; k < weight.length; k++) {
                for (int room = best.length - 1; room >= weight[k]; room--) {
                    best[room] = Math.max(best[room], best[room - weight[k]] + worth[k]);
                }
            }
            return best;
        });
    }

    @Test
    void laterRowsProjectedOffEachRow() {
        double[][] a = square();
        same(() -> {
            for (int k = 0; k < a.length; k++) {
                double norm = 0;
                for (int j = 0; j < M; j++) norm += a[k][j] * a[k][j];
                for (int i = k + 1; i < a.length; i++) {
                    double dot = 0;
                    for (int j = 0; j < M; j++) dot += a[i][j] * a[k][j];
                    for (int j = 0; j < M; j++) a[i][j] -= dot / norm * a[k][j];
                }
            }
            return a;
        });
    }

    @Test
    void anArgmaxByFloatCompare() {
        float[] a = in.edgeFloats(N);
        same(() -> {
            int at = 0;
            for (int i = 1; i < a.length; i++) if (Float.compare(a[i], a[at]) > 0) at = i;
            return at;
        });
    }

    @Test
    void boundsReadFromAnArrayOfTheTypeThatIsWritten() {
        int[] shape = {40, 50}, pixels = in.ints(2000);
        same(() -> {
            for (int y = 0; y < shape[0]; y++) for (int x = 0; x < shape[1]; x++) pixels[y * shape[1] + x] += y;
            return pixels;
        });
    }

    @Test
    void matchesAppendedThroughACounter() {
        int[] a = in.ints(N), kept = in.ints(N);
        same(() -> {
            int count = 0;
            for (int v : a) if (v % 3 == 0) kept[count++] = v;
            return count;
        });
    }

    @Test
    void runningTotalsOfIntsAndFloats() {
        int[] a = in.ints(N);
        float[] b = in.floats(N);
        same(() -> {
            for (int i = 1; i < a.length; i++) a[i] += a[i - 1];
            for (int i = 1; i < b.length; i++) b[i] += b[i - 1];
            return b;
        });
    }

    @Test
    void aScatterWhoseIndicesRepeat() {
        int[] where = in.ints(N, 0, 300), values = in.ints(N), out = in.ints(300);
        same(() -> {
            for (int i = 0; i < where.length; i++) out[where[i]] = values[i];
            return out;
        });
    }

    @Test
    void aRotationASwapOfNeighboursAndAModularSum() {
        int[] a = in.ints(2048, 0, 1 << 30), turned = in.ints(2048), swapped = in.ints(2048);
        same(() -> {
            long sum = 0;
            for (int i = 0; i < a.length; i++) turned[(i + a[0] % 99) % a.length] = a[i];
            for (int i = 0; i < a.length; i++) swapped[i ^ 1] = a[i];
            for (int v : a) sum = (sum + v) % 1_000_000_007;
            return sum;
        });
    }

    @Test
    void aCountingSort() {
        int[] keys = in.ints(N, 0, 50);
        same(() -> {
            int[] next = new int[51], order = new int[keys.length];
            for (int key : keys) next[key + 1]++;
            for (int k = 0; k < 50; k++) next[k + 1] += next[k];
            for (int i = 0; i < keys.length; i++) order[next[keys[i]]++] = i;
            return order;
        });
    }

    @Test
    void aFilterWithFeedbackBetweenParallelLoops() {
        double[] x = in.doubles(5000);
        same(() -> {
            for (int i = 0; i < x.length; i++) x[i] *= x[i];
            for (int i = 1; i < x.length; i++) x[i] = 0.9 * x[i - 1] + 0.1 * x[i];
            for (int i = 0; i < x.length; i++) x[i] = Math.sqrt(x[i]);
            return x;
        });
    }
}
