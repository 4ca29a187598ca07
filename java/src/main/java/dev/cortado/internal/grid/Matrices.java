package dev.cortado.internal.grid;

import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The tensor-core instructions, as one lane's result from the words that all 32 offer. */
final class Matrices {
    /** The lanes that hold one row of a fragment. */
    private static final int GROUP = 4;

    private Matrices() {}

    /** Each lane offers a row of four words. */
    static int[] load(@Nullable Object[] rows, int lane) {
        int[][] all = whole(rows);
        int[] words = new int[4];
        for (int matrix = 0; matrix < words.length; matrix++) {
            words[matrix] = all[8 * matrix + lane / GROUP][lane % GROUP];
        }
        return words;
    }

    static int[] loadTransposed(@Nullable Object[] rows, int lane) {
        int[][] all = whole(rows);
        int column = lane / GROUP;
        int[] words = new int[2];
        for (int half = 0; half < 2 * words.length; half++) {
            int[] row = all[half / 2 * 8 + lane % GROUP * 2 + half % 2];
            words[half / 2] |= ((row[column / 2] >> (column % 2 * 16)) & 0xffff) << (half % 2 * 16);
        }
        return words;
    }

    /** Each lane offers its four words of A and then its two of B. Adds the products to {@code sums} in order. */
    static double[] multiply(@Nullable Object[] offers, int lane, int bits, IntToDoubleFunction decode, double[] sums) {
        int[][] all = whole(offers);
        for (int at = 0; at < sums.length; at++) {
            int column = lane % GROUP * 2 + at % 2;
            for (int word = 0; word < 2 * GROUP; word++) {
                int a = all[lane / GROUP * GROUP + word % GROUP][at / 2 + word / GROUP * 2];
                int b = all[column * GROUP + word % GROUP][4 + word / GROUP];
                for (int shift = 0; shift < Integer.SIZE; shift += bits) {
                    sums[at] += decode.applyAsDouble(a >> shift) * decode.applyAsDouble(b >> shift);
                }
            }
        }
        return sums;
    }

    private static int[][] whole(@Nullable Object[] offers) {
        int[][] all = new int[offers.length][];
        for (int lane = 0; lane < all.length; lane++) {
            if (!(offers[lane] instanceof int[] words)) {
                throw new IllegalStateException("divergent warp operation: tensor cores need all 32 lanes");
            }
            all[lane] = words;
        }
        return all;
    }
}
