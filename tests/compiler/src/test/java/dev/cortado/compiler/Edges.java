package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;

/** Operands at which an instruction's behaviour changes. A type's left and right arrays hold every pair of them. */
final class Edges {
    private static final int VALUES = 32;
    static final int PAIRS = VALUES * VALUES;

    private static final int[] INTS = {
        0, 1, -1, 2, -2, 3, 7, -7, 31, 32, 33, 63, 64, 127, 128, -128, -129, 255, 256, 32767, 32768, 65535, 46341,
        (1 << 24) + 1, -(1 << 24) - 3, 1 << 30, 0x5555_5555, 0xdead_beef, Integer.MAX_VALUE - 64, Integer.MAX_VALUE,
        Integer.MIN_VALUE + 1, Integer.MIN_VALUE
    };
    private static final long[] LONGS = {
        0, 1, -1, 2, -2, 3, 7, -7, 31, 32, 63, 64, 65, 255, -256, Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 31,
        (1L << 32) - 1, 1L << 32, -(1L << 32), 3_037_000_500L, (1L << 53) + 1, -(1L << 53) - 3,
        (1L << 60) + (1L << 36) + 1, 1L << 62, 0x5555_5555_5555_5555L, 0xdead_beef_cafe_f00dL, Long.MAX_VALUE - 512,
        Long.MAX_VALUE, Long.MIN_VALUE + 1, Long.MIN_VALUE
    };
    private static final float[] FLOATS = {
        0f, -0f, 1f, -1f, 0.1f, 0.5f, -0.5f, 0.49999997f, 1.5f, 2.5f, -2.5f, 3f, -7.25f, 1.0000001f, 300.7f, -40000.5f,
        8388609f, 0x1p31f, -0x1p31f, 0x1.fffffep30f, 0x1p63f, -0x1p63f, 1e30f, 1e-30f, Float.MIN_VALUE, -1e-40f,
        Float.MIN_NORMAL, Float.MAX_VALUE, -Float.MAX_VALUE, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, Float.NaN
    };
    private static final double[] DOUBLES = {
        0.0, -0.0, 1, -1, 0.1, 0.5, -0.5, 0.49999999999999994, 1.5, 2.5, -2.5, 3, -7.25, 1 + 0x1p-24, 300.7, 0x1p-150,
        0x1p52 + 1, 0x1p31, -0x1p31 - 1, 0x1p31 - 0.5, 0x1p63, -0x1p63, 1e300, 1e-40, Double.MIN_VALUE, -1e-310,
        Double.MIN_NORMAL, Double.MAX_VALUE, 0x1.ffffffp127, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY,
        Double.NaN
    };

    private Edges() {}

    static int[] leftInts() {
        return ints(PAIRS, i -> INTS[i / VALUES]);
    }

    static int[] rightInts() {
        return ints(PAIRS, i -> INTS[i % VALUES]);
    }

    static long[] leftLongs() {
        return longs(PAIRS, i -> LONGS[i / VALUES]);
    }

    static long[] rightLongs() {
        return longs(PAIRS, i -> LONGS[i % VALUES]);
    }

    static float[] leftFloats() {
        return floats(PAIRS, i -> FLOATS[i / VALUES]);
    }

    static float[] rightFloats() {
        return floats(PAIRS, i -> FLOATS[i % VALUES]);
    }

    static double[] leftDoubles() {
        return doubles(PAIRS, i -> DOUBLES[i / VALUES]);
    }

    static double[] rightDoubles() {
        return doubles(PAIRS, i -> DOUBLES[i % VALUES]);
    }
}
