package dev.cortado.ops;

/**
 * The pairs of rows with equal keys, by ascending probe row and then build row.
 *
 * @param probeRows each pair's row among the keys that were looked up
 * @param buildRows each pair's row among the keys that the table was built from
 */
@SuppressWarnings("ArrayRecordComponent")
public record JoinPairs(int[] probeRows, int[] buildRows) {}
