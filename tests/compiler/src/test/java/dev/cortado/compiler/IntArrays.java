package dev.cortado.compiler;

/** Small kernels that several tests use as steps. */
final class IntArrays {
    private IntArrays() {}

    static int sum(int[] a) {
        int sum = 0;
        for (int v : a) sum += v;
        return sum;
    }

    static int[] add(int[] a, int[] b, int[] out) {
        for (int i = 0; i < out.length; i++) out[i] = a[i] + b[i];
        return out;
    }
}
