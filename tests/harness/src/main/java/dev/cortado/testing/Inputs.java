package dev.cortado.testing;

import java.util.Random;

/** Seeded arrays, rich in the values that compilers get wrong. */
public final class Inputs {
    private static final int[] INTS = {0, 1, -1, 31, 32, 33, 64, -128, 255, Integer.MIN_VALUE, Integer.MAX_VALUE};
    private static final double[] DOUBLES = {
        0.0, -0.0, 0.5, -0.5, 2.5, 0.49999997f, 1e-40, Double.MIN_VALUE, 3e9, -1e19, 1e300,
        Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
    };

    private final Random random = new Random(2026);

    /** Returns {@code value}, which javac then cannot fold into the work, so that it is known only at submit. */
    public int opaque(int value) {
        return value;
    }

    /** The whole range, a third of them edge values. */
    public int[] ints(int n) {
        return random.ints(n).map(v -> v % 3 == 0 ? edgeInt() : v).toArray();
    }

    public int[] ints(int n, int from, int until) {
        return random.ints(n, from, until).toArray();
    }

    /** Each of {@code 0..n-1} once. */
    public int[] permutation(int n) {
        int[] order = new int[n];
        for (int i = 0; i < n; i++) {
            int slot = random.nextInt(i + 1);
            order[i] = order[slot];
            order[slot] = i;
        }
        return order;
    }

    /** The whole range, a third of them edge values in either half. */
    public long[] longs(int n) {
        return random.longs(n).map(v -> v % 3 == 0 ? (long) edgeInt() << (v & 32) : v).toArray();
    }

    public byte[] bytes(int n) {
        byte[] bytes = new byte[n];
        random.nextBytes(bytes);
        return bytes;
    }

    public short[] shorts(int n) {
        short[] shorts = new short[n];
        for (int i = 0; i < n; i++) shorts[i] = (short) random.nextInt();
        return shorts;
    }

    public char[] chars(int n) {
        char[] chars = new char[n];
        for (int i = 0; i < n; i++) chars[i] = (char) random.nextInt();
        return chars;
    }

    public boolean[] booleans(int n) {
        boolean[] booleans = new boolean[n];
        for (int i = 0; i < n; i++) booleans[i] = random.nextBoolean();
        return booleans;
    }

    /** Uniform in [0, 1). */
    public float[] floats(int n) {
        float[] floats = new float[n];
        for (int i = 0; i < n; i++) floats[i] = random.nextFloat();
        return floats;
    }

    /** Uniform in [0, 1). */
    public double[] doubles(int n) {
        return random.doubles(n).toArray();
    }

    /** Half of them NaN, infinities, signed zeros, subnormals, ties and huge values. */
    public double[] edgeDoubles(int n) {
        double[] doubles = new double[n];
        for (int i = 0; i < n; i++) doubles[i] = edgeDouble();
        return doubles;
    }

    /** As {@link #edgeDoubles}, rounded to float. */
    public float[] edgeFloats(int n) {
        float[] floats = new float[n];
        for (int i = 0; i < n; i++) floats[i] = (float) edgeDouble();
        return floats;
    }

    private int edgeInt() {
        return INTS[random.nextInt(INTS.length)];
    }

    private double edgeDouble() {
        return random.nextBoolean() ? DOUBLES[random.nextInt(DOUBLES.length)] : random.nextGaussian() * 100;
    }
}
