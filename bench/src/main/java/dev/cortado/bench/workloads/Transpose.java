package dev.cortado.bench.workloads;

/** The transpose of a square matrix. */
final class Transpose extends Workload {
    private final int n;
    private final Operand<float[]> a;
    private final Operand<float[]> out;

    Transpose(int n) {
        this.n = n;
        a = input(Data.floats(n * n, 1));
        out = new Operand<>(new float[n * n]);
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
    public int items() {
        return n;
    }

    @Override
    public Operand<?> output() {
        return out;
    }

    @Override
    public Cost cost() {
        return new Cost(8L * n * n, 0);
    }
}
