package dev.cortado.examples;

import dev.cortado.Grid;
import dev.cortado.KernelContext;

/** A matrix product in which a block computes 128 by 128 elements, and each thread keeps 8 by 8 in registers. */
public final class RegisterTiledSgemm {
    private static final int TILE = 128;
    private static final int DEPTH = 16;
    private static final int THREADS = 256;
    private static final int OWN = 8;
    /** A's tile is stored transposed, with rows padded so that the stores spread over the banks. */
    private static final int A_STRIDE = TILE + 4;

    private RegisterTiledSgemm() {}

    /**
     * Sets {@code c} to {@code a * b}, which are row-major, m by k and k by n. Call it in submitted work, or on the
     * JVM.
     *
     * @throws IllegalArgumentException unless m and n are multiples of 128, and k of 16
     */
    public static void multiply(int m, int n, int k, float[] a, float[] b, float[] c) {
        if (m % TILE != 0 || n % TILE != 0 || k % DEPTH != 0) {
            throw new IllegalArgumentException("m and n must be multiples of 128, and k of 16");
        }
        Grid.of(n / TILE * THREADS, m / TILE).block(THREADS).run(ctx -> tile(ctx, n, k, a, b, c));
    }

    private static void tile(KernelContext ctx, int n, int k, float[] a, float[] b, float[] c) {
        float[] aTile = ctx.allocateFloatLocalArray(DEPTH * A_STRIDE);
        float[] bTile = ctx.allocateFloatLocalArray(DEPTH * TILE);
        int top = ctx.groupIdy * TILE;
        int left = ctx.groupIdx * TILE;
        int high = ctx.localIdx >> 4;
        int low = ctx.localIdx & 15;
        float[][] sums = new float[OWN][OWN];
        for (int start = 0; start < k; start += DEPTH) {
            for (int step = 0; step < TILE; step += 16) {
                aTile[low * A_STRIDE + step + high] = a[(top + step + high) * k + start + low];
                bTile[high * TILE + step + low] = b[(start + high) * n + left + step + low];
            }
            ctx.localBarrier();
            for (int p = 0; p < DEPTH; p++) {
                for (int i = 0; i < OWN; i++) {
                    for (int j = 0; j < OWN; j++) {
                        float x = aTile[p * A_STRIDE + place(high, i)];
                        sums[i][j] = Math.fma(x, bTile[p * TILE + place(low, j)], sums[i][j]);
                    }
                }
            }
            ctx.localBarrier();
        }
        for (int i = 0; i < OWN; i++) {
            for (int j = 0; j < OWN; j++) {
                c[(top + place(high, i)) * n + left + place(low, j)] = sums[i][j];
            }
        }
    }

    /** A thread's eight rows or columns are two runs of four, each of which is one 16-byte load. */
    private static int place(int thread, int own) {
        return (own >> 2) * (TILE / 2) + thread * 4 + (own & 3);
    }
}
