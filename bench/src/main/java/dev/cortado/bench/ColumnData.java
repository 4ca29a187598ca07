package dev.cortado.bench;

import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** The columns that the benchmarks use. columns.cu makes the same ones. */
final class ColumnData {
    private ColumnData() {}

    /** SplitMix64's output function. */
    static int random(long index) {
        long z = (index + 1) * 0x9e3779b97f4a7c15L;
        z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L;
        z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
        return (int) (z ^ (z >>> 31));
    }

    static int[] ints(int rows, IntUnaryOperator value) {
        int[] column = new int[rows];
        Arrays.parallelSetAll(column, value);
        return column;
    }

    static int[] randomInts(int rows) {
        return ints(rows, ColumnData::random);
    }

    static long[] randomLongs(int rows) {
        long[] column = new long[rows];
        Arrays.parallelSetAll(column, row -> ((long) random(2L * row) << 32) | (random(2L * row + 1) & 0xffffffffL));
        return column;
    }

    /** Keys that do not follow from the values of {@link #randomInts}. */
    static int[] groupKeys(int rows, int groups) {
        return ints(rows, row -> Integer.remainderUnsigned(random(~row), groups));
    }

    /** Each row has another. */
    static int joinKey(int buildRow) {
        return buildRow * 0x9e3779b1;
    }

    /** The build row whose key a probe row has. Half of them lie past the table's rows. */
    static int buildRowOf(int probeRow, int buildRows) {
        return Integer.remainderUnsigned(random(probeRow), 2 * buildRows);
    }

    static int[] probeKeys(int rows, int buildRows) {
        return ints(rows, row -> joinKey(buildRowOf(row, buildRows)));
    }
}
