package dev.cortado.ops;

/** What each call of cuSPARSE computes; see {@link Routines}. Only the library needs the width and the entry count. */
final class SparseRoutines {
    private SparseRoutines() {}

    static void spmv(int height, int width, int entries, float alpha, float beta, int[] rowStarts, int[] columns,
            float[] values, float[] x, float[] y) {
        spmm(height, width, entries, 1, alpha, beta, rowStarts, columns, values, x, y);
    }

    static void spmv(int height, int width, int entries, double alpha, double beta, int[] rowStarts, int[] columns,
            double[] values, double[] x, double[] y) {
        spmm(height, width, entries, 1, alpha, beta, rowStarts, columns, values, x, y);
    }

    static void spmm(int height, int width, int entries, int n, float alpha, float beta, int[] rowStarts,
            int[] columns, float[] values, float[] b, float[] c) {
        multiply(height, n, alpha, beta, rowStarts, columns, Vector.of(values), Vector.of(b), Vector.of(c));
    }

    static void spmm(int height, int width, int entries, int n, double alpha, double beta, int[] rowStarts,
            int[] columns, double[] values, double[] b, double[] c) {
        multiply(height, n, alpha, beta, rowStarts, columns, Vector.of(values), Vector.of(b), Vector.of(c));
    }

    private static void multiply(int height, int n, double alpha, double beta, int[] rowStarts, int[] columns,
            Vector values, Vector b, Vector c) {
        for (int at = 0; at < height * n; at++) {
            double sum = 0;
            for (int entry = rowStarts[at / n]; entry < rowStarts[at / n + 1]; entry++) {
                sum += values.get(entry) * b.get(columns[entry] * n + at % n);
            }
            c.blend(at, alpha * sum, beta);
        }
    }
}
