package dev.cortado.agent.programs;

import dev.cortado.GpuExclude;
import dev.cortado.GpuKernel;

/** The methods that the test programs call. */
final class Kernels {
    static int gain = 2;
    static int[] table = {1, 2, 3, 4};
    static int calls;
    static volatile boolean stop;

    private Kernels() {}

    record Extent(long sum, int max) {}

    static int[] add(int[] a, int[] b) {
        int[] sum = new int[a.length];
        for (int i = 0; i < sum.length; i++) {
            sum[i] = a[i] + b[i];
        }
        return sum;
    }

    static void gravitate(double[] x, double[] mass, double[] v, double dt) {
        for (int i = 0; i < x.length; i++) {
            for (int j = 0; j < x.length; j++) {
                if (i != j) {
                    double d = x[j] - x[i];
                    v[i] += dt * mass[j] * d / Math.sqrt(Math.pow(d, 2) + 0.01);
                }
            }
        }
        for (int i = 0; i < x.length; i++) {
            x[i] += dt * v[i];
        }
    }

    static char everyType(
            byte[] b, short[] s, char[] c, boolean[] z, long[] l, float[] f, double d, byte k, boolean flip, long n) {
        for (int i = 0; i < b.length; i++) {
            b[i] += k;
            s[i] = (short) (i * d);
            c[i] += 'a';
            z[i] = flip && i % 2 == 0;
            l[i] = n << i;
            f[i] = -f[i];
        }
        return c[0];
    }

    static Extent extent(int[] a) {
        long sum = 0;
        int max = Integer.MIN_VALUE;
        for (int value : a) {
            sum += value;
            max = Math.max(max, value);
        }
        return new Extent(sum, max);
    }

    static int[] doubled(int[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] *= 2;
        }
        return a;
    }

    /** It skips the first row, so that the runtime is asked for only some of the rows. */
    static int[] lastRow(int[][] rows) {
        for (int i = 1; i < rows.length; i++) {
            for (int j = 0; j < rows[i].length; j++) {
                rows[i][j] += i * j;
            }
        }
        return rows[rows.length - 1];
    }

    static void shift(int[] from, int[] to) {
        for (int i = 1; i < from.length; i++) {
            to[i] = from[i - 1] + 1;
        }
    }

    static void square(int[] from, int[] to) {
        for (int i = 0; i < from.length; i++) {
            to[i] = from[i] * from[i];
        }
    }

    static void divide(int[] a, int[] by, int[] out) {
        for (int i = 0; i < a.length; i++) {
            out[i] = a[i] / by[i];
        }
    }

    static int[] lookUp(int n) {
        int[] out = new int[n];
        for (int i = 0; i < n; i++) {
            out[i] = gain * table[i % table.length];
        }
        return out;
    }

    static void counted(int[] a) {
        calls++;
        increment(a);
    }

    static void increment(int[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i]++;
        }
    }

    static void twice(int[] a) {
        negate(a);
        negate(a);
    }

    static void negate(int[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] = 1 - 2 * a[i];
        }
    }

    static void recurse(int[] a, int depth) {
        if (depth > 0) {
            recurse(a, depth - 1);
        }
        triple(a);
    }

    static void triple(int[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] *= 3;
        }
    }

    static synchronized void locked(int[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] = i;
        }
    }

    @GpuExclude
    static void excluded(int[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] = -i;
        }
    }

    static void callsExcluded(int[] a) {
        excluded(a);
    }

    static void untilStopped(int[] a) {
        while (!stop) {
            for (int i = 0; i < a.length; i++) {
                a[i] |= 1;
            }
        }
    }

    static void addToPart(long[] a, int from, int until) {
        for (int i = from; i < until; i++) {
            a[i] += i;
        }
    }

    static int hot(int[] a, int seed) {
        int total = 0;
        for (int i = 0; i < a.length; i++) {
            total += a[i] ^ seed;
        }
        return total;
    }

    static float sum(float[] a) {
        float total = 0;
        for (float value : a) {
            total += value;
        }
        return total;
    }

    static void scatter(int[] keys, float[] values, float[] bins) {
        for (int i = 0; i < keys.length; i++) {
            bins[keys[i]] += values[i];
        }
    }

    static void sines(double[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] = Math.sin(a[i]);
        }
    }

    @GpuKernel(fastMath = true)
    static float fastSum(float[] a) {
        return sum(a);
    }

    @GpuKernel(fastMath = true)
    static void fastPolynomial(float[] a) {
        for (int i = 0; i < a.length; i++) {
            a[i] = (a[i] * a[i] + 0.1f) / 3.3f;
        }
    }
}
