package dev.cortado.ops;

/**
 * The totals of a GROUP BY over doubles, with an element for each group.
 *
 * @param counts the number of rows with each key
 * @param sums the sum of their values
 */
@SuppressWarnings("ArrayRecordComponent")
public record DoubleGroupTotals(long[] counts, double[] sums) {}
