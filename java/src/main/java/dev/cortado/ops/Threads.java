package dev.cortado.ops;

import static dev.cortado.internal.grid.Lane.WARP;

import dev.cortado.Grid;
import dev.cortado.KernelContext;

/** What the grids of {@link Columns} share. Their blocks are whole warps, and all lanes reach each warp operation. */
final class Threads {
    private Threads() {}

    /** Returns how many pieces of a size it takes to hold {@code count} things. */
    static int pieces(int count, int size) {
        return (int) ((count + (size - 1L)) / size);
    }

    /** Whether a piece has all its things. The first test lets a launch with no such piece prove its subscripts. */
    static boolean isWhole(int piece, int size, int count) {
        return count >= size && piece < count / size;
    }

    static Grid blocks(int count, int threads) {
        return Grid.of(count * threads).block(threads);
    }

    static int lane(KernelContext ctx) {
        return ctx.localIdx & (WARP - 1);
    }

    static int warp(KernelContext ctx) {
        return ctx.localIdx >> 5;
    }

    /** Returns how many lanes before this one have their bit set. */
    static int countBefore(KernelContext ctx, int lanes) {
        return Integer.bitCount(lanes & ~(-1 << lane(ctx)));
    }

    /** Tells the compiler the range of an index that comes from data, so that it checks the subscript at launch. */
    static int within(int index, int length) {
        return Math.min(Math.max(index, 0), length - 1);
    }

    /**
     * Numbers the blocks in the order in which they start. A block that waits only for lower numbers then waits for
     * blocks that are running, however the device schedules them.
     */
    static int takeTicket(KernelContext ctx, int[] counter, int blocks) {
        int[] ticket = ctx.allocateIntLocalArray(1);
        if (ctx.localIdx == 0) {
            ticket[0] = ctx.atomicAdd(counter, 0, 1);
        }
        ctx.localBarrier();
        return within(ticket[0], blocks);
    }

    static int poll(int[] array, int index) {
        checked(array[index]);
        return Device.lane().poll(array, index);
    }

    static long poll(long[] array, int index) {
        checked(array[index]);
        return Device.lane().poll(array, index);
    }

    /** Does nothing: reading the argument is the check. */
    static void checked(long element) {}

    static int fromLane(int value, int lane) {
        return Device.lane().shuffle(value, lane);
    }

    /** The upper half travels only if the number is wide. */
    static long fromLane(long value, int lane, boolean isWide) {
        int low = fromLane((int) value, lane);
        return isWide ? join(fromLane((int) (value >> 32), lane), low) : low;
    }

    /** Returns the sum over the lanes up to and including this one. */
    static long sumThroughLane(KernelContext ctx, long value, boolean isWide) {
        long sum = value;
        for (int distance = 1; distance < WARP; distance *= 2) {
            long earlier = fromLane(sum, (lane(ctx) - distance) & (WARP - 1), isWide);
            sum += lane(ctx) >= distance ? earlier : 0;
        }
        return sum;
    }

    static long join(int high, int low) {
        return ((long) high << 32) | Integer.toUnsignedLong(low);
    }
}
