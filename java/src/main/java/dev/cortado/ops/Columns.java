package dev.cortado.ops;

import static dev.cortado.ops.Shapes.size;

import java.util.function.IntPredicate;

/**
 * Filters, joins, groups, prefix sums and sorts over columns. A column is a whole array, and a row is an index into it.
 * No method changes its arguments, and each gives the same bits on a device as on the JVM, but for sums of doubles.
 *
 * <p>A range includes both ends, and is empty if {@code lo} is above {@code hi}.
 */
public final class Columns {
    private Columns() {}

    /** Returns the number of rows where {@code lo <= column[row] && column[row] <= hi}. */
    public static long countBetween(int[] column, int lo, int hi) {
        return Filter.count(column.length, between(column, lo, hi));
    }

    /** As {@link #countBetween(int[], int, int)}. */
    public static long countBetween(long[] column, long lo, long hi) {
        return Filter.count(column.length, between(column, lo, hi));
    }

    /** As {@link #countBetween(int[], int, int)}. NaN is in no range, and {@code -0.0} is wherever {@code 0.0} is. */
    public static long countBetween(double[] column, double lo, double hi) {
        return Filter.count(column.length, between(column, lo, hi));
    }

    /** As {@link #countBetween(int[], int, int)}, with the column and both ends read as unsigned. */
    public static long countBetweenUnsigned(int[] column, int lo, int hi) {
        return Filter.count(column.length, betweenUnsigned(column, lo, hi));
    }

    /** Returns the number of rows where the comparison of {@code column[row]} with {@code value} holds. */
    public static long countWhere(double[] column, Comparison comparison, double value) {
        return Filter.count(column.length, row -> comparison.holds(column[row], value));
    }

    /** Returns the rows that {@link #countBetween(int[], int, int)} counts, in ascending order. */
    public static int[] rowsBetween(int[] column, int lo, int hi) {
        return Filter.rows(column.length, between(column, lo, hi));
    }

    /** Returns the rows that {@link #countBetween(long[], long, long)} counts, in ascending order. */
    public static int[] rowsBetween(long[] column, long lo, long hi) {
        return Filter.rows(column.length, between(column, lo, hi));
    }

    /** Returns the rows that {@link #countBetween(double[], double, double)} counts, in ascending order. */
    public static int[] rowsBetween(double[] column, double lo, double hi) {
        return Filter.rows(column.length, between(column, lo, hi));
    }

    /** Returns the rows that {@link #countBetweenUnsigned} counts, in ascending order. */
    public static int[] rowsBetweenUnsigned(int[] column, int lo, int hi) {
        return Filter.rows(column.length, betweenUnsigned(column, lo, hi));
    }

    /** Returns the rows that {@link #countWhere} counts, in ascending order. */
    public static int[] rowsWhere(double[] column, Comparison comparison, double value) {
        return Filter.rows(column.length, row -> comparison.holds(column[row], value));
    }

    /**
     * Returns the rows below {@code rows} that pass a test, in ascending order. The test is called once for each, as
     * the body of a plain loop, and may read any number of columns.
     *
     * @throws IllegalArgumentException if {@code rows} is negative
     */
    public static int[] rowsWhere(int rows, IntPredicate test) {
        return Filter.rows(size("rows", rows), test);
    }

    /**
     * Counts the rows and sums the values for each key from 0 to {@code groups - 1}.
     *
     * @throws IllegalArgumentException if {@code groups} is negative, if the columns differ in length, or if a key is
     *     out of range, and then the message names the first such row
     */
    public static GroupTotals groupCountSum(int[] keys, int[] values, int groups) {
        return groupCountSum(keys, new Words.Ints(values), groups);
    }

    /** As {@link #groupCountSum(int[], int[], int)}. */
    public static GroupTotals groupCountSum(int[] keys, long[] values, int groups) {
        return groupCountSum(keys, new Words.Longs(values), groups);
    }

    /** As {@link #groupCountSum(int[], int[], int)}. A device adds each group's values in no fixed order. */
    public static DoubleGroupTotals groupCountSum(int[] keys, double[] values, int groups) {
        double[] sums = new double[size("groups", groups)];
        return new DoubleGroupTotals(GroupBy.total(keys, new Addends.Doubles(values, sums), groups), sums);
    }

