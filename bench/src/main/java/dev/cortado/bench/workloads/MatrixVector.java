package dev.cortado.bench.workloads;

/** A square matrix times a vector. */
final class MatrixVector extends Workload<float[]> {
    private final Operand<float[]> a;
    private final Operand<float[]> x;

    MatrixVector(int n) {
        super(n, new float[n]);
        a = input(Data.floats(n * n, 1));
        x = input(Data.floats(n, 2));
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
        multiply(a.array(), x.array(), out.array(), n, from, until);
    }

    @Override
    public Cost cost() {
        return new Cost(4L * n * (n + 2), 2L * n * n);
    }
}
