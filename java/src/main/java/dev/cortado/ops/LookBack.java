package dev.cortado.ops;

import static dev.cortado.internal.grid.Lane.WARP;
import static dev.cortado.ops.Threads.fromLane;
import static dev.cortado.ops.Threads.join;
import static dev.cortado.ops.Threads.lane;
import static dev.cortado.ops.Threads.poll;
import static dev.cortado.ops.Threads.sumThroughLane;
import static dev.cortado.ops.Threads.within;

import dev.cortado.KernelContext;

/**
 * Passes a running sum from tile to tile within one launch: the decoupled look-back of Merrill and Garland.
 *
 * <p>A tile posts its own sum, adds up the posts before it back to one that is a running sum, and then posts its
 * running sum. Each word of a post holds 32 bits of the sum beside the kind of post, so no fence is needed: a wide sum
 * is whole when both of its words are of one kind.
 */
@SuppressWarnings("ArrayRecordComponent")
record LookBack(long[] posts, boolean isWide) {
    static final int MISSING = 0;
    static final int OWN = 1;
    static final int RUNNING = 2;

    static LookBack of(int tiles, boolean isWide) {
        return new LookBack(new long[isWide ? 2 * tiles : tiles], isWide);
    }

    /** Returns the sum of the tiles before this one. One whole warp of each tile calls it. */
    long sumBefore(KernelContext ctx, int tile, long own) {
        post(ctx, tile, OWN, own);
        long sum = 0;
        int nearest = tile - 1;
        int running = 0;
        while (running == 0) {
            int other = nearest - lane(ctx);
            int at = within(other, isWide ? posts.length / 2 : posts.length);
            long low = poll(posts, isWide ? 2 * at : at);
            long high = isWide ? poll(posts, 2 * at + 1) : low;
            int kind = other < 0 ? RUNNING : kind(low) == kind(high) ? kind(low) : MISSING;
            int found = ctx.simdBallot(kind == RUNNING);
            // The lanes up to the first with a running sum, or all of them.
            int needed = found ^ (found - 1);
            if ((ctx.simdBallot(kind == MISSING) & needed) == 0) {
                boolean counts = other >= 0 && (needed >>> lane(ctx) & 1) != 0;
                sum += counts ? join((int) high, (int) low) : 0;
                nearest -= WARP;
                running = found;
            }
        }
        long before = fromLane(sumThroughLane(ctx, sum, isWide), WARP - 1, isWide);
        post(ctx, tile, RUNNING, before + own);
        return before;
    }

    void post(KernelContext ctx, int tile, int kind, long sum) {
        if (lane(ctx) == 0) {
            ctx.atomicExchange(posts, isWide ? 2 * tile : tile, join(kind, (int) sum));
            if (isWide) {
                ctx.atomicExchange(posts, 2 * tile + 1, join(kind, (int) (sum >> 32)));
            }
        }
    }

    private static int kind(long word) {
        return (int) (word >> 32);
    }
}
