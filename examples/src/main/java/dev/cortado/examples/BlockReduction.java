package dev.cortado.examples;

import dev.cortado.Grid;
import dev.cortado.KernelContext;

/** Sums each run of an array by a tree in shared memory. */
public final class BlockReduction {
    /** How many elements one block sums. */
    public static final int RUN = 2048;

    private static final int THREADS = 256;

    private BlockReduction() {}

    /** Sets each element of {@code sums} to the sum of one run. Call it in submitted work, or on the JVM. */
    public static void sumRuns(int[] values, int[] sums) {
        Grid.of(sums.length * THREADS).block(THREADS).run(ctx -> sumRun(ctx, values, sums));
    }

    private static void sumRun(KernelContext ctx, int[] values, int[] sums) {
        int[] tree = ctx.allocateIntLocalArray(THREADS);
        int sum = 0;
        for (int step = 0; step < RUN; step += THREADS) {
            int at = ctx.groupIdx * RUN + step + ctx.localIdx;
            sum += at < values.length ? values[at] : 0;
        }
        tree[ctx.localIdx] = sum;
        for (int half = THREADS / 2; half > 0; half /= 2) {
            ctx.localBarrier();
            if (ctx.localIdx < half) {
                tree[ctx.localIdx] += tree[ctx.localIdx + half];
            }
        }
        if (ctx.localIdx == 0) {
            sums[ctx.groupIdx] = tree[0];
        }
    }
}
