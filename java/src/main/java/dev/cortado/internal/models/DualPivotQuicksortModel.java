package dev.cortado.internal.models;

import dev.cortado.ops.Columns;
import java.util.Arrays;
import java.util.function.BiPredicate;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;

/** The sorts behind {@code Arrays.sort}: a radix sort by the whole device, or a Shell sort within a loop. */
final class DualPivotQuicksortModel {
    private DualPivotQuicksortModel() {}

    public static void sort(int[] a, int parallelism, int from, int until) {
        sortInts(from, until, i -> a[i], (i, key) -> a[i] = key);
    }

    public static void sort(long[] a, int parallelism, int from, int until) {
        sortLongs(from, until, i -> a[i], (i, key) -> a[i] = key);
    }

    public static void sort(float[] a, int parallelism, int from, int until) {
        sortInts(from, until, i -> flipIfNegative(Float.floatToIntBits(a[i])),
                (i, key) -> a[i] = Float.intBitsToFloat(flipIfNegative(key)));
    }

    public static void sort(double[] a, int parallelism, int from, int until) {
        sortLongs(from, until, i -> flipIfNegative(Double.doubleToLongBits(a[i])),
                (i, key) -> a[i] = Double.longBitsToDouble(flipIfNegative(key)));
    }

    public static void sort(short[] a, int from, int until) {
        sortInts(from, until, i -> a[i], (i, key) -> a[i] = key.shortValue());
    }

    public static void sort(char[] a, int from, int until) {
        sortInts(from, until, i -> a[i], (i, key) -> a[i] = (char) key.intValue());
    }

    public static void sort(byte[] a, int from, int until) {
        sortInts(from, until, i -> a[i], (i, key) -> a[i] = key.byteValue());
    }

    private static void sortInts(int from, int until, IntUnaryOperator keys, Setter<Integer> setter) {
        if (isForOneThread()) {
            shellSort(from, until, keys::applyAsInt, setter, (x, y) -> x > y);
            return;
        }
        int[] unsorted = new int[until - from];
        Arrays.setAll(unsorted, i -> keys.applyAsInt(from + i));
        int[] sorted = Columns.sorted(unsorted);
        for (int i = 0; i < unsorted.length; i++) {
            setter.set(from + i, sorted[i]);
        }
    }

    private static void sortLongs(int from, int until, IntToLongFunction keys, Setter<Long> setter) {
        if (isForOneThread()) {
            shellSort(from, until, keys::applyAsLong, setter, (x, y) -> x > y);
            return;
        }
        long[] unsorted = new long[until - from];
        Arrays.setAll(unsorted, i -> keys.applyAsLong(from + i));
        long[] sorted = Columns.sorted(unsorted);
        for (int i = 0; i < unsorted.length; i++) {
            setter.set(from + i, sorted[i]);
        }
    }

    private static boolean isForOneThread() {
        return Translation.isInLoop() || !Translation.isSubmitted();
    }

    /** It needs no stack and no second array, and is an insertion sort up to 17 elements. */
    private static <K> void shellSort(int from, int until, IntFunction<K> keys, Setter<K> setter,
            BiPredicate<K, K> isAfter) {
        int gap = 1;
        while (gap < (until - from) / 9) {
            gap = 3 * gap + 1;
        }
        for (; gap > 0; gap /= 3) {
            for (int next = from + gap; next < until; next++) {
                K key = keys.apply(next);
                int hole = next;
                while (hole - gap >= from && isAfter.test(keys.apply(hole - gap), key)) {
                    setter.set(hole, keys.apply(hole - gap));
                    hole -= gap;
                }
                setter.set(hole, key);
            }
        }
    }

    /** Turns the bits of a float into an integer in the order of {@link Float#compare}, and back. */
    private static int flipIfNegative(int bits) {
        return bits ^ (bits >> 31 >>> 1);
    }

    private static long flipIfNegative(long bits) {
        return bits ^ (bits >> 63 >>> 1);
    }

    private interface Setter<K> {
        void set(int index, K key);
    }
}
