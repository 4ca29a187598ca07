package dev.cortado.bench.workloads;

/** A banded matrix in compressed sparse rows, of 9 to 55 entries each, times a vector. */
final class SparseMatrixVector extends Workload<float[]> {
    private final Operand<int[]> starts;
    private final Operand<int[]> columns;
    private final Operand<float[]> values;
    private final Operand<float[]> x;

    SparseMatrixVector(int n) {
        super(n, new float[n]);
        starts = input(Data.ints(n + 1, row -> 32 * row + (row == 0 || row == n ? 0 : Data.bits(row) % 24)));
        columns = input(Data.ints(32 * n, k -> (k / 32 + k % 64 * 97 + Data.bits(k) % 96) % n));
        values = input(Data.floats(32 * n, 1));
        x = input(Data.floats(n, 2));
    }

    static void multiply(int[] starts, int[] columns, float[] values, float[] x, float[] y, int from, int until) {
        for (int row = from; row < until; row++) {
            float sum = 0;
            for (int k = starts[row]; k < starts[row + 1]; k++) {
                sum += values[k] * x[columns[k]];
            }
            y[row] = sum;
        }
    }

    @Override
    void run(int from, int until) {
        multiply(starts.array(), columns.array(), values.array(), x.array(), out.array(), from, until);
    }

    @Override
    public Cost cost() {
        return new Cost((32 * 8L + 12) * n, 32 * 2L * n);
    }
}
