package dev.cortado.compiler;

import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;

/** Parallel loops that fill a new array from a function of the index, so that a test can be one expression. */
final class Tabulate {
    private Tabulate() {}

    interface IntToFloatFunction {
        float applyAsFloat(int index);
    }

    static int[] ints(int n, IntUnaryOperator element) {
        int[] out = new int[n];
        for (int i = 0; i < n; i++) out[i] = element.applyAsInt(i);
        return out;
    }

    static long[] longs(int n, IntToLongFunction element) {
        long[] out = new long[n];
        for (int i = 0; i < n; i++) out[i] = element.applyAsLong(i);
        return out;
    }

    static float[] floats(int n, IntToFloatFunction element) {
        float[] out = new float[n];
        for (int i = 0; i < n; i++) out[i] = element.applyAsFloat(i);
        return out;
    }

    static double[] doubles(int n, IntToDoubleFunction element) {
        double[] out = new double[n];
        for (int i = 0; i < n; i++) out[i] = element.applyAsDouble(i);
        return out;
    }
}
