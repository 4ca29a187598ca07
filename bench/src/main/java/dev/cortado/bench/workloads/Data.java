package dev.cortado.bench.workloads;

import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** Seeded data, made on all cores. The CUDA C references make the same. */
public final class Data {
    private Data() {}

    /** SplitMix64's output function, as {@code random_bits} in bench.cuh. */
    public static int random(long index) {
        long z = (index + 1) * 0x9e3779b97f4a7c15L;
        z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L;
        z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
        return (int) (z ^ (z >>> 31));
    }

    /** The upper 24 bits of {@link #random}, which a float holds exactly. */
    static int bits(long index) {
        return random(index) >>> 8;
    }

    /** In [0, 1), as {@code Uniform} in workloads.cuh. */
    static float uniform(int seed, int index) {
        return bits(((long) seed << 32) + index) * 0x1p-24f;
    }

    static float[] floats(int length, int seed) {
        float[] floats = new float[length];
        Workload.split(length).parallelStream().forEach(range -> {
            for (int i = range.from(); i < range.until(); i++) {
                floats[i] = uniform(seed, i);
            }
        });
        return floats;
    }

    static double[] doubles(int length, int seed, double low, double high) {
        double[] doubles = new double[length];
        Arrays.parallelSetAll(doubles, i -> low + (high - low) * uniform(seed, i));
        return doubles;
    }

    public static int[] ints(int length, IntUnaryOperator element) {
        int[] ints = new int[length];
        Arrays.parallelSetAll(ints, element);
        return ints;
    }
}
