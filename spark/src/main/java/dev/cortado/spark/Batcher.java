package dev.cortado.spark;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.Function;

/**
 * Turns an RDD of rows into one of {@link ColumnBatch}es. That needs no GPU, and the result can be cached.
 *
 * <pre>{@code
 * JavaRDD<ColumnBatch> batches = Batcher.of(trades).doubles(Trade::price).ints(Trade::quantity).batches(1 << 20);
 * }</pre>
 *
 * <p>Each row is read once and is not kept, so a source may reuse its row object. A getter that returns null fails the
 * task. Instances are immutable, and have at most 64 columns.
 *
 * @param <T> the type of the rows
 */
public final class Batcher<T> {
    /** The longest array of objects that a kernel can read. */
    private static final int MAX_COLUMNS = 64;

    /** The longest array that every JVM allows. */
    private static final int MAX_ELEMENTS = Integer.MAX_VALUE - 8;

    private final JavaRDD<T> rows;
    private final List<Column<T, ?>> columns;

    private Batcher(JavaRDD<T> rows, List<Column<T, ?>> columns) {
        this.rows = rows;
        this.columns = columns;
    }

    /** Returns a batcher of {@code rows} with no columns yet. */
    public static <T> Batcher<T> of(JavaRDD<T> rows) {
        return new Batcher<>(requireNonNull(rows, "rows"), List.of());
    }

    /** Returns a batcher with one more column, of ints. */
    public Batcher<T> ints(Function<? super T, Integer> getter) {
        return with(new Column<T, Integer>(int.class, 1, getter, (value, to, row) -> ((int[]) to)[row] = value));
    }

    /** Returns a batcher with one more column, of longs. */
    public Batcher<T> longs(Function<? super T, Long> getter) {
        return with(new Column<T, Long>(long.class, 1, getter, (value, to, row) -> ((long[]) to)[row] = value));
    }

    /** Returns a batcher with one more column, of floats. */
    public Batcher<T> floats(Function<? super T, Float> getter) {
        return with(new Column<T, Float>(float.class, 1, getter, (value, to, row) -> ((float[]) to)[row] = value));
    }

    /** Returns a batcher with one more column, of doubles. */
    public Batcher<T> doubles(Function<? super T, Double> getter) {
        return with(new Column<T, Double>(double.class, 1, getter, (value, to, row) -> ((double[]) to)[row] = value));
    }

    /**
     * Returns a batcher with one more column, in which row {@code r} has the floats from {@code r * width} on. A row
     * of another length fails the task.
     *
     * @throws IllegalArgumentException if {@code width} is not positive
     */
    public Batcher<T> floatVectors(int width, Function<? super T, float[]> getter) {
        return with(Column.ofVectors(float.class, width, getter));
    }

    /** As {@link #floatVectors}, for doubles. */
    public Batcher<T> doubleVectors(int width, Function<? super T, double[]> getter) {
        return with(Column.ofVectors(double.class, width, getter));
    }

    /**
     * Returns each partition's rows, in order, in batches of {@code maxRows}. The last batch of a partition may be
     * shorter, and an empty partition has none.
     *
     * @throws IllegalArgumentException if {@code maxRows} is not positive, or a column would not fit in an array
     * @throws IllegalStateException if no column was added
     */
    public JavaRDD<ColumnBatch> batches(int maxRows) {
        if (columns.isEmpty()) {
            throw new IllegalStateException("no column was added");
        }
        int widest = columns.stream().mapToInt(Column::width).max().orElseThrow();
        if (maxRows < 1 || maxRows > MAX_ELEMENTS / widest) {
            throw new IllegalArgumentException(
                    "a batch of these columns can have 1 to " + MAX_ELEMENTS / widest + " rows, not " + maxRows);
        }
        // The closure must not hold this batcher, and with it the RDD.
        List<Column<T, ?>> layout = columns;
        return rows.mapPartitions(partition -> new BatchIterator<>(partition, layout, maxRows));
    }

    private Batcher<T> with(Column<T, ?> column) {
        requireNonNull(column.getter(), "getter");
        if (columns.size() == MAX_COLUMNS) {
            throw new IllegalStateException("a batch has at most " + MAX_COLUMNS + " columns; join some into a vector");
        }
        List<Column<T, ?>> more = new ArrayList<>(columns);
        more.add(column);
        return new Batcher<>(rows, more);
    }
}
