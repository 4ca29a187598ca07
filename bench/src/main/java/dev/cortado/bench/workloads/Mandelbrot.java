package dev.cortado.bench.workloads;

import java.util.Arrays;

/** The escape time of each point of a square grid. */
final class Mandelbrot extends Workload<int[]> {
    private static final int LIMIT = 256;

    Mandelbrot(int n) {
        super(n, new int[n * n]);
    }

    static void render(int[] steps, int n, int from, int until) {
        float scale = 3f / n;
        for (int row = from; row < until; row++) {
            for (int column = 0; column < n; column++) {
                float re = column * scale - 2.25f;
                float im = row * scale - 1.5f;
                float x = 0;
                float y = 0;
                int count = 0;
                while (count < LIMIT && x * x + y * y <= 4) {
                    float next = x * x - y * y + re;
                    y = 2 * x * y + im;
                    x = next;
                    count++;
                }
                steps[row * n + column] = count;
            }
        }
    }

    @Override
    void run(int from, int until) {
        render(out.array(), n, from, until);
    }

    /** Near the boundary, one rounding changes the count. */
    @Override
    public double tolerance(boolean fastMath) {
        return fastMath ? 0.05 : 0;
    }

    @Override
    public Cost cost() {
        return new Cost(4L * n * n, 8 * Arrays.stream(out.heap()).asLongStream().sum());
    }
}
