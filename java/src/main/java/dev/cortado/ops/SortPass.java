package dev.cortado.ops;

import static dev.cortado.internal.grid.Lane.WARP;
import static dev.cortado.ops.Sort.DIGITS;
import static dev.cortado.ops.Threads.blocks;
import static dev.cortado.ops.Threads.countBefore;
import static dev.cortado.ops.Threads.fromLane;
import static dev.cortado.ops.Threads.lane;
import static dev.cortado.ops.Threads.pieces;
import static dev.cortado.ops.Threads.poll;
import static dev.cortado.ops.Threads.sumThroughLane;
import static dev.cortado.ops.Threads.takeTicket;
import static dev.cortado.ops.Threads.warp;
import static dev.cortado.ops.Threads.within;

import dev.cortado.KernelContext;
import dev.cortado.ops.Sort.Keyed;

/**
 * One digit of a radix sort in one launch, after Adinets and Merrill's Onesweep. A block orders a tile in shared
 * memory, so that keys leave it in runs. Each of its threads looks after a digit, and learns from the tiles before
 * where that digit's run goes.
 */
final class SortPass {
    private static final int THREADS = DIGITS;
    private static final int WARPS = THREADS / WARP;
    private static final int TILE_BYTES = 38 * 1024;
    private static final int MAX_ITEMS = 32;

    private final Keyed from;
    private final Keyed to;
    private final boolean hasRows;
    private final int[] counts;
    private final int pass;
    private final int rows;
    private final boolean isWide;
    /** The keys to a thread: as many as fit in the 48 KiB of shared memory that every card gives a block. */
    private final int items;
    private final int tileRows;

    SortPass(Keyed from, Keyed to, boolean hasRows, int[] counts, int pass) {
        this.from = from;
        this.to = to;
        this.hasRows = hasRows;
        this.counts = counts;
        this.pass = pass;
        rows = from.keys().length();
        isWide = from.keys().isWide();
        items = Math.min(TILE_BYTES / THREADS / ((isWide ? 8 : 4) + (hasRows ? 4 : 0)), MAX_ITEMS);
        tileRows = THREADS * items;
    }

    void launch() {
        int tiles = pieces(rows, tileRows);
        int[] tickets = new int[1];
        int[] posts = new int[tiles * DIGITS];
        blocks(tiles, THREADS).run(ctx -> sortTile(ctx, takeTicket(ctx, tickets, tiles), posts));
    }

    private void sortTile(KernelContext ctx, int tile, int[] posts) {
        int[] ofWarps = ctx.allocateIntLocalArray(WARPS * DIGITS);
        int[] shifts = ctx.allocateIntLocalArray(DIGITS);
        Words tileKeys = from.keys().allocateShared(ctx, tileRows);
        int[] tileRowNumbers = ctx.allocateIntLocalArray(hasRows ? tileRows : 0);

        int start = tile * tileRows;
        int size = Math.min(rows - start, tileRows);
        int first = warp(ctx) * items * WARP + lane(ctx);
        Words keys = from.keys().allocate(items);
        // The last tile is filled up with the greatest key, which stays behind all the real ones.
        long greatest = isWide ? Long.MAX_VALUE : Integer.MAX_VALUE;
        if (Threads.isWhole(tile, tileRows, rows)) {
            for (int item = 0; item < items; item++) {
                keys.set(item, from.keys().get(start + first + item * WARP));
            }
        } else {
            for (int item = 0; item < items; item++) {
                long key = from.keys().get(within(start + first + item * WARP, rows));
                keys.set(item, first + item * WARP < size ? key : greatest);
            }
        }
        for (int item = 0; item < items; item++) {
            ctx.atomicAdd(ofWarps, warp(ctx) * DIGITS + digit(keys.get(item)), 1);
        }
        ctx.localBarrier();

        int count = 0;
        for (int warp = 0; warp < WARPS; warp++) {
            count += ofWarps[warp * DIGITS + ctx.localIdx];
        }
        int post = tile * DIGITS + ctx.localIdx;
        ctx.atomicExchange(posts, post, count + 1);
        // One scan serves two sums: the tile's counts, and the whole column's.
        long earlier = sumBeforeThread(ctx, Threads.join(counts[pass * DIGITS + ctx.localIdx], count));
        int place = (int) earlier;
        for (int warp = 0; warp < WARPS; warp++) {
            int ofWarp = ofWarps[warp * DIGITS + ctx.localIdx];
            ofWarps[warp * DIGITS + ctx.localIdx] = place;
            place += ofWarp;
        }
        ctx.localBarrier();

        for (int item = 0; item < items; item++) {
            int rank = within(takePlace(ctx, digit(keys.get(item)), ofWarps), tileRows);
            tileKeys.set(rank, keys.get(item));
            if (hasRows) {
                tileRowNumbers[rank] = from.rows()[within(start + first + item * WARP, rows)];
            }
        }
        int before = countInTilesBefore(posts, post);
        ctx.atomicExchange(posts, post, ~(before + count));
        shifts[ctx.localIdx] = (int) (earlier >> 32) + before - (int) earlier;
        ctx.localBarrier();

        for (int item = 0; item < items; item++) {
            int rank = item * THREADS + ctx.localIdx;
            long key = tileKeys.get(rank);
            int row = within(rank + shifts[digit(key)], rows);
            if (rank < size) {
                to.keys().set(row, key);
                if (hasRows) {
                    to.rows()[row] = tileRowNumbers[rank];
                }
            }
        }
    }

    private int digit(long key) {
        return Sort.digit(key, pass, isWide);
    }

    /** Returns a key's place in the tile. Lanes with one digit take their places together, to keep their order. */
    private static int takePlace(KernelContext ctx, int digit, int[] ofWarps) {
        int peers = -1;
        for (int bit = 1; bit < DIGITS; bit *= 2) {
            boolean isSet = (digit & bit) != 0;
            int set = ctx.simdBallot(isSet);
            peers &= isSet ? set : ~set;
        }
        int leader = WARP - 1 - Integer.numberOfLeadingZeros(peers);
        int ahead = countBefore(ctx, peers);
        int first = 0;
        if (lane(ctx) == leader) {
            first = ctx.atomicAdd(ofWarps, warp(ctx) * DIGITS + digit, ahead + 1);
        }
        return fromLane(first, leader) + ahead;
    }

    private static long sumBeforeThread(KernelContext ctx, long value) {
        long[] totals = ctx.allocateLongLocalArray(WARPS);
        long through = sumThroughLane(ctx, value, true);
        if (lane(ctx) == WARP - 1) {
            totals[warp(ctx)] = through;
        }
        ctx.localBarrier();
        long sum = through - value;
        for (int warp = 0; warp < WARPS - 1; warp++) {
            long total = totals[warp];
            sum += warp < warp(ctx) ? total : 0;
        }
        return sum;
    }

    /**
     * Adds up a digit's posts before {@code own}. A post is zero until it is made, then one more than the tile's count,
     * and at last the complement of the count in all tiles so far.
     */
    static int countInTilesBefore(int[] posts, int own) {
        int count = 0;
        int at = own - DIGITS;
        while (at >= 0) {
            int post = poll(posts, within(at, posts.length));
            if (post < 0) {
                return count + ~post;
            }
            if (post > 0) {
                count += post - 1;
                at -= DIGITS;
            }
        }
        return count;
    }
}
