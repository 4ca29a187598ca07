package dev.cortado.ops;

import static dev.cortado.internal.grid.Lane.WARP;
import static dev.cortado.ops.Threads.blocks;
import static dev.cortado.ops.Threads.fromLane;
import static dev.cortado.ops.Threads.lane;
import static dev.cortado.ops.Threads.sumThroughLane;
import static dev.cortado.ops.Threads.takeTicket;
import static dev.cortado.ops.Threads.warp;

import dev.cortado.KernelContext;

/**
 * Running sums in one pass over memory. A block holds a tile in registers, and learns what comes before it by
 * {@link LookBack}. A warp has a stretch of the tile, and takes it in rounds of 16 bytes to a lane.
 */
final class PrefixSum {
    private static final int THREADS = 256;
    private static final int WARPS = THREADS / WARP;
    /** With a power of two here, an H100 takes up to half as long again. */
    private static final int ROUNDS = 12;

    private final Words column;
    private final Words sums;
    private final boolean isInclusive;
    private final boolean isWide;
    /** The elements in 16 bytes. */
    private final int run;
    private final int tileRows;

    private PrefixSum(Words column, Words sums, boolean isInclusive) {
        this.column = column;
        this.sums = sums;
        this.isInclusive = isInclusive;
        isWide = column.isWide();
        run = isWide ? 2 : 4;
        tileRows = THREADS * ROUNDS * run;
    }

    static int[] of(int[] column, boolean isInclusive) {
        int[] sums = new int[column.length];
        if (Device.canLaunch()) {
            new PrefixSum(new Words.Ints(column), new Words.Ints(sums), isInclusive).launch();
            return sums;
        }
        int sum = 0;
        for (int row = 0; row < column.length; row++) {
            sum += column[row];
            sums[row] = isInclusive ? sum : sum - column[row];
        }
        return sums;
    }

    static long[] of(long[] column, boolean isInclusive) {
        long[] sums = new long[column.length];
        if (Device.canLaunch()) {
            new PrefixSum(new Words.Longs(column), new Words.Longs(sums), isInclusive).launch();
            return sums;
        }
        long sum = 0;
        for (int row = 0; row < column.length; row++) {
            sum += column[row];
            sums[row] = isInclusive ? sum : sum - column[row];
        }
        return sums;
    }

    /** The last rows have a kernel of their own, as their tests would take registers from every tile. */
    private void launch() {
        int fullTiles = column.length() / tileRows;
        LookBack lookBack = LookBack.of(fullTiles + 1, isWide);
        sums.discard();
        if (fullTiles > 0) {
            int[] tickets = new int[1];
            blocks(fullTiles, THREADS).run(ctx -> scanTile(ctx, takeTicket(ctx, tickets, fullTiles), true, lookBack));
        }
        if (column.length() % tileRows != 0) {
            blocks(1, THREADS).run(ctx -> scanTile(ctx, fullTiles, false, lookBack));
        }
    }

    private void scanTile(KernelContext ctx, int tile, boolean isFull, LookBack lookBack) {
        int start = tile * tileRows;
        int size = column.length() - start;
        Words held = column.allocate(ROUNDS * run);
        long own = 0;
        for (int item = 0; item < ROUNDS * run; item++) {
            int place = place(ctx, item);
            held.set(item, isFull || place < size ? column.get(row(start + place, isFull)) : 0);
            own += held.get(item);
        }
        long before = sumBeforeWarp(ctx, tile, sumThroughLane(ctx, own, isWide), lookBack);
        for (int round = 0; round < ROUNDS; round++) {
            before = scanRound(ctx, held, round, before);
            for (int at = 0; at < run; at++) {
                int place = place(ctx, round * run) + at;
                if (isFull || place < size) {
                    sums.set(row(start + place, isFull), held.get(round * run + at));
                }
            }
        }
    }

    /** Where in the tile one of a thread's elements is. */
    private int place(KernelContext ctx, int item) {
        return ((warp(ctx) * ROUNDS + item / run) * WARP + lane(ctx)) * run + item % run;
    }

    private int row(int row, boolean isFull) {
        return isFull ? row : Threads.within(row, column.length());
    }

    /** Replaces a round's elements by their running sums, and returns the sum before the next round. */
    private long scanRound(KernelContext ctx, Words held, int round, long before) {
        long own = 0;
        for (int at = 0; at < run; at++) {
            own += held.get(round * run + at);
        }
        long through = sumThroughLane(ctx, own, isWide);
        long sum = before + through - own;
        for (int at = 0; at < run; at++) {
            long value = held.get(round * run + at);
            held.set(round * run + at, isInclusive ? sum + value : sum);
            sum += value;
        }
        return before + fromLane(through, WARP - 1, isWide);
    }

    /** Takes the warp's total from its last lane. */
    private long sumBeforeWarp(KernelContext ctx, int tile, long warpTotal, LookBack lookBack) {
        Words ofWarp = column.allocateShared(ctx, WARP);
        if (lane(ctx) == WARP - 1) {
            ofWarp.set(warp(ctx), warpTotal);
        }
        ctx.localBarrier();
        if (warp(ctx) == 0) {
            long own = ofWarp.get(lane(ctx));
            long through = sumThroughLane(ctx, own, isWide);
            long before = lookBack.sumBefore(ctx, tile, fromLane(through, WARPS - 1, isWide));
            ofWarp.set(lane(ctx), before + through - own);
        }
        ctx.localBarrier();
        return ofWarp.get(warp(ctx));
    }
}
