package dev.cortado.examples;

import dev.cortado.Grid;
import dev.cortado.HalfFloat;
import dev.cortado.KernelContext;
import dev.cortado.MMAShape;

/**
 * An FP16 matrix product on the tensor cores, summed in floats. A block computes 128 by 128 elements, and each of its
 * four warps 64 by 64. While it multiplies one pair of tiles, asynchronous copies fetch the next two.
 */
public final class TensorCoreGemm {
    private static final int TILE = 128;
    private static final int DEPTH = 64;
    private static final int STAGES = 3;
    private static final int THREADS = 128;
    private static final int WARP_TILE = 64;
    private static final int FRAGMENT_ROWS = WARP_TILE / 16;
    private static final int FRAGMENT_COLUMNS = WARP_TILE / 8;

    /** Copies and tensor-core loads both move pieces of eight halves. */
    private static final int PIECE_BYTES = 16;
    /** A row of A's tile and a panel of eight columns of B's are each padded by a piece, to avoid bank conflicts. */
    private static final int ROW_BYTES = 2 * DEPTH + PIECE_BYTES;

    private static final int PANEL_BYTES = (DEPTH + 1) * PIECE_BYTES;
    private static final int A_BYTES = TILE * ROW_BYTES;
    private static final int STAGE_BYTES = A_BYTES + TILE / 8 * PANEL_BYTES;

    private TensorCoreGemm() {}

    /**
     * Sets {@code c} to {@code a * b}, which hold the bits of halves, row-major, m by k and k by n. Call it in
     * submitted work, or on the JVM.
     *
     * @throws IllegalArgumentException unless m and n are multiples of 128, and k of 64
     */
    public static void multiply(int m, int n, int k, short[] a, short[] b, float[] c) {
        if (m % TILE != 0 || n % TILE != 0 || k % DEPTH != 0) {
            throw new IllegalArgumentException("m and n must be multiples of 128, and k of 64");
        }
        Grid.of(n / TILE * THREADS, m / TILE).block(THREADS).run(ctx -> tile(ctx, n, k, a, b, c));
    }

    private static void tile(KernelContext ctx, int n, int k, short[] a, short[] b, float[] c) {
        int[] tiles = ctx.allocateIntLocalArray(STAGES * STAGE_BYTES / Integer.BYTES);
        int top = (ctx.localIdx >> 6) * WARP_TILE;
        int firstPanel = ((ctx.localIdx >> 5) & 1) * FRAGMENT_COLUMNS;
        float[][] sums = new float[FRAGMENT_ROWS * FRAGMENT_COLUMNS][4];
        for (int step = 0; step < STAGES - 1; step++) {
            fetch(ctx, tiles, step, n, k, a, b);
        }
        for (int step = 0; step < k / DEPTH; step++) {
            ctx.asyncCopyWaitGroup(STAGES - 2);
            ctx.localBarrier();
            int stage = step % STAGES * STAGE_BYTES;
            int aStart = stage + top * ROW_BYTES;
            int bStart = stage + A_BYTES + firstPanel * PANEL_BYTES;
            fetch(ctx, tiles, step + STAGES - 1, n, k, a, b);
            for (int p = 0; p < DEPTH; p += 16) {
                accumulate(ctx, tiles, aStart + 2 * p, bStart + p * PIECE_BYTES, sums);
            }
        }
        for (int i = 0; i < FRAGMENT_ROWS; i++) {
            for (int j = 0; j < FRAGMENT_COLUMNS; j++) {
                int row = ctx.groupIdy * TILE + top + 16 * i;
                ctx.mmaStore(sums[i * FRAGMENT_COLUMNS + j], c, row, ctx.groupIdx * TILE + 8 * (firstPanel + j), n);
            }
        }
    }

    /** Starts to copy the tiles of one step. Past the last it commits an empty group, to keep the count regular. */
    private static void fetch(KernelContext ctx, int[] tiles, int step, int n, int k, short[] a, short[] b) {
        if (step < k / DEPTH) {
            int stage = step % STAGES * (STAGE_BYTES / 4);
            for (int round = 0; round < TILE * DEPTH / 8 / THREADS; round++) {
                int row = 16 * round + (ctx.localIdx >> 3);
                int piece = ctx.localIdx & 7;
                int from = (ctx.groupIdy * TILE + row) * k + step * DEPTH + 8 * piece;
                ctx.asyncCopyToLocal(tiles, stage + row * (ROW_BYTES / 4) + 4 * piece, a, from, PIECE_BYTES);

                int depth = 8 * round + (ctx.localIdx >> 4);
                int panel = ctx.localIdx & 15;
                int to = stage + A_BYTES / 4 + panel * (PANEL_BYTES / 4) + 4 * depth;
                from = (step * DEPTH + depth) * n + ctx.groupIdx * TILE + 8 * panel;
                ctx.asyncCopyToLocal(tiles, to, b, from, PIECE_BYTES);
            }
        }
        ctx.asyncCopyCommit();
    }

    /** Adds 16 terms to each of a warp's sums. The compiler loads each fragment of B only once. */
    private static void accumulate(KernelContext ctx, int[] tiles, int aStart, int bStart, float[][] sums) {
        for (int i = 0; i < FRAGMENT_ROWS; i++) {
            HalfFloat[] x = ctx.mmaLoadA(tiles, ROW_BYTES / 2, aStart + 16 * i * ROW_BYTES);
            for (int j = 0; j < FRAGMENT_COLUMNS; j++) {
                HalfFloat[] y = ctx.mmaLoadB(tiles, DEPTH, bStart + j * PANEL_BYTES);
                float[] sum = sums[i * FRAGMENT_COLUMNS + j];
                System.arraycopy(ctx.mma(x, y, sum, MMAShape.M16N8K16), 0, sum, 0, 4);
            }
        }
    }
}
