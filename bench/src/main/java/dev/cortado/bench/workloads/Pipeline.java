package dev.cortado.bench.workloads;

import java.util.Arrays;
import java.util.List;

/** Convolve, threshold and histogram, as three methods with temporary arrays between them. */
final class Pipeline extends Workload<int[]> {
    private final Operand<float[]> image;
    private final Operand<float[]> weights;

    Pipeline(int n) {
        super(n, new int[256]);
        image = input(Data.floats(n * n, 1));
        weights = input(Data.floats(Convolution.TAPS * Convolution.TAPS, 2));
    }

    static void threshold(float[] blurred, int[] levels, int from, int until) {
        for (int i = from; i < until; i++) {
            levels[i] = blurred[i] < 5 ? 0 : Math.min(255, (int) (20 * blurred[i]));
        }
    }

    static void histogram(int[] levels, int[] bins, int from, int until) {
        for (int i = from; i < until; i++) {
            bins[levels[i]]++;
        }
    }

    @Override
    void run(int from, int until) {
        float[] blurred = new float[n * n];
        Convolution.convolve(image.array(), weights.array(), blurred, n, from, until);
        int[] levels = new int[n * n];
        threshold(blurred, levels, from * n, until * n);
        Arrays.fill(out.array(), 0);
        histogram(levels, out.array(), from * n, until * n);
    }

    @Override
    public void runOnJvm() {
        float[] blurred = new float[n * n];
        int[] levels = new int[n * n];
        List<int[]> parts = jvmRanges().parallelStream().map(rows -> {
            int[] part = new int[256];
            Convolution.convolve(image.heap(), weights.heap(), blurred, n, rows.from(), rows.until());
            threshold(blurred, levels, rows.from() * n, rows.until() * n);
            histogram(levels, part, rows.from() * n, rows.until() * n);
            return part;
        }).toList();
        Arrays.setAll(out.heap(), level -> parts.stream().mapToInt(part -> part[level]).sum());
    }

    /** A pixel on the edge of a level may cross it. */
    @Override
    public double tolerance(boolean fastMath) {
        return fastMath ? 0.01 : 0;
    }

    @Override
    public Cost cost() {
        return new Cost(4L * n * n, 2L * Convolution.TAPS * Convolution.TAPS * n * n);
    }
}
