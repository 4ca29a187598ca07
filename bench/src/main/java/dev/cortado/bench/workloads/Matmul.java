package dev.cortado.bench.workloads;

import java.util.List;

/** The product of two square matrices, by the textbook triple loop. */
class Matmul extends Workload<float[]> {
    final Operand<float[]> a;
    final Operand<float[]> b;

    Matmul(int n) {
        super(n, new float[n * n]);
        a = input(Data.floats(n * n, 1));
        b = input(Data.floats(n * n, 2));
    }

    static void multiply(float[] a, float[] b, float[] c, int n, int from, int until) {
        for (int i = from; i < until; i++) {
            for (int j = 0; j < n; j++) {
                float sum = 0;
                for (int k = 0; k < n; k++) {
                    sum += a[i * n + k] * b[k * n + j];
                }
                c[i * n + j] = sum;
            }
        }
    }

    @Override
    void run(int from, int until) {
        multiply(a.array(), b.array(), out.array(), n, from, until);
    }

    @Override
    public List<Range> jvmRanges() {
        return sample(n, 32);
    }

    @Override
    public Cost cost() {
        return new Cost(12L * n * n, 2L * n * n * n);
    }
}
