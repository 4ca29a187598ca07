package dev.cortado.bench.workloads;

import java.util.Arrays;
import java.util.List;

/** The same product in i-k-j order, which is how one writes it for a CPU's caches. */
final class MatmulByRows extends Matmul {
    MatmulByRows(int n) {
        super(n);
    }

    static void accumulate(float[] a, float[] b, float[] c, int n, int from, int until) {
        for (int i = from; i < until; i++) {
            for (int k = 0; k < n; k++) {
                float scale = a[i * n + k];
                for (int j = 0; j < n; j++) {
                    c[i * n + j] += scale * b[k * n + j];
                }
            }
        }
    }

    @Override
    void run(int from, int until) {
        Arrays.fill(out.array(), from * n, until * n, 0);
        accumulate(a.array(), b.array(), out.array(), n, from, until);
    }

    @Override
    public List<Range> jvmRanges() {
        return sample(n, 256);
    }
}
