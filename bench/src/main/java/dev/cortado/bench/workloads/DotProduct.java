package dev.cortado.bench.workloads;

/** The dot product of two vectors. */
final class DotProduct extends Workload {
    private final int n;
    private final Operand<float[]> x;
    private final Operand<float[]> y;
    private final Operand<float[]> out;

    DotProduct(int n) {
        this.n = n;
        x = input(Data.floats(n, 1));
        y = input(Data.floats(n, 2));
        out = new Operand<>(new float[1]);
    }

    static float dot(float[] x, float[] y, int from, int until) {
        float sum = 0;
        for (int i = from; i < until; i++) {
            sum += x[i] * y[i];
        }
        return sum;
    }

    @Override
    void run(int from, int until) {
        out.array()[0] = dot(x.array(), y.array(), from, until);
    }

    @Override
    public void runOnJvm() {
        out.heap()[0] = (float) jvmRanges().parallelStream()
                .mapToDouble(range -> dot(x.heap(), y.heap(), range.from(), range.until()))
                .sum();
    }

    /** Both sides regroup the sum. */
    @Override
    public double tolerance(boolean fastMath) {
        return 1e-4;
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
        return new Cost(8L * n, 2L * n);
    }
}
