package dev.cortado.spark;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;

/** Packs one partition's rows into batches, as they are asked for. */
final class BatchIterator<T> implements Iterator<ColumnBatch> {
    private final Iterator<T> rows;
    private final List<Column<T, ?>> columns;
    private final int maxRows;

    /** Grows with the rows that are found, so that a large limit costs a small partition nothing. */
    private int capacity = 1;

    private long rowsBefore;

    BatchIterator(Iterator<T> rows, List<Column<T, ?>> columns, int maxRows) {
        this.rows = rows;
        this.columns = columns;
        this.maxRows = maxRows;
    }

    @Override
    public boolean hasNext() {
        return rows.hasNext();
    }

    @Override
    public ColumnBatch next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        Object[] arrays = columns.stream().map(column -> column.newArray(capacity)).toArray();
        int count = 0;
        while (count < maxRows && rows.hasNext()) {
            if (count == capacity) {
                capacity = (int) Math.min(2L * capacity, maxRows);
                resize(arrays, capacity);
            }
            copy(rows.next(), arrays, count++);
        }
        resize(arrays, count);
        rowsBefore += count;
        return new ColumnBatch(count, arrays);
    }

    private void resize(Object[] arrays, int count) {
        Arrays.setAll(arrays, index -> columns.get(index).resize(arrays[index], count));
    }

    private void copy(T source, Object[] arrays, int row) {
        for (int index = 0; index < arrays.length; index++) {
            try {
                columns.get(index).copy(source, arrays[index], row);
            } catch (Exception e) {
                throw new IllegalArgumentException(
                        "cannot read column " + index + " of the partition's row " + (rowsBefore + row) + ": " + e, e);
            }
        }
    }
}
