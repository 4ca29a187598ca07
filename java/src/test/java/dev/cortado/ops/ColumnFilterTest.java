package dev.cortado.ops;

import static java.lang.Integer.MAX_VALUE;
import static java.lang.Integer.MIN_VALUE;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ColumnFilterTest extends ColumnsTest {
    private static final int[][] RANGES = {{-7, 64}, {MIN_VALUE, MAX_VALUE}, {0, -1}, {MIN_VALUE, MIN_VALUE}};

    @Test
    void signedAndUnsignedInts() {
        for (int[] column : intColumns(N)) {
            for (int[] range : RANGES) {
                int lo = range[0];
                int hi = range[1];
                int[] signed = rowsWhere(column.length, row -> lo <= column[row] && column[row] <= hi);
                gives((long) signed.length, () -> Columns.countBetween(column, lo, hi));
                gives(signed, () -> Columns.rowsBetween(column, lo, hi));
                int[] unsigned = rowsWhere(column.length, row ->
                        Integer.compareUnsigned(lo, column[row]) <= 0 && Integer.compareUnsigned(column[row], hi) <= 0);
                gives((long) unsigned.length, () -> Columns.countBetweenUnsigned(column, lo, hi));
                gives(unsigned, () -> Columns.rowsBetweenUnsigned(column, lo, hi));
            }
        }
    }

    @Test
    void longs() {
        long[][] ranges = {{-1, 1L << 32}, {Long.MIN_VALUE, Long.MAX_VALUE}, {Long.MAX_VALUE, Long.MIN_VALUE}};
        for (long[] column : longColumns(N)) {
            for (long[] range : ranges) {
                long lo = range[0];
                long hi = range[1];
                int[] expected = rowsWhere(column.length, row -> lo <= column[row] && column[row] <= hi);
                gives((long) expected.length, () -> Columns.countBetween(column, lo, hi));
                gives(expected, () -> Columns.rowsBetween(column, lo, hi));
            }
        }
    }

    @Test
    void doublesCompareAsJavaDoes() {
        double[] column = in.edgeDoubles(257);
        for (double value : new double[] {-0.0, Double.NaN, Double.POSITIVE_INFINITY}) {
            for (Comparison comparison : Comparison.values()) {
                int[] expected = rowsWhere(column.length, row -> switch (comparison) {
                    case LESS -> column[row] < value;
                    case LESS_OR_EQUAL -> column[row] <= value;
                    case EQUAL -> column[row] == value;
                    case NOT_EQUAL -> column[row] != value;
                    case GREATER_OR_EQUAL -> column[row] >= value;
                    case GREATER -> column[row] > value;
                });
                gives((long) expected.length, () -> Columns.countWhere(column, comparison, value));
                gives(expected, () -> Columns.rowsWhere(column, comparison, value));
            }
            int[] expected = rowsWhere(column.length, row -> 0.0 <= column[row] && column[row] <= value);
            gives((long) expected.length, () -> Columns.countBetween(column, 0.0, value));
            gives(expected, () -> Columns.rowsBetween(column, 0.0, value));
        }
    }

    @Test
    void anyTestOverSeveralColumnsAndManyBlocks() {
        for (int rows : new int[] {8192, many(20_011)}) {
            int[] a = in.ints(rows);
            double[] b = in.doubles(rows);
            gives(rowsWhere(rows, row -> a[row] > 0 && b[row] < 0.5),
                    () -> Columns.rowsWhere(rows, row -> a[row] > 0 && b[row] < 0.5));
        }
    }

    @Test
    void aTestKeepsTheRulesOfALoop() {
        int[] divisors = IntStream.range(0, N).map(row -> row % 500 - 499).toArray();
        sameFault(ArithmeticException.class, () -> Columns.rowsWhere(N + 1, row -> 7 / divisors[row] == 0));
        same(() -> Columns.rowsWhere(N - 1, row -> (divisors[row + 1] += divisors[row]) > 0));
        rejects("rows is negative: -1", () -> Columns.rowsWhere(divisors.length - N - 1, row -> true));
    }
}
