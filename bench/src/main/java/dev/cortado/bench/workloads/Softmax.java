package dev.cortado.bench.workloads;

/** The softmax of each row of a square matrix. Its floor counts bytes alone. */
final class Softmax extends Workload<float[]> {
    private final Operand<float[]> a;

    Softmax(int n) {
        super(n, new float[n * n]);
        a = input(Data.floats(n * n, 1));
    }

    static void softmax(float[] a, float[] out, int n, int from, int until) {
        for (int i = from; i < until; i++) {
            float max = Float.NEGATIVE_INFINITY;
            for (int j = 0; j < n; j++) {
                max = Math.max(max, a[i * n + j]);
            }
            float sum = 0;
            for (int j = 0; j < n; j++) {
                float e = (float) Math.exp(a[i * n + j] - max);
                out[i * n + j] = e;
                sum += e;
            }
            for (int j = 0; j < n; j++) {
                out[i * n + j] /= sum;
            }
        }
    }

    @Override
    void run(int from, int until) {
        softmax(a.array(), out.array(), n, from, until);
    }

    /** Math.exp may differ in the last place of the double, which now and then changes the float. */
    @Override
    public double tolerance(boolean fastMath) {
        return fastMath ? 1e-4 : 1e-7;
    }

    @Override
    public Cost cost() {
        return new Cost(8L * n * n, 0);
    }
}
