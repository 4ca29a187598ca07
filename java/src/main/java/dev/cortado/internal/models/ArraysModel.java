package dev.cortado.internal.models;

import java.util.Arrays;
import java.util.Objects;
import java.util.function.DoubleBinaryOperator;
import java.util.function.IntBinaryOperator;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Streams over arrays, the parallel methods, and {@code equals} without its test for the same array. */
final class ArraysModel {
    private ArraysModel() {}

    public static IntStream stream(int[] array, int from, int until) {
        checkFromToBounds("java/util/Spliterators", array.length, from, until);
        return new IntPipeline(Flow.range(from, until).convert(i -> array[i]));
    }

    public static LongStream stream(long[] array, int from, int until) {
        checkFromToBounds("java/util/Spliterators", array.length, from, until);
        return new LongPipeline(Flow.range(from, until).convert(i -> array[i]));
    }

    public static DoubleStream stream(double[] array, int from, int until) {
        checkFromToBounds("java/util/Spliterators", array.length, from, until);
        return new DoublePipeline(Flow.range(from, until).convert(i -> array[i]));
    }

    public static <T> Stream<T> stream(T[] array, int from, int until) {
        checkFromToBounds("java/util/Spliterators", array.length, from, until);
        return new ObjectPipeline<>(Flow.range(from, until).convert(i -> array[i]));
    }

    public static void parallelSetAll(int[] array, IntUnaryOperator generator) {
        Arrays.setAll(array, generator);
    }

    public static void parallelSetAll(long[] array, IntToLongFunction generator) {
        Arrays.setAll(array, generator);
    }

    public static void parallelSetAll(double[] array, IntToDoubleFunction generator) {
        Arrays.setAll(array, generator);
    }

    public static <T> void parallelSetAll(T[] array, IntFunction<? extends T> generator) {
        Arrays.setAll(array, generator);
    }

    public static void parallelPrefix(int[] array, IntBinaryOperator operator) {
        parallelPrefix(array, 0, array.length, operator);
    }

    public static void parallelPrefix(int[] array, int from, int until, IntBinaryOperator operator) {
        Objects.requireNonNull(operator);
        rangeCheck("java/util/Arrays", array.length, from, until);
        if (from < until) {
            int total = array[from];
            for (int i = from + 1; i < until; i++) {
                total = operator.applyAsInt(total, array[i]);
                array[i] = total;
            }
        }
    }

    public static void parallelPrefix(long[] array, LongBinaryOperator operator) {
        parallelPrefix(array, 0, array.length, operator);
    }

    public static void parallelPrefix(long[] array, int from, int until, LongBinaryOperator operator) {
        Objects.requireNonNull(operator);
        rangeCheck("java/util/Arrays", array.length, from, until);
        if (from < until) {
            long total = array[from];
            for (int i = from + 1; i < until; i++) {
                total = operator.applyAsLong(total, array[i]);
                array[i] = total;
            }
        }
    }

    public static void parallelPrefix(double[] array, DoubleBinaryOperator operator) {
        parallelPrefix(array, 0, array.length, operator);
    }

    public static void parallelPrefix(double[] array, int from, int until, DoubleBinaryOperator operator) {
        Pipeline.requireOpenOrder();
        Objects.requireNonNull(operator);
        rangeCheck("java/util/Arrays", array.length, from, until);
        if (from < until) {
            double total = array[from];
            for (int i = from + 1; i < until; i++) {
                total = operator.applyAsDouble(total, array[i]);
                array[i] = total;
            }
        }
    }

    public static boolean equals(int @Nullable [] a, int @Nullable [] b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        return a.length == b.length && ArraysSupportModel.mismatch(a, b, a.length) < 0;
    }

    public static boolean equals(long @Nullable [] a, long @Nullable [] b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        return a.length == b.length && ArraysSupportModel.mismatch(a, b, a.length) < 0;
    }

    public static boolean equals(double @Nullable [] a, double @Nullable [] b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        return a.length == b.length && ArraysSupportModel.mismatch(a, b, a.length) < 0;
    }

    public static boolean equals(float @Nullable [] a, float @Nullable [] b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        return a.length == b.length && ArraysSupportModel.mismatch(a, b, a.length) < 0;
    }

    public static boolean equals(short @Nullable [] a, short @Nullable [] b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        return a.length == b.length && ArraysSupportModel.mismatch(a, b, a.length) < 0;
    }

    public static boolean equals(char @Nullable [] a, char @Nullable [] b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        return a.length == b.length && ArraysSupportModel.mismatch(a, b, a.length) < 0;
    }

    public static boolean equals(byte @Nullable [] a, byte @Nullable [] b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        return a.length == b.length && ArraysSupportModel.mismatch(a, b, a.length) < 0;
    }

    public static boolean equals(boolean @Nullable [] a, boolean @Nullable [] b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        return a.length == b.length && ArraysSupportModel.mismatch(a, b, a.length) < 0;
    }

    public static void parallelSort(int[] array) {
        Arrays.sort(array);
    }

    public static void parallelSort(int[] array, int from, int until) {
        Arrays.sort(array, from, until);
    }

    public static void parallelSort(long[] array) {
        Arrays.sort(array);
    }

    public static void parallelSort(long[] array, int from, int until) {
        Arrays.sort(array, from, until);
    }

    public static void parallelSort(double[] array) {
        Arrays.sort(array);
    }

    public static void parallelSort(double[] array, int from, int until) {
        Arrays.sort(array, from, until);
    }

    public static void parallelSort(float[] array) {
        Arrays.sort(array);
    }

    public static void parallelSort(float[] array, int from, int until) {
        Arrays.sort(array, from, until);
    }

    public static void parallelSort(short[] array) {
        Arrays.sort(array);
    }

    public static void parallelSort(short[] array, int from, int until) {
        Arrays.sort(array, from, until);
    }

    public static void parallelSort(char[] array) {
        Arrays.sort(array);
    }

    public static void parallelSort(char[] array, int from, int until) {
        Arrays.sort(array, from, until);
    }

    public static void parallelSort(byte[] array) {
        Arrays.sort(array);
    }

    public static void parallelSort(byte[] array, int from, int until) {
        Arrays.sort(array, from, until);
    }

    private static native void rangeCheck(String owner, int length, int from, int until);

    private static native void checkFromToBounds(String owner, int length, int from, int until);
}
