package dev.cortado.bench.workloads;

/** A square image filtered with 5 by 5 weights, its edges clamped. */
final class Convolution extends Workload<float[]> {
    static final int TAPS = 5;

    private final Operand<float[]> image;
    private final Operand<float[]> weights;

    Convolution(int n) {
        super(n, new float[n * n]);
        image = input(Data.floats(n * n, 1));
        weights = input(Data.floats(TAPS * TAPS, 2));
    }

    static void convolve(float[] image, float[] weights, float[] out, int n, int from, int until) {
        for (int y = from; y < until; y++) {
            for (int x = 0; x < n; x++) {
                float sum = 0;
                for (int dy = 0; dy < TAPS; dy++) {
                    for (int dx = 0; dx < TAPS; dx++) {
                        int row = Math.min(Math.max(y + dy - TAPS / 2, 0), n - 1);
                        int column = Math.min(Math.max(x + dx - TAPS / 2, 0), n - 1);
                        sum += weights[dy * TAPS + dx] * image[row * n + column];
                    }
                }
                out[y * n + x] = sum;
            }
        }
    }

    @Override
    void run(int from, int until) {
        convolve(image.array(), weights.array(), out.array(), n, from, until);
    }

    @Override
    public Cost cost() {
        return new Cost(8L * n * n, 2L * TAPS * TAPS * n * n);
    }
}
