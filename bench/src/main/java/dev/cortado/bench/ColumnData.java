package dev.cortado.bench;

import static dev.cortado.bench.workloads.Data.ints;
import static dev.cortado.bench.workloads.Data.random;

import dev.cortado.bench.workloads.Data;
import java.util.Arrays;

/** The columns that the benchmarks use. columns.cu makes the same ones. */
final class ColumnData {
    private ColumnData() {}

    static int[] randomInts(int rows) {
        return ints(rows, Data::random);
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

    /** Distinct keys, for a join's table. */
    static int[] buildKeys(int rows) {
        return ints(rows, ColumnData::joinKey);
    }

    private static int joinKey(int buildRow) {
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
