package dev.cortado.bench.workloads;

/** A scaled vector plus another. */
final class Saxpy extends Workload<float[]> {
    private final Operand<float[]> x;
    private final Operand<float[]> y;

    Saxpy(int n) {
        super(n, new float[n]);
        x = input(Data.floats(n, 1));
        y = input(Data.floats(n, 2));
    }

    static void saxpy(float alpha, float[] x, float[] y, float[] out, int from, int until) {
        for (int i = from; i < until; i++) {
            out[i] = alpha * x[i] + y[i];
        }
    }

    @Override
    void run(int from, int until) {
        saxpy(1.5f, x.array(), y.array(), out.array(), from, until);
    }

    @Override
    public Cost cost() {
        return new Cost(12L * n, 2L * n);
    }
}
