package dev.cortado.compiler;

/** Kernels for the tests that pin whole messages. Those name these lines, so add new kernels at the end. */
final class Loops {
    private Loops() {}

    static int[] feedBack(int[] a) {
        for (int i = 1; i < a.length; i++) {
            a[i] += a[i - 1] * a[i - 1];
        }
        return a;
    }

    static int[] throughAHelper(int[] a) {
        return feedBack(a);
    }

    static int[] shift(int[] from, int[] to) {
        for (int i = 1; i < to.length; i++) {
            to[i] = from[i - 1];
        }
        return to;
    }

    static int[] scatter(int[] index, int[] out) {
        for (int i = 0; i < index.length; i++) {
            out[index[i]] = i;
        }
        return out;
    }

    static int hash(int[] a) {
        int hash = 1;
        for (int v : a) {
            hash = 31 * hash + v;
        }
        return hash;
    }

    static int chase(int[] next) {
        int hops = 0;
        for (int at = 0; at >= 0; at = next[at]) {
            hops++;
        }
        return hops;
    }

    static int[] inSteps(int[] a, int step) {
        for (int i = 0; i < a.length; i += step) {
            a[i] = step;
        }
        return a;
    }

    static int withinBudget(int[] costs, long budget) {
        long spent = 0;
        for (int i = 0; i < costs.length; i++) {
            spent += costs[i];
            if (spent > budget) return i;
        }
        return -1;
    }

    static int[] hugeScratch(int[] a) {
        for (int i = 0; i < a.length; i++) {
            int[] scratch = new int[1 << 24];
            scratch[a[i] & 0xfffff] = i;
            a[i] = scratch[i];
        }
        return a;
    }

    static float[] add(float[] a, float[] b) {
        float[] sum = new float[a.length];
        for (int i = 0; i < sum.length; i++) {
            sum[i] = a[i] + b[i];
        }
        return sum;
    }

    static float[] multiply(float[] a, float[] b, int n) {
        float[] c = new float[n * n];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                for (int k = 0; k < n; k++) {
                    c[i * n + j] += a[i * n + k] * b[k * n + j];
                }
            }
        }
        return c;
    }

    static long count(int[] keys, int[] bins, int rounds) {
        long total = 0;
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < keys.length; i++) {
                keys[i] = keys[i] * 5 & 255;
            }
            for (int key : keys) {
                bins[key]++;
                total += key;
            }
        }
        return total;
    }

    static int mix(int[] a) {
        int hash = 1;
        for (int v : a) {
            hash = 31 * hash ^ v;
        }
        return hash;
    }

    static int[] follow(int[] index, int[] out) {
        for (int i = 0; i < index.length; i++) {
            out[index[i]] = out[i];
        }
        return out;
    }

    static int settle(int[] pushes) {
        int level = 0;
        for (int i = 0; i < pushes.length; i++) {
            level = level / 2 + pushes[i];
            if (level < 0) return i;
        }
        return -1;
    }
}
