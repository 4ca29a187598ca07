package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Reason;
import dev.cortado.Grid;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;

/** Methods that call themselves, with numbers and arrays. */
class RecursionTest extends DeviceTest {
    private static final int COUNT = 70;

    private final int[] a = in.ints(COUNT, 1, 9999);
    private final double[] x = in.doubles(COUNT);

    static double odd(double x) {
        return x < 0 ? -odd(-x) : x / (1 + x);
    }

    static double bounce(double x, int left) {
        return left == 0 || x > 0.9 ? x : 0.5 * bounce(x * 1.7, left - 1) + 0.1;
    }

    static int gcd(int a, int b) {
        return b == 0 ? a : gcd(b, a % b);
    }

    static long fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static long sumTo(int n) {
        return n == 0 ? 0 : n + sumTo(n - 1);
    }

    static int ackermann(int m, int n) {
        return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
    }

    static boolean isEven(int n) {
        return n == 0 || isOdd(n - 1);
    }

    static boolean isOdd(int n) {
        return n != 0 && isEven(n - 1);
    }

    static int female(int n) {
        return n == 0 ? 1 : n - male(female(n - 1));
    }

    static int male(int n) {
        return n == 0 ? 0 : n - female(male(n - 1));
    }

    @Test
    void oneCall() {
        double[] x = this.x;
        int depth = in.opaque(40);
        sameInLaunches(1, () -> doubles(COUNT, i -> odd(x[i] - 0.5)));
        sameInLaunches(1, () -> doubles(COUNT, i -> bounce(x[i], 5) + bounce(x[i] / 1e6, 50) + bounce(x[i], depth)));
        same(() -> longs(COUNT, i -> sumTo(i * 29)));
    }

    @Test
    void tailCallsNeedNoStack() {
        int[] a = this.a;
        sameInLaunches(1, () -> ints(COUNT - 1, i -> gcd(a[i], a[i + 1])));
        same(() -> ints(3, i -> countDown(3000 + i, 0)));
    }

    static int countDown(int n, int total) {
        return n == 0 ? total : countDown(n - 1, total * 3 + n);
    }

    @Test
    void severalCalls() {
        sameInLaunches(1, () -> longs(COUNT, i -> fib(i % 10)));
        same(() -> ints(COUNT, i -> ackermann(i % 3, i % 5)));
    }

    @Test
    void methodsThatCallEachOther() {
        same(() -> ints(COUNT, i -> isEven(i) ? 3 : 5));
        same(() -> ints(COUNT, i -> female(i % 12)));
    }

    static int queens(int[] columns, int row) {
        if (row == columns.length) return 1;
        int found = 0;
        for (int column = 0; column < columns.length; column++) {
            boolean isFree = true;
            for (int k = 0; k < row; k++) isFree &= columns[k] != column && Math.abs(columns[k] - column) != row - k;
            if (!isFree) continue;
            columns[row] = column;
            found += queens(columns, row + 1);
        }
        return found;
    }

    static long coprimePaths(int n) {
        long paths = 1;
        for (int k = 1; k < n; k++) {
            for (int turn = 0; turn < 2; turn++) paths += gcd(n, k + turn) == 1 ? coprimePaths(k / 2) : fib(turn + 2);
        }
        return paths;
    }

    @Test
    void callsInLoops() {
        same(() -> ints(12, i -> queens(new int[1 + i % 6], 0)));
        same(() -> longs(12, i -> coprimePaths(i)));
    }

    static double simpson(DoubleUnaryOperator f, double from, double to, double whole, double tolerance) {
        double middle = (from + to) / 2, left = rule(f, from, middle), right = rule(f, middle, to);
        if (Math.abs(left + right - whole) <= 15 * tolerance) return left + right + (left + right - whole) / 15;
        return simpson(f, from, middle, left, tolerance / 2) + simpson(f, middle, to, right, tolerance / 2);
    }

    static double rule(DoubleUnaryOperator f, double from, double to) {
        return (to - from) / 6 * (f.applyAsDouble(from) + 4 * f.applyAsDouble((from + to) / 2) + f.applyAsDouble(to));
    }

