package dev.cortado.ops;

/**
 * The totals of a GROUP BY over integers, with an element for each group.
 *
 * @param counts the number of rows with each key
 * @param sums the sum of their values, which wraps as a {@code long} does
 */
@SuppressWarnings("ArrayRecordComponent")
public record GroupTotals(long[] counts, long[] sums) {}
