package dev.cortado.bench.workloads;

import dev.cortado.GpuExecutor;
import java.util.Map;

/** Three element-wise methods, each of which takes the array that the one before made. */
final class Chain extends Workload<float[]> {
    private final Operand<float[]> x;

    Chain(int n) {
        super(n, new float[n]);
        x = input(Data.floats(n, 1));
    }

    static float[] centre(float[] a, int from, int until) {
        float[] centred = new float[until - from];
        for (int i = 0; i < centred.length; i++) {
            centred[i] = 2 * a[from + i] - 1;
        }
        return centred;
    }

    static float[] cube(float[] a) {
        float[] cubes = new float[a.length];
        for (int i = 0; i < a.length; i++) {
            cubes[i] = a[i] * a[i] * a[i];
        }
        return cubes;
    }

    static int rectify(float[] a, float[] out, int from) {
        for (int i = 0; i < a.length; i++) {
            out[from + i] = Math.max(a[i], 0);
        }
        return a.length;
    }

    @Override
    void run(int from, int until) {
        rectify(cube(centre(x.array(), from, until)), out.array(), from);
    }

    @Override
    public Map<String, Runnable> alternatives(GpuExecutor gpu) {
        return Map.of("three chained submissions", () -> gpu.submit(() -> centre(x.array(), 0, n))
                .thenApplyGpu(Chain::cube)
                .thenApplyGpu(cubes -> rectify(cubes, out.array(), 0))
                .get());
    }

    @Override
    public Cost cost() {
        return new Cost(8L * n, 5L * n);
    }
}
