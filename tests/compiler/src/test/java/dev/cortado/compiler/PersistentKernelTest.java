package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Reason;
import dev.cortado.GpuSupplier;
import org.junit.jupiter.api.Test;

/** A sequential loop around parallel ones can be one launch, and a wholly sequential one runs beside other work. */
class PersistentKernelTest extends KernelFormTest {
    private void runsInOneLaunch(GpuSupplier<?> work) {
        runsAs("one_block", work);
        runsAs("persistent", work);
    }

    static int[] factorise(double[] a, int n) {
        int[] pivots = new int[n];
        for (int k = 0; k < n; k++) {
            int p = k;
            for (int i = k + 1; i < n; i++) if (Math.abs(a[i * n + k]) > Math.abs(a[p * n + k])) p = i;
            pivots[k] = p;
            if (a[p * n + k] == 0) throw new ArithmeticException("singular");
            for (int j = 0; j < n; j++) {
                double spare = a[k * n + j];
                a[k * n + j] = a[p * n + j];
                a[p * n + j] = spare;
            }
            for (int i = k + 1; i < n; i++) {
                double factor = a[i * n + k] /= a[k * n + k];
                for (int j = k + 1; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
            }
        }
        return pivots;
    }

    @Test
    void luWithPivoting() {
        int n = in.opaque(21);
        double[] a = in.doubles(n * n), singular = in.doubles(n * n), tooShort = in.doubles(n * n - 3);
        runsInOneLaunch(() -> factorise(a, n));
        for (int i = 0; i < n; i++) singular[i * n + 5] = 0;
        throwsAs("persistent", ArithmeticException.class, () -> factorise(singular, n));
        throwsAs("one_block", ArrayIndexOutOfBoundsException.class, () -> factorise(tooShort, n));
        throwsAs("persistent", ArrayIndexOutOfBoundsException.class, () -> factorise(tooShort, n));
    }

    static double[][] rightLooking(double[][] a) {
        for (int k = 0; k < a.length; k++) {
            a[k][k] = Math.sqrt(a[k][k]);
            for (int i = k + 1; i < a.length; i++) a[i][k] /= a[k][k];
            for (int j = k + 1; j < a.length; j++) for (int i = j; i < a.length; i++) a[i][j] -= a[i][k] * a[j][k];
        }
        return a;
    }

    @Test
    void aRightLookingCholeskyIsOneLaunch() {
        double[][] a = dominant(19);
        runsInOneLaunch(() -> rightLooking(a));
        sameInLaunches(1, () -> rightLooking(a));
        a[17] = java.util.Arrays.copyOf(a[17], 2);
        a[12] = java.util.Arrays.copyOf(a[12], 4);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> rightLooking(a));
    }

    @Test
    void gramSchmidtByColumnsKeepsTheOrderOfItsSums() {
        int m = in.opaque(70), n = in.opaque(11);
        double[] a = in.doubles(m * n), r = new double[n * n];
        runsInOneLaunch(() -> {
            for (int k = 0; k < n; k++) {
                double norm = 0;
                for (int i = 0; i < m; i++) norm += a[i * n + k] * a[i * n + k];
                r[k * n + k] = Math.sqrt(norm);
                for (int i = 0; i < m; i++) a[i * n + k] /= r[k * n + k];
                for (int j = k + 1; j < n; j++) {
                    for (int i = 0; i < m; i++) r[k * n + j] += a[i * n + k] * a[i * n + j];
                    for (int i = 0; i < m; i++) a[i * n + j] -= a[i * n + k] * r[k * n + j];
                }
            }
            return r;
        });
    }

    @Test
    void floydWarshallIsSplitAroundItsPivotEvenWithNegativeCycles() {
        int n = in.opaque(18);
        int[] d = in.ints(n * n, -2, 50);
        runsInOneLaunch(() -> {
            for (int k = 0; k < n; k++) {
                for (int i = 0; i < n; i++) {
                    for (int j = 0; j < n; j++) d[i * n + j] = Math.min(d[i * n + j], d[i * n + k] + d[k * n + j]);
                }
            }
            return d;
        });
        double[][] lengths = dominant(n);
        int[][] via = new int[n][n];
        runsSaying("split around", () -> {
            for (int k = 0; k < n; k++) {
                for (int i = 0; i < n; i++) {
                    for (int j = 0; j < n; j++) {
                        if (lengths[i][k] + lengths[k][j] < lengths[i][j]) {
                            lengths[i][j] = lengths[i][k] + lengths[k][j];
                            via[i][j] = via[i][k] + k;
                        }
                    }
                }
            }
            return via;
        });
    }

    static double[] settle(double[] from, double[] to, double tolerance) {
        double change;
        int rounds = 0;
        do {
            change = 0;
            for (int i = 1; i < from.length - 1; i++) {
                to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
                change = Math.max(change, Math.abs(to[i] - from[i]));
            }
            double[] spare = from;
            from = to;
            to = spare;
            rounds++;
        } while (change > tolerance);
        from[1] = rounds;
        return from;
    }

