package dev.cortado.bench.workloads;

import dev.cortado.GpuKernel;

/** The dot product of two vectors. In Java's order a float total of so many terms would stop growing. */
final class DotProduct extends Workload<float[]> {
    private final Operand<float[]> x;
    private final Operand<float[]> y;

    DotProduct(int n) {
        super(n, new float[1]);
        x = input(Data.floats(n, 1));
        y = input(Data.floats(n, 2));
    }

    @GpuKernel(reassociate = true)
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
    public Cost cost() {
        return new Cost(8L * n, 2L * n);
    }
}
