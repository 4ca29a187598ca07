package dev.cortado.ops;

/**
 * The totals of a join.
 *
 * @param matches the number of pairs of a probe row and a build row with equal keys
 * @param payloadSum the sum of the build row's payload over those pairs, which wraps as a {@code long} does
 */
public record JoinTotals(long matches, long payloadSum) {}
