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

    /** Shared memory is one panel. A stage is A's 128 rows, then 64 rows for each half of B's columns. */
    private static final int STAGE_ROWS = TILE + 2 * DEPTH;

    private static final int ROW_INTS = 32;
    private static final int COPY_BYTES = 16;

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
        int[] panel = ctx.allocateIntLocalArray(STAGES * STAGE_ROWS * ROW_INTS);
        int top = (ctx.localIdx >> 6) * WARP_TILE;
        int left = ((ctx.localIdx >> 5) & 1) * WARP_TILE;
        float[][] sums = new float[FRAGMENT_ROWS * FRAGMENT_COLUMNS][4];
        for (int step = 0; step < STAGES - 1; step++) {
            fetch(ctx, panel, step, n, k, a, b);
        }
        for (int step = 0; step < k / DEPTH; step++) {
            ctx.asyncCopyWaitGroup(STAGES - 2);
            ctx.localBarrier();
            fetch(ctx, panel, step + STAGES - 1, n, k, a, b);
            int stage = step % STAGES * STAGE_ROWS;
            for (int p = 0; p < DEPTH; p += 16) {
                accumulate(ctx, panel, stage + top, stage + TILE + left, p, sums);
            }
        }
        for (int i = 0; i < FRAGMENT_ROWS; i++) {
            for (int j = 0; j < FRAGMENT_COLUMNS; j++) {
                int row = ctx.groupIdy * TILE + top + 16 * i;
                ctx.mmaStore(sums[i * FRAGMENT_COLUMNS + j], c, row, ctx.groupIdx * TILE + left + 8 * j, n);
            }
        }
    }

    /** Starts to copy the tiles of one step. Past the last it commits an empty group, to keep the count regular. */
    private static void fetch(KernelContext ctx, int[] panel, int step, int n, int k, short[] a, short[] b) {
        int row = ctx.localIdx >> 3;
        int column = (ctx.localIdx & 7) * 8;
        int to = step % STAGES * STAGE_ROWS * ROW_INTS + ctx.panelIndex(row, column);
        if (step < k / DEPTH) {
            for (int first = 0; first < TILE; first += THREADS / 8) {
                int from = (ctx.groupIdy * TILE + first + row) * k + step * DEPTH + column;
                ctx.asyncCopyToLocal(panel, to + first * ROW_INTS, a, from, COPY_BYTES);
            }
            for (int first = 0; first < DEPTH; first += THREADS / 8) {
                int from = (step * DEPTH + first + row) * n + ctx.groupIdx * TILE + column;
                ctx.asyncCopyToLocal(panel, to + (TILE + first) * ROW_INTS, b, from, COPY_BYTES);
                ctx.asyncCopyToLocal(panel, to + (TILE + DEPTH + first) * ROW_INTS, b, from + WARP_TILE, COPY_BYTES);
            }
        }
        ctx.asyncCopyCommit();
    }

    /** Adds the 16 terms from {@code p} on to each of a warp's sums. The compiler loads each fragment of B once. */
    private static void accumulate(KernelContext ctx, int[] panel, int aRow, int bRow, int p, float[][] sums) {
        for (int i = 0; i < FRAGMENT_ROWS; i++) {
            HalfFloat[] x = ctx.mmaLoadAPanel(panel, aRow + 16 * i, p);
            for (int j = 0; j < FRAGMENT_COLUMNS; j++) {
                HalfFloat[] y = ctx.mmaLoadBPanel(panel, bRow + p, 8 * j);
                float[] sum = sums[i * FRAGMENT_COLUMNS + j];
                System.arraycopy(ctx.mma(x, y, sum, MMAShape.M16N8K16), 0, sum, 0, 4);
            }
        }
    }
}
