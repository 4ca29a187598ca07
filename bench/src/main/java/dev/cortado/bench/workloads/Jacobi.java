package dev.cortado.bench.workloads;

import java.util.List;

/** Time steps of a five-point stencil over two swapped grids. Its floor reads and writes the grid at each step. */
final class Jacobi extends Workload<float[]> {
    /** Even, so that the last step writes the output. */
    private static final int STEPS = 50;

    private final Operand<float[]> start;

    Jacobi(int n) {
        super(n, new float[n * n]);
        start = input(Data.floats(n * n, 1));
    }

    static void step(float[] now, float[] next, int n, int from, int until) {
        for (int y = from; y < until; y++) {
            for (int x = 1; x < n - 1; x++) {
                int at = y * n + x;
                next[at] = 0.25f * (now[at - n] + now[at + n] + now[at - 1] + now[at + 1]);
            }
        }
    }

    private interface Step {
        void apply(float[] now, float[] next);
    }

    private static void relax(float[] start, float[] out, Step step) {
        System.arraycopy(start, 0, out, 0, start.length);
        float[] now = out;
        float[] next = start.clone();
        for (int t = 0; t < STEPS; t++) {
            step.apply(now, next);
            float[] held = now;
            now = next;
            next = held;
        }
    }

    @Override
    void run(int from, int until) {
        relax(start.array(), out.array(), (now, next) -> step(now, next, n, from + 1, until - 1));
    }

    @Override
    public void runOnJvm() {
        List<Range> interior = split(n - 2);
        relax(start.heap(), out.heap(), (now, next) ->
                interior.parallelStream().forEach(rows -> step(now, next, n, rows.from() + 1, rows.until() + 1)));
    }

    @Override
    public Cost cost() {
        return new Cost(8L * STEPS * n * n, 4L * STEPS * n * n);
    }
}
