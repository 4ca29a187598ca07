package dev.cortado.internal.models;

import java.util.function.IntPredicate;

/** The searches behind {@code Arrays.equals}, {@code compare} and {@code mismatch}, an element at a time. */
final class ArraysSupportModel {
    private ArraysSupportModel() {}

    public static int mismatch(int[] a, int[] b, int length) {
        return mismatch(a, 0, b, 0, length);
    }

    public static int mismatch(int[] a, int aFrom, int[] b, int bFrom, int length) {
        return first(length, i -> a[aFrom + i] != b[bFrom + i]);
    }

    public static int mismatch(long[] a, long[] b, int length) {
        return mismatch(a, 0, b, 0, length);
    }

    public static int mismatch(long[] a, int aFrom, long[] b, int bFrom, int length) {
        return first(length, i -> a[aFrom + i] != b[bFrom + i]);
    }

    public static int mismatch(double[] a, double[] b, int length) {
        return mismatch(a, 0, b, 0, length);
    }

    public static int mismatch(double[] a, int aFrom, double[] b, int bFrom, int length) {
        return first(length, i -> Double.compare(a[aFrom + i], b[bFrom + i]) != 0);
    }

    public static int mismatch(float[] a, float[] b, int length) {
        return mismatch(a, 0, b, 0, length);
    }

    public static int mismatch(float[] a, int aFrom, float[] b, int bFrom, int length) {
        return first(length, i -> Float.compare(a[aFrom + i], b[bFrom + i]) != 0);
    }

    public static int mismatch(short[] a, short[] b, int length) {
        return mismatch(a, 0, b, 0, length);
    }

    public static int mismatch(short[] a, int aFrom, short[] b, int bFrom, int length) {
        return first(length, i -> a[aFrom + i] != b[bFrom + i]);
    }

    public static int mismatch(char[] a, char[] b, int length) {
        return mismatch(a, 0, b, 0, length);
    }

    public static int mismatch(char[] a, int aFrom, char[] b, int bFrom, int length) {
        return first(length, i -> a[aFrom + i] != b[bFrom + i]);
    }

    public static int mismatch(byte[] a, byte[] b, int length) {
        return mismatch(a, 0, b, 0, length);
    }

    public static int mismatch(byte[] a, int aFrom, byte[] b, int bFrom, int length) {
        return first(length, i -> a[aFrom + i] != b[bFrom + i]);
    }

    public static int mismatch(boolean[] a, boolean[] b, int length) {
        return mismatch(a, 0, b, 0, length);
    }

    public static int mismatch(boolean[] a, int aFrom, boolean[] b, int bFrom, int length) {
        return first(length, i -> a[aFrom + i] != b[bFrom + i]);
    }

    private static int first(int length, IntPredicate differs) {
        for (int i = 0; i < length; i++) {
            if (differs.test(i)) {
                return i;
            }
        }
        return -1;
    }
}
