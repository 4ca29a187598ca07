package dev.cortado.bench.workloads;

/** The transpose of a square matrix. */
final class Transpose extends Workload<float[]> {
    private final Operand<float[]> a;

    Transpose(int n) {
        super(n, new float[n * n]);
        a = input(Data.floats(n * n, 1));
    }

    static void transpose(float[] a, float[] out, int n, int from, int until) {
        for (int i = from; i < until; i++) {
            for (int j = 0; j < n; j++) {
                out[j * n + i] = a[i * n + j];
            }
        }
    }

    @Override
    void run(int from, int until) {
        transpose(a.array(), out.array(), n, from, until);
    }

    @Override
    public Cost cost() {
        return new Cost(8L * n * n, 0);
    }
}