    @Test
    void adaptiveQuadratureInASum() {
        double[] x = this.x;
        same(() -> {
            double total = 0;
            for (double scale : x) total += simpson(t -> 1 / (1 + 9 * scale * t * t), 0, 2, 0, 1e-4);
            return total;
        });
    }

    static void quicksort(int[] v, int low, int high) {
        if (low >= high) return;
        int pivot = v[high], at = low;
        for (int k = low; k <= high; k++) {
            if (v[k] <= pivot) {
                int old = v[at];
                v[at++] = v[k];
                v[k] = old;
            }
        }
        quicksort(v, low, at - 2);
        quicksort(v, at, high);
    }

    static void sortInto(int[] from, int[] to, int low, int high) {
        if (high - low < 2) return;
        int middle = low + high >>> 1;
        sortInto(to, from, low, middle);
        sortInto(to, from, middle, high);
        for (int k = low, p = low, q = middle; k < high; k++) {
            to[k] = q >= high || p < middle && from[p] <= from[q] ? from[p++] : from[q++];
        }
    }

    static int[] sorted(int[] v) {
        if (v.length < 2) return v;
        int[] left = sorted(Arrays.copyOfRange(v, 0, v.length / 2));
        int[] right = sorted(Arrays.copyOfRange(v, v.length / 2, v.length)), all = new int[v.length];
        for (int k = 0, p = 0, q = 0; k < all.length; k++) {
            all[k] = q == right.length || p < left.length && left[p] <= right[q] ? left[p++] : right[q++];
        }
        return all;
    }

    @Test
    void sortsOfAnIterationsOwnArray() {
        int[] a = this.a;
        same(() -> ints(COUNT - 9, i -> {
            int[] window = Arrays.copyOfRange(a, i, i + 9);
            quicksort(window, 0, 8);
            return window[i % 9];
        }));
        same(() -> ints(COUNT - 9, i -> {
            int[] window = Arrays.copyOfRange(a, i, i + 9);
            sortInto(window.clone(), window, 0, 9);
            return window[i % 9];
        }));
        same(() -> ints(COUNT - 9, i -> sorted(Arrays.copyOfRange(a, i, i + 9))[i % 9]));
    }

    static float[] blend(float weight, int n) {
        if (n < 2) return new float[] {weight, n, 1};
        float[] first = blend(weight / 2, n - 1), second = blend(weight / 3, n - 2);
        return first[0] > 0.1f ? first : new float[] {first[0] + second[1], first[1] + second[2], first[2] + second[0]};
    }

    static double determinant(double[] m, int size) {
        if (size == 1) return m[0];
        double total = 0;
        for (int skipped = 0; skipped < size; skipped++) {
            double[] minor = new double[(size - 1) * (size - 1)];
            for (int k = size, next = 0; k < size * size; k++) if (k % size != skipped) minor[next++] = m[k];
            total += (1 - skipped % 2 * 2) * m[skipped] * determinant(minor, size - 1);
        }
        return total;
    }

    @Test
    void arraysThatEachCallAllocates() {
        double[] x = this.x;
        same(() -> floats(COUNT, i -> blend(i, i % 11)[i % 3]));
        same(() -> doubles(20, i -> determinant(Arrays.copyOfRange(x, i, i + 16), 1 + i % 4)));
    }

    static double cofactors(double[][] m) {
        if (m.length == 1) return m[0][0];
        double total = 0;
        for (int skipped = 0; skipped < m.length; skipped++) {
            double[][] minor = new double[m.length - 1][m.length - 1];
            for (int row = 1; row < m.length; row++) {
                for (int k = 0; k < minor.length; k++) minor[row - 1][k] = m[row][k < skipped ? k : k + 1];
            }
            total += (1 - skipped % 2 * 2) * m[0][skipped] * cofactors(minor);
        }
        return total;
    }