    private static GroupTotals groupCountSum(int[] keys, Words values, int groups) {
        long[] sums = new long[size("groups", groups)];
        return new GroupTotals(GroupBy.total(keys, new Addends.Integers(values, sums), groups), sums);
    }

    /**
     * Builds the hash table of a join, which takes 48 bytes a row. Any int is a key, and rows with equal keys are all
     * kept. The table is a plain array so that it can stay in a {@code GpuArray}; another release may lay it out
     * differently.
     *
     * @throws IllegalArgumentException if the columns differ in length, or have more than 357,913,938 rows
     */
    public static long[] joinTable(int[] keys, int[] payloads) {
        return HashJoin.build(keys, payloads);
    }

    /**
     * Looks up each key in a {@link #joinTable}, and totals the matches. It ends, and stays within the array, whatever
     * the table holds.
     *
     * @throws IllegalArgumentException if no table has the length of {@code table}
     */
    public static JoinTotals probeCountSum(long[] table, int[] keys) {
        return HashJoin.countAndSum(table, keys);
    }

    /**
     * Returns the matches that {@link #probeCountSum} counts.
     *
     * @throws IllegalArgumentException if the table is seen to be malformed, or the pairs are too many for an array
     */
    public static JoinPairs probePairs(long[] table, int[] keys) {
        return HashJoin.pairs(table, keys);
    }

    /** Returns for each row the sum up to and including it, which wraps as Java's does. */
    public static int[] prefixSum(int[] column) {
        return PrefixSum.of(column, true);
    }

    /** As {@link #prefixSum(int[])}. */
    public static long[] prefixSum(long[] column) {
        return PrefixSum.of(column, true);
    }

    /** Returns for each row the sum of the rows before it, which wraps as Java's does. */
    public static int[] exclusivePrefixSum(int[] column) {
        return PrefixSum.of(column, false);
    }

    /** As {@link #exclusivePrefixSum(int[])}. */
    public static long[] exclusivePrefixSum(long[] column) {
        return PrefixSum.of(column, false);
    }

    /** Returns the values in ascending order. */
    public static int[] sorted(int[] column) {
        return Sort.sorted(column);
    }

    /** As {@link #sorted(int[])}. */
    public static long[] sorted(long[] column) {
        return Sort.sorted(column);
    }

    /** Returns the values in the order of {@link Double#compare}: {@code -0.0} before {@code 0.0}, and NaN last. */
    public static double[] sorted(double[] column) {
        return Sort.doublesOf(Sort.sorted(Sort.keysOf(column)));
    }

    /** Returns the rows in ascending order of their values. Rows with equal values keep their order. */
    public static int[] sortedRows(int[] column) {
        return Sort.withRows(new Words.Ints(column)).rows();
    }

    /** As {@link #sortedRows(int[])}. */
    public static int[] sortedRows(long[] column) {
        return Sort.withRows(new Words.Longs(column)).rows();
    }

    /** As {@link #sortedRows(int[])}, in the order of {@link Double#compare}. */
    public static int[] sortedRows(double[] column) {
        return sortedRows(Sort.keysOf(column));
    }

    private static IntPredicate between(int[] column, int lo, int hi) {
        return upwardFrom(column, lo, hi, lo <= hi);
    }

    private static IntPredicate betweenUnsigned(int[] column, int lo, int hi) {
        return upwardFrom(column, lo, hi, Integer.compareUnsigned(lo, hi) <= 0);
    }

    /** One unsigned comparison of distances from {@code lo}, since the JVM would mispredict the first of two. */
    private static IntPredicate upwardFrom(int[] column, int lo, int hi, boolean isOrdered) {
        int shift = Integer.MIN_VALUE - lo;
        return row -> column[row] + shift <= hi + shift && isOrdered;
    }

    private static IntPredicate between(long[] column, long lo, long hi) {
        long shift = Long.MIN_VALUE - lo;
        return row -> column[row] + shift <= hi + shift && lo <= hi;
    }

    private static IntPredicate between(double[] column, double lo, double hi) {
        return row -> lo <= column[row] && column[row] <= hi;
    }
}
