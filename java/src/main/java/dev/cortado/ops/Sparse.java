package dev.cortado.ops;

import static dev.cortado.ops.Shapes.apart;
import static dev.cortado.ops.Shapes.fits;
import static dev.cortado.ops.Shapes.positive;
import static dev.cortado.ops.Shapes.product;
import static dev.cortado.ops.Shapes.size;
import static dev.cortado.ops.Shapes.writes;

/**
 * Products with a matrix in compressed sparse rows, by cuSPARSE on a GPU.
 *
 * <p>Row {@code i} has the entries from {@code rowStarts[i]} up to {@code rowStarts[i + 1]}, each with its column in
 * {@code columns} and its value in {@code values}. A row's entries may be in any order. A matrix has at least one
 * column. Starts that do not rise from zero, a column outside the matrix, or a column that is twice in one row, are an
 * {@link IllegalArgumentException}. Indices in a {@code GpuArray} are checked once, and again only after they have been
 * written; those in a heap array are checked at each submission.
 */
public final class Sparse {
    private Sparse() {}

    /** {@code y = alpha A x + beta y}, where A is {@code m} by {@code n}. */
    public static void spmv(int m, int n, float alpha, int[] rowStarts, int[] columns, float[] values, float[] x,
            float beta, float[] y) {
        apart("y", y == values || y == x);
        int entries = checkMatrix(size("m", m), positive("n", n), rowStarts, columns, values.length);
        fits("x", x.length, n);
        fits("y", y.length, m);
        if (m > 0) {
            writes(y, m, beta == 0);
            SparseRoutines.spmv(m, n, entries, alpha, beta, rowStarts, columns, values, x, y);
        }
    }

    /** {@code y = alpha A x + beta y}, where A is {@code m} by {@code n}. */
    public static void spmv(int m, int n, double alpha, int[] rowStarts, int[] columns, double[] values, double[] x,
            double beta, double[] y) {
        apart("y", y == values || y == x);
        int entries = checkMatrix(size("m", m), positive("n", n), rowStarts, columns, values.length);
        fits("x", x.length, n);
        fits("y", y.length, m);
        if (m > 0) {
            writes(y, m, beta == 0);
            SparseRoutines.spmv(m, n, entries, alpha, beta, rowStarts, columns, values, x, y);
        }
    }

    /** {@code C = alpha A B + beta C}, where A is {@code m} by {@code k}, and B is dense, {@code k} by {@code n}. */
    public static void spmm(int m, int n, int k, float alpha, int[] rowStarts, int[] columns, float[] values,
            float[] b, float beta, float[] c) {
        apart("c", c == values || c == b);
        int entries = checkMatrix(size("m", m), positive("k", k), rowStarts, columns, values.length);
        fits("b", b.length, product(k, size("n", n)));
        fits("c", c.length, product(m, n));
        if (m * n > 0) {
            writes(c, m * n, beta == 0);
            SparseRoutines.spmm(m, k, entries, n, alpha, beta, rowStarts, columns, values, b, c);
        }
    }

    /** {@code C = alpha A B + beta C}, where A is {@code m} by {@code k}, and B is dense, {@code k} by {@code n}. */
    public static void spmm(int m, int n, int k, double alpha, int[] rowStarts, int[] columns, double[] values,
            double[] b, double beta, double[] c) {
        apart("c", c == values || c == b);
        int entries = checkMatrix(size("m", m), positive("k", k), rowStarts, columns, values.length);
        fits("b", b.length, product(k, size("n", n)));
        fits("c", c.length, product(m, n));
        if (m * n > 0) {
            writes(c, m * n, beta == 0);
            SparseRoutines.spmm(m, k, entries, n, alpha, beta, rowStarts, columns, values, b, c);
        }
    }

    /** Returns the number of entries. */
    private static int checkMatrix(int height, int width, int[] rowStarts, int[] columns, int values) {
        int starts = Shapes.count(height + 1L);
        fits("rowStarts", rowStarts.length, starts);
        int descent = Contents.descent(rowStarts, starts);
        if (descent >= 0) {
            throw new IllegalArgumentException("rowStarts[" + descent + "] is less than the element before it");
        }
        int first = Contents.least(rowStarts, starts);
        if (first != 0) {
            throw new IllegalArgumentException("rowStarts[0] is " + first + ", not 0");
        }
        int entries = Contents.greatest(rowStarts, starts);
        if (entries > (long) height * width) {
            throw new IllegalArgumentException(entries + " entries are more than the matrix has places");
        }
        fits("columns", columns.length, entries);
        fits("values", values, entries);
        // Asked first, because the pass that answers it answers the next two questions as well.
        int row = Contents.repeatedRow(columns, entries, rowStarts, starts);
        int least = Contents.least(columns, entries);
        int greatest = Contents.greatest(columns, entries);
        if (least < 0 || greatest >= width) {
            int column = least < 0 ? least : greatest;
            throw new IllegalArgumentException("column " + column + " is outside a matrix of " + width + " columns");
        }
        if (row >= 0) {
            int column = Contents.repeatedColumn(columns, entries, rowStarts, starts);
            throw new IllegalArgumentException("row " + row + " has column " + column + " more than once");
        }
        return entries;
    }
}
