package dev.cortado.examples;

import dev.cortado.Grid;
import dev.cortado.KernelContext;

/** A matrix times a vector. A warp sums each row, and the eight warps of a block share each tile of the vector. */
public final class TiledMatrixVector {
    private static final int WARP = 32;
    private static final int THREADS = 256;
    private static final int TILE = 512;

    private TiledMatrixVector() {}

    /** Sets {@code y} to {@code a * x}, where {@code a} is row-major. Call it in submitted work, or on the JVM. */
    public static void multiply(float[] a, float[] x, float[] y) {
        Grid.of(y.length * WARP).block(THREADS).run(ctx -> row(ctx, a, x, y));
    }

    private static void row(KernelContext ctx, float[] a, float[] x, float[] y) {
        float[] tile = ctx.allocateFloatLocalArray(TILE);
        int columns = x.length;
        int row = ctx.globalIdx / WARP;
        int lane = ctx.localIdx % WARP;
        float sum = 0;
        for (int start = 0; start < columns; start += TILE) {
            for (int step = 0; step < TILE; step += THREADS) {
                int at = step + ctx.localIdx;
                tile[at] = start + at < columns ? x[start + at] : 0;
            }
            ctx.localBarrier();
            if (row < y.length) {
                for (int step = 0; step < TILE; step += WARP) {
                    int at = step + lane;
                    float element = start + at < columns ? a[row * columns + start + at] : 0;
                    sum = Math.fma(element, tile[at], sum);
                }
            }
            ctx.localBarrier();
        }
        sum = ctx.simdSum(sum);
        if (lane == 0 && row < y.length) {
            y[row] = sum;
        }
    }
}