    @Test
    void matricesThatEachCallAllocates() {
        double[] x = this.x;
        sameInLaunches(1, () -> doubles(20, i -> {
            double[][] m = new double[2 + i % 3][2 + i % 3];
            for (int k = 0; k < m.length * m.length; k++) m[k / m.length][k % m.length] = x[i + k];
            return cofactors(m);
        }));
    }

    static int checked(int[] table, int n) {
        if (n == 77) throw new IllegalArgumentException("reached " + n);
        return n <= 1 ? table[n] : 1 + checked(table, n % 2 == 0 ? n / 2 : n - 3);
    }

    static int retried(int n) {
        if (n % 5 == 0) throw new IllegalStateException("five");
        try {
            return n < 3 ? 10 / (n - 1) : 2 * retried(n - 2) + 1;
        } catch (ArithmeticException e) {
            return n;
        } catch (IllegalStateException e) {
            if (n % 3 == 0) throw e;
            return retried(n - 1) - 7;
        }
    }

    @Test
    void exceptionsFromDeepInside() {
        int[] table = {4, 5}, shorter = {4};
        sameFault(IllegalArgumentException.class, () -> ints(200, i -> checked(table, 2 * i)));
        sameFault(ArrayIndexOutOfBoundsException.class, () -> ints(COUNT, i -> checked(shorter, i + 6)));
        same(() -> ints(200, i -> {
            try {
                return checked(shorter, i) + retried(i % 23);
            } catch (RuntimeException e) {
                return -i;
            }
        }));
        sameFault(IllegalStateException.class, () -> ints(4, i -> retried(16 + i) + retried(24 + i)));
    }

    @Test
    void pastTheDepthNothingIsWritten() {
        long[] out = new long[COUNT];
        String message = refused(Reason.RECURSION, () -> {
            for (int i = 0; i < out.length; i++) out[i] = sumTo(i == 60 ? 2049 : i);
            return out;
        }).getMessage();
        assertTrue(message.contains("RecursionTest.sumTo recurses more than 2048 calls deep"), message);
        same(() -> longs(2, i -> sumTo(2047 + i)));
    }

    @Test
    void aRecursionThatNeverEndsFails() {
        refused(Reason.RECURSION, () -> ints(2, i -> countDown(-i, 0)));
        refused(Reason.RECURSION, () -> ints(2, RecursionTest::endless));
    }

    static int endless(int n) {
        return endless(n + 1) * n;
    }

    static void scale(double[] v, int from, int until, int leaf) {
        if (until - from > leaf) {
            scale(v, from, from + until >>> 1, leaf);
            scale(v, from + until >>> 1, until, leaf);
        } else {
            for (int i = from; i < until; i++) v[i] *= 3;
        }
    }

    static double pairwise(double[] v, int from, int until) {
        if (until - from > 300) return pairwise(v, from, from + until >>> 1) + pairwise(v, from + until >>> 1, until);
        double total = 0;
        for (int i = from; i < until; i++) total += v[i];
        return total;
    }

    static float[] smoothed(float[] fine) {
        if (fine.length < 100) return fine;
        float[] coarse = smoothed(floats(fine.length / 2, i -> fine[2 * i] + fine[2 * i + 1]));
        return floats(fine.length, i -> fine[i] + coarse[Math.min(i / 2, coarse.length - 1)]);
    }

    @Test
    void aroundParallelLoops() {
        double[] v = in.doubles(N);
        float[] fine = in.floats(N);
        int leaf = in.opaque(200);
        sameInLaunches(8, () -> {
            scale(v, 0, v.length, leaf);
            return v;
        });
        same(() -> pairwise(v, 0, v.length));
        same(() -> smoothed(fine));
        sameEffect(() -> {
            for (int step = 0; step < 3; step++) scale(v, step, v.length, leaf);
        });
        float[] wide = in.floats(20_000);
        same(() -> {
            float[] level = wide;
            for (int cycle = 0; cycle < 2; cycle++) level = smoothed(level);
            return level;
        });
    }

    @Test
    void inAGridsThread() {
        long[] out = new long[64];
        sameEffect(() -> Grid.of(64).block(32).run(thread -> out[thread.globalIdx] = fib(thread.globalIdx % 9)));
    }
}
