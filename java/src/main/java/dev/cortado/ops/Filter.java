package dev.cortado.ops;

import static dev.cortado.internal.grid.Lane.WARP;
import static dev.cortado.ops.Threads.blocks;
import static dev.cortado.ops.Threads.countBefore;
import static dev.cortado.ops.Threads.fromLane;
import static dev.cortado.ops.Threads.lane;
import static dev.cortado.ops.Threads.pieces;

import dev.cortado.KernelContext;
import java.util.function.IntPredicate;

/**
 * Finds the rows that pass a test. The test runs in a plain loop, so it keeps Java's rules for exceptions and side
 * effects. A device then packs the verdicts into words, and a prefix sum of the words' counts says where rows go.
 */
final class Filter {
    private static final int THREADS = 256;

    private Filter() {}

    static int count(int rows, IntPredicate test) {
        int count = 0;
        for (int row = 0; row < rows; row++) {
            count += test.test(row) ? 1 : 0;
        }
        return count;
    }

    static int[] rows(int rows, IntPredicate test) {
        byte[] passes = new byte[rows];
        for (int row = 0; row < rows; row++) {
            passes[row] = (byte) (test.test(row) ? 1 : 0);
        }
        return Device.canLaunch() ? collectInGrids(passes) : collect(passes);
    }

    private static int[] collect(byte[] passes) {
        int count = 0;
        for (byte verdict : passes) {
            count += verdict;
        }
        int[] found = new int[count];
        // A row that fails is written too, and then overwritten: a branch would be mispredicted.
        for (int row = 0, next = 0; next < count; row++) {
            found[next] = row;
            next += passes[row];
        }
        return found;
    }

    private static int[] collectInGrids(byte[] passes) {
        int blocks = Math.max(pieces(passes.length, THREADS * Integer.SIZE), 1);
        int[] words = new int[blocks * THREADS];
        int[] counts = new int[blocks * THREADS];
        Contents.discard(words);
        Contents.discard(counts);
        blocks(blocks, THREADS).run(ctx -> {
            int word = pack(passes, ctx.globalIdx);
            words[ctx.globalIdx] = word;
            counts[ctx.globalIdx] = Integer.bitCount(word);
        });
        int[] ends = PrefixSum.of(counts, true);
        int[] found = new int[ends[ends.length - 1]];
        if (found.length > 0) {
            Contents.discard(found);
            blocks(blocks, THREADS).run(ctx -> unpack(ctx, words[ctx.globalIdx], ends[ctx.globalIdx], found));
        }
        return found;
    }

    private static int pack(byte[] passes, int number) {
        int first = number * Integer.SIZE;
        int word = 0;
        if (Threads.isWhole(number, Integer.SIZE, passes.length)) {
            for (int bit = 0; bit < Integer.SIZE; bit++) {
                word |= passes[first + bit] << bit;
            }
        } else {
            for (int row = first; row < passes.length; row++) {
                word |= passes[row] << (row - first);
            }
        }
        return word;
    }

    /** The warp takes its lanes' words in turn, a bit to a lane, so that it writes adjacent elements. */
    private static void unpack(KernelContext ctx, int ownWord, int ownEnd, int[] found) {
        int ownStart = ownEnd - Integer.bitCount(ownWord);
        for (int owner = 0; owner < WARP; owner++) {
            int word = fromLane(ownWord, owner);
            int place = fromLane(ownStart, owner) + countBefore(ctx, word);
            if ((word >>> lane(ctx) & 1) != 0) {
                found[Threads.within(place, found.length)] = (ctx.globalIdx - lane(ctx) + owner) * WARP + lane(ctx);
            }
        }
    }
}
