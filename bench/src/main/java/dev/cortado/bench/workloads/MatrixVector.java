package dev.cortado.bench.workloads;

/** A square matrix times a vector. */
final class MatrixVector extends Workload {
    private final int n;
    private final Operand<float[]> a;
    private final Operand<float[]> x;
    private final Operand<float[]> y;

    MatrixVector(int n) {
        this.n = n;
        a = input(Data.floats(n * n, 1));
        x = input(Data.floats(n, 2));
        y = new Operand<>(new float[n]);
    }

    static void multiply(float[] a, float[] x, float[] y, int n, int from, int until) {
        for (int i = from; i < until; i++) {
            float sum = 0;
            for (int j = 0; j < n; j++) {
                sum += a[i * n + j] * x[j];
            }
            y[i] = sum;
        }
    }

    @Override
    void run(int from, int until) {
        multiply(a.array(), x.array(), y.array(), n, from, until);
    }

    @Override
    public int items() {
        return n;
    }

    @Override
    public Operand<?> output() {
        return y;
    }

    @Override
    public Cost cost() {
        return new Cost(4L * n * (n + 2), 2L * n * n);
    }
}
