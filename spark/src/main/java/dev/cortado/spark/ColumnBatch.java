package dev.cortado.spark;

import java.io.Serializable;

/**
 * Consecutive rows of one partition, as a primitive array for each column. A kernel may call every method.
 *
 * <p>Columns are numbered from 0, in the order in which they were added to the {@link Batcher}. The arrays are the
 * batch's own, not copies, and only those that a kernel reads are uploaded. Asking for a column that is not there, or
 * has another type, throws {@link IllegalArgumentException}.
 */
public final class ColumnBatch implements Serializable {
    private static final long serialVersionUID = 1L;

    private final int rows;
    private final Object[] columns;

    ColumnBatch(int rows, Object[] columns) {
        this.rows = rows;
        this.columns = columns;
    }

    /** Returns the number of rows, which is at least 1. */
    public int rows() {
        return rows;
    }

    /** Returns a column that {@link Batcher#ints} added. */
    public int[] ints(int column) {
        if (column(column) instanceof int[] values) {
            return values;
        }
        throw new IllegalArgumentException("column " + column + " does not hold ints");
    }

    /** Returns a column that {@link Batcher#longs} added. */
    public long[] longs(int column) {
        if (column(column) instanceof long[] values) {
            return values;
        }
        throw new IllegalArgumentException("column " + column + " does not hold longs");
    }

    /** Returns a column that {@link Batcher#floats} or {@link Batcher#floatVectors} added. */
    public float[] floats(int column) {
        if (column(column) instanceof float[] values) {
            return values;
        }
        throw new IllegalArgumentException("column " + column + " does not hold floats");
    }

    /** Returns a column that {@link Batcher#doubles} or {@link Batcher#doubleVectors} added. */
    public double[] doubles(int column) {
        if (column(column) instanceof double[] values) {
            return values;
        }
        throw new IllegalArgumentException("column " + column + " does not hold doubles");
    }

    private Object column(int column) {
        if (column < 0 || column >= columns.length) {
            throw new IllegalArgumentException("there is no column " + column + " among " + columns.length);
        }
        return columns[column];
    }
}
