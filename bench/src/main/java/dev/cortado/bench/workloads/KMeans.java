package dev.cortado.bench.workloads;

/** The nearest centre to each point: the assignment step of k-means. */
final class KMeans extends Workload<int[]> {
    private final int k;
    private final int dimensions;
    private final Operand<float[]> points;
    private final Operand<float[]> centres;

    KMeans(int n) {
        super(n, new int[n]);
        k = 64;
        dimensions = 16;
        points = input(Data.floats(n * dimensions, 1));
        centres = input(Data.floats(k * dimensions, 2));
    }

    static void assign(float[] points, float[] centres, int[] nearest, int k, int dimensions, int from, int until) {
        for (int p = from; p < until; p++) {
            float least = Float.MAX_VALUE;
            int best = 0;
            for (int c = 0; c < k; c++) {
                float distance = 0;
                for (int d = 0; d < dimensions; d++) {
                    float difference = points[p * dimensions + d] - centres[c * dimensions + d];
                    distance += difference * difference;
                }
                if (distance < least) {
                    least = distance;
                    best = c;
                }
            }
            nearest[p] = best;
        }
    }

    @Override
    void run(int from, int until) {
        assign(points.array(), centres.array(), out.array(), k, dimensions, from, until);
    }

    /** A near tie may go the other way. */
    @Override
    public double tolerance(boolean fastMath) {
        return fastMath ? 0.01 : 0;
    }

    @Override
    public Cost cost() {
        return new Cost(4L * n * (dimensions + 1), 3L * n * k * dimensions);
    }
}
