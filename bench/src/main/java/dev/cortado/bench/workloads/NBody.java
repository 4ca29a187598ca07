package dev.cortado.bench.workloads;

import java.util.List;

/** The acceleration of each body from all the others. A body is x, y, z and mass. */
final class NBody extends Workload<float[]> {
    private final Operand<float[]> bodies;

    NBody(int n) {
        super(n, new float[3 * n]);
        bodies = input(Data.floats(4 * n, 1));
    }

    static void accelerate(float[] bodies, float[] out, int n, int from, int until) {
        for (int i = from; i < until; i++) {
            float ax = 0;
            float ay = 0;
            float az = 0;
            for (int j = 0; j < n; j++) {
                float dx = bodies[4 * j] - bodies[4 * i];
                float dy = bodies[4 * j + 1] - bodies[4 * i + 1];
                float dz = bodies[4 * j + 2] - bodies[4 * i + 2];
                float inverse = 1 / (float) Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
                float pull = bodies[4 * j + 3] * inverse * inverse * inverse;
                ax += pull * dx;
                ay += pull * dy;
                az += pull * dz;
            }
            out[3 * i] = ax;
            out[3 * i + 1] = ay;
            out[3 * i + 2] = az;
        }
    }

    @Override
    void run(int from, int until) {
        accelerate(bodies.array(), out.array(), n, from, until);
    }

    @Override
    public List<Range> jvmRanges() {
        return sample(n, 2048);
    }

    @Override
    public Cost cost() {
        return new Cost(28L * n, 20L * n * n);
    }
}
