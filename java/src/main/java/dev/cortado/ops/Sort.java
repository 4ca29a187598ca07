package dev.cortado.ops;

import static dev.cortado.ops.Threads.blocks;
import static dev.cortado.ops.Threads.pieces;

import dev.cortado.KernelContext;
import java.util.Arrays;

/** A stable radix sort, a byte at a time from the lowest, of signed keys with or without their row numbers. */
final class Sort {
    static final int DIGITS = 256;

    private static final int COUNT_THREADS = 512;
    private static final int COUNT_BLOCKS = 1024;
    private static final int COUNT_RUN = 4;
    /** Neighbouring lanes count in different copies, so that equal digits seldom meet. */
    private static final int COUNTERS = 8192;

    private Sort() {}

    /** Keys, and the rows that they came from. {@code rows} is empty where they are not wanted. */
    @SuppressWarnings("ArrayRecordComponent")
    record Keyed(Words keys, int[] rows) {
        /** Returns room for a pass to fill. */
        Keyed allocate() {
            Keyed room = new Keyed(keys.allocate(keys.length()), new int[rows.length]);
            room.keys.discard();
            Contents.discard(room.rows);
            return room;
        }
    }

    static int[] sorted(int[] column) {
        if (Device.canLaunch()) {
            return ((Words.Ints) sort(new Keyed(new Words.Ints(column), new int[0]), false).keys()).array();
        }
        int[] sorted = column.clone();
        Arrays.sort(sorted);
        return sorted;
    }

    static long[] sorted(long[] column) {
        if (Device.canLaunch()) {
            return ((Words.Longs) sort(new Keyed(new Words.Longs(column), new int[0]), false).keys()).array();
        }
        long[] sorted = column.clone();
        Arrays.sort(sorted);
        return sorted;
    }

    static Keyed withRows(Words column) {
        int[] rows = new int[column.length()];
        for (int row = 0; row < rows.length; row++) {
            rows[row] = row;
        }
        return sort(new Keyed(column, rows), true);
    }

    /** Returns keys that are in the order of {@link Double#compare}. */
    static long[] keysOf(double[] column) {
        long[] keys = new long[column.length];
        for (int row = 0; row < keys.length; row++) {
            keys[row] = flipIfNegative(Double.doubleToLongBits(column[row]));
        }
        return keys;
    }

    static double[] doublesOf(long[] keys) {
        double[] column = new double[keys.length];
        for (int row = 0; row < keys.length; row++) {
            column[row] = Double.longBitsToDouble(flipIfNegative(keys[row]));
        }
        return column;
    }

    private static long flipIfNegative(long bits) {
        return bits ^ (bits >> 63 >>> 1);
    }

    /** The last pass has the sign, which turns the halves of its digits round. */
    static int digit(long key, int pass, boolean isWide) {
        int bits = isWide ? (int) (key >> (8 * pass)) : (int) key >> (8 * pass);
        return (bits ^ (pass == passes(isWide) - 1 ? DIGITS / 2 : 0)) & (DIGITS - 1);
    }

    private static int passes(boolean isWide) {
        return isWide ? Long.BYTES : Integer.BYTES;
    }

    private static Keyed sort(Keyed input, boolean hasRows) {
        Keyed from = input;
        Keyed to = input.allocate();
        Keyed spare = input.allocate();
        if (input.keys().length() == 0) {
            return to;
        }
        int[] counts = countDigits(input.keys());
        for (int pass = 0; pass < passes(input.keys().isWide()); pass++) {
            if (Device.canLaunch()) {
                new SortPass(from, to, hasRows, counts, pass).launch();
            } else {
                distribute(from, to, counts, pass);
            }
            from = to;
            to = spare;
            spare = from;
        }
        return from;
    }

    /** The JVM comes here only for rows. */
    private static void distribute(Keyed from, Keyed to, int[] counts, int pass) {
        int[] next = new int[DIGITS];
        for (int digit = 1; digit < DIGITS; digit++) {
            next[digit] = next[digit - 1] + counts[pass * DIGITS + digit - 1];
        }
        for (int row = 0; row < from.keys().length(); row++) {
            long key = from.keys().get(row);
            int place = next[digit(key, pass, from.keys().isWide())]++;
            to.keys().set(place, key);
            to.rows()[place] = from.rows()[row];
        }
    }

    /** Returns how many keys have each digit, pass after pass. */
    private static int[] countDigits(Words keys) {
        int[] counts = new int[passes(keys.isWide()) * DIGITS];
        if (Device.canLaunch()) {
            int blocks = Math.min(pieces(keys.length(), 4 * COUNT_RUN * COUNT_THREADS), COUNT_BLOCKS);
            blocks(blocks, COUNT_THREADS).run(ctx -> countInBlock(ctx, keys, counts));
            return counts;
        }
        for (int row = 0; row < keys.length(); row++) {
            for (int pass = 0; pass < passes(keys.isWide()); pass++) {
                counts[pass * DIGITS + digit(keys.get(row), pass, keys.isWide())]++;
            }
        }
        return counts;
    }

    private static void countInBlock(KernelContext ctx, Words keys, int[] counts) {
        int[] counters = ctx.allocateIntLocalArray(COUNTERS);
        int runs = keys.length() / COUNT_RUN;
        for (int run = ctx.globalIdx; run < runs; run += ctx.globalGroupSizeX) {
            for (int at = 0; at < COUNT_RUN; at++) {
                count(ctx, counters, keys.get(run * COUNT_RUN + at), keys.isWide());
            }
        }
        if (ctx.globalIdx < keys.length() % COUNT_RUN) {
            int row = Threads.within(runs * COUNT_RUN + ctx.globalIdx, keys.length());
            count(ctx, counters, keys.get(row), keys.isWide());
        }
        ctx.localBarrier();
        int copies = copies(keys.isWide());
        for (int bin = ctx.localIdx; bin < COUNTERS / copies; bin += COUNT_THREADS) {
            int count = 0;
            for (int copy = 0; copy < copies; copy++) {
                count += counters[bin * copies + copy];
            }
            ctx.atomicAdd(counts, bin, count);
        }
    }

    private static void count(KernelContext ctx, int[] counters, long key, boolean isWide) {
        int copies = copies(isWide);
        for (int pass = 0; pass < passes(isWide); pass++) {
            int bin = pass * DIGITS + digit(key, pass, isWide);
            ctx.atomicAdd(counters, bin * copies + (ctx.localIdx & (copies - 1)), 1);
        }
    }

    private static int copies(boolean isWide) {
        return COUNTERS / DIGITS / passes(isWide);
    }
}
