package dev.cortado.examples;

import dev.cortado.Grid;
import dev.cortado.KernelContext;

/** Counts keys. Each block counts its run of them in shared memory, and then adds its counts to the total. */
public final class SharedHistogram {
    private static final int THREADS = 256;
    private static final int RUN = 32_768;
    /** How many keys a thread loads before it counts any, so that the loads overlap. */
    private static final int BATCH = 8;

    private SharedHistogram() {}

    /** Adds to {@code bins[k]} how often {@code k} is among the keys. Call it in submitted work, or on the JVM. */
    public static void count(int[] keys, int[] bins) {
        int runs = (keys.length - 1) / RUN + 1;
        Grid.of(runs * THREADS).block(THREADS).run(ctx -> countRun(ctx, keys, bins));
    }

    private static void countRun(KernelContext ctx, int[] keys, int[] bins) {
        int[] counts = ctx.allocateIntLocalArray(bins.length);
        int[] batch = new int[BATCH];
        for (int step = 0; step < RUN; step += BATCH * THREADS) {
            int first = ctx.groupIdx * RUN + step + ctx.localIdx;
            for (int k = 0; k < BATCH; k++) {
                batch[k] = first + k * THREADS < keys.length ? keys[first + k * THREADS] : 0;
            }
            for (int k = 0; k < BATCH; k++) {
                if (first + k * THREADS < keys.length) {
                    ctx.atomicAdd(counts, batch[k], 1);
                }
            }
        }
        ctx.localBarrier();
        for (int bin = ctx.localIdx; bin < bins.length; bin += THREADS) {
            ctx.atomicAdd(bins, bin, counts[bin]);
        }
    }
}
