package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loops that find something: argmin and argmax, any, all, and the first or last match. */
class SearchTest extends DeviceTest {
    static int firstLeast(int[] a) {
        int best = Integer.MAX_VALUE, at = -1;
        for (int i = 0; i < a.length; i++) {
            if (a[i] < best) {
                best = a[i];
                at = i;
            }
        }
        return at;
    }

    record Peak(double value, int at) {}

    static Peak lastGreatest(double[] a) {
        double best = Double.NEGATIVE_INFINITY;
        int at = -1;
        for (int i = 0; i < a.length; i++) {
            if (a[i] >= best) {
                at = i;
                best = a[i];
            }
        }
        return new Peak(best, at);
    }

    static int greatestByIndex(float[] a) {
        int at = 0;
        for (int i = 1; i < a.length; i++) {
            if (a[i] > a[at]) at = i;
        }
        return at;
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 33, N, 70_001})
    void tiesGoWhereTheComparisonSendsThem(int n) {
        int[] few = in.ints(n, 0, 40);
        double[] edges = in.edgeDoubles(n);
        same(() -> firstLeast(few));
        same(() -> lastGreatest(edges));
    }

    @Test
    void nothingBeatsTheStart() {
        same(() -> firstLeast(ints(N, i -> Integer.MAX_VALUE)));
        same(() -> lastGreatest(doubles(N, i -> Double.NaN)));
    }

    @Test
    void argmaxThatKeepsOnlyTheIndex() {
        float[] a = in.edgeFloats(N);
        a[0] = 1;
        same(() -> greatestByIndex(a));
        a[0] = Float.NaN;
        same(() -> greatestByIndex(a));
    }

    @Test
    void argminOfADescendingLoop() {
        long[] a = in.longs(N);
        same(() -> {
            long best = 0;
            int at = -1;
            for (int i = N - 1; i >= 0; i--) {
                if (a[i] < best) {
                    best = a[i];
                    at = i;
                }
            }
            return at;
        });
    }

    static int indexOf(int[] a, int key, int limit) {
        for (int i = 0; i < limit; i++) {
            if (a[i] == key) return i;
        }
        return -1;
    }

    static boolean contains(int[] a, int key) {
        boolean found = false;
        for (int v : a) {
            if (v == key) {
                found = true;
                break;
            }
        }
        return found;
    }

    static boolean noneIs(int[] a, int key) {
        for (int v : a) {
            if (v == key) return false;
        }
        return true;
    }

    static int flags(int[] a, int key) {
        boolean any = false, all = true, lazyAny = false, lazyAll = true;
        for (int v : a) {
            any |= v == key;
            all &= v != key;
            lazyAny = lazyAny || v == key;
            lazyAll = lazyAll && v != key;
        }
        return (any ? 1 : 0) | (all ? 2 : 0) | (lazyAny ? 4 : 0) | (lazyAll ? 8 : 0);
    }

    static int lastIndexOf(int[] a, int key) {
        int at = -1;
        for (int i = 0; i < a.length; i++) {
            if (a[i] == key) at = i;
        }
        return at;
    }

    /** Each key from 0 to 399 appears two or three times. */
    private final int[] keys = ints(N, i -> i % 400);

    @ParameterizedTest
    @ValueSource(ints = {0, 230, 399, -1})
    void firstMatch(int key) {
        same(() -> indexOf(keys, key, N));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 230, -1})
    void lastMatch(int key) {
        same(() -> lastIndexOf(keys, key));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 399, -1})
    void anyAndAllThatLeaveEarly(int key) {
        same(() -> contains(keys, key));
        same(() -> noneIs(keys, key));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 399, -1})
    void anyAndAllInFlags(int key) {
        same(() -> flags(keys, key));
    }

    @Test
    void aFaultPastTheMatchNeverHappens() {
        same(() -> indexOf(keys, 77, N + 500));
        sameFault(ArrayIndexOutOfBoundsException.class, () -> indexOf(keys, -1, N + 500));
    }

    @Test
    void aMatchCarriesAValueOut() {
        same(() -> {
            for (int i = N - 1; i >= 0; i--) {
                int product = keys[i] * i;
                if (product % 97 == 3) return product * 0.5;
            }
            return -1.0;
        });
    }

    @Test
    void theSearchIsTheLoopsOwnTest() {
        same(() -> {
            int i = 0;
            while (i < keys.length && keys[i] != 321) i++;
            return i;
        });
    }

    @Test
    void nothingPastAnEarlyExitIsWrittenOrSummed() {
        same(() -> {
            for (int i = 0; i < N && keys[i] != 300; i++) keys[i] = -1;
            return keys;
        });
        same(() -> {
            int sum = 0;
            for (int v : keys) {
                if (v == 350) break;
                sum += v;
            }
            return sum;
        });
    }
}