    @Test
    void aLoopThatRepeatsUntilConvergedDecidesOnTheDevice() {
        double[] a = in.doubles(700), b = a.clone();
        runsInOneLaunch(() -> settle(a, b, 0.05));
        long launches = gpu.stats().kernelLaunches();
        same(() -> settle(a, b, 0.02));
        assertTrue(gpu.stats().kernelLaunches() - launches <= 2);
    }

    @Test
    void aLongLoopGoesOnFromStripToStrip() {
        int[] a = in.ints(300_000, 0, 1000);
        same(() -> {
            for (int i = 0; i < 100; i++) a[i] += i;
            int at = 0, steps = 0;
            while (at < a.length) {
                a[at] ^= steps++;
                at += 1 + (steps > 290_000 ? 5 : 0);
            }
            return steps;
        });
    }

    @Test
    void shortestPathsTakeTheNearestNodeInEachStep() {
        int n = in.opaque(40);
        int[] weights = in.ints(n * n, 1, 99);
        runsInOneLaunch(() -> {
            int[] distance = new int[n];
            boolean[] done = new boolean[n];
            for (int v = 1; v < n; v++) distance[v] = 1 << 20;
            for (int step = 0; step < n; step++) {
                int nearest = -1, least = Integer.MAX_VALUE;
                for (int v = 0; v < n; v++) {
                    int own = done[v] ? Integer.MAX_VALUE : distance[v];
                    if (own < least) {
                        least = own;
                        nearest = v;
                    }
                }
                done[nearest] = true;
                for (int v = 0; v < n; v++) distance[v] = Math.min(distance[v], least + weights[nearest * n + v]);
            }
            return distance;
        });
    }

    @Test
    void backSubstitutionKeepsItsOrder() {
        int n = in.opaque(45);
        double[] u = flat(dominant(n)), x = in.doubles(n);
        runsAs("one_block", () -> {
            for (int i = n - 1; i >= 0; i--) {
                double sum = x[i];
                for (int j = i + 1; j < n; j++) sum -= u[i * n + j] * x[j];
                x[i] = sum / u[i * n + i];
            }
            return x;
        });
    }

    @Test
    void aFilterWithFeedbackRunsInOrderBetweenParallelLoops() {
        double[] x = in.doubles(5000);
        runsSaying("in order on the device", () -> {
            for (int i = 0; i < x.length; i++) x[i] *= x[i];
            for (int i = 1; i < x.length; i++) x[i] = 0.9 * x[i - 1] + 0.1 * x[i];
            for (int i = 0; i < x.length; i++) x[i] = Math.sqrt(x[i]);
            return x;
        });
    }

    @Test
    void aSequentialLoopThrowsAndLeavesEarlyAsJavaDoes() {
        int[] next = in.permutation(3000), marks = new int[3000];
        GpuSupplier<?> work = () -> {
            for (int i = 0; i < marks.length; i++) marks[i] = -1;
            for (int at = 0, hops = 0; hops < 5000; at = next[at], hops++) {
                if (marks[at] >= 0) return hops;
                marks[at] = hops;
            }
            return -1;
        };
        same(work);
        next[next[next[0]]] = 3000;
        sameFault(ArrayIndexOutOfBoundsException.class, work);
    }

    static int[] square(int[] from, int[] to) {
        for (int i = 1; i < to.length; i++) to[i] = from[i - 1] * from[i - 1] + i;
        return to;
    }

    @Test
    void aLoopThatTurnsOutToBeSequentialRunsInOrderOnlyBesideOtherWork() {
        int[] a = in.ints(3000);
        same(() -> {
            for (int i = 0; i < a.length; i++) a[i] *= 3;
            return square(a, a);
        });
        refused(Reason.LOOP_DEPENDENCE, () -> square(a, a));
    }

    @Test
    void aSmallSequentialStepIsSetApartFromHeavyWork() {
        float[] x = in.floats(3000), weights = in.floats(40);
        runsSaying("its recurrence runs first", () -> {
            float[] out = new float[x.length];
            float level = 0;
            for (int i = 0; i < x.length; i++) {
                level = 0.9f * level + x[i];
                float sum = 0;
                for (float weight : weights) sum += weight / (level + weight);
                out[i] = sum;
            }
            return out;
        });
    }

    @Test
    void aLoadThatWillFailDoesNotSpoilTheInputsBeforeIt() {
        int[] divisors = in.ints(8, 1, 9), tooShort = in.ints(450), state = in.ints(500);
        throwsAs("one_block", ArrayIndexOutOfBoundsException.class, () -> {
            for (int i = 0; i < state.length; i++) state[i] *= 3;
            int level = 1000;
            for (int i = 0; i < state.length; i++) {
                level = level * level / divisors[i & 7];
                level ^= tooShort[i];
                state[i] = level;
            }
            return level;
        });
    }
}
