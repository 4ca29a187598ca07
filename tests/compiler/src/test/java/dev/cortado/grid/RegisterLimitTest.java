package dev.cortado.grid;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Reason;
import dev.cortado.Grid;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.NeedsGpu;
import org.junit.jupiter.api.Test;

/** A kernel that holds 96 longs at once. */
class RegisterLimitTest extends DeviceTest {
    private static final int THREADS = 1024;
    private static final int HELD = 96;

    private static long[] churn(long[] seeds, int rounds, int block) {
        long[] out = new long[THREADS];
        Grid.of(THREADS).block(block).run(ctx -> {
            long[] held = new long[HELD];
            for (int round = 0; round < rounds; round++) {
                long seed = seeds[ctx.globalIdx + round];
                for (int i = 0; i < HELD; i++) held[i] += seed ^ held[(i + 1) % HELD] + i;
            }
            for (int i = 0; i < HELD; i++) out[ctx.globalIdx] ^= held[i];
        });
        return out;
    }

    @Test
    void runsInASmallBlock() {
        long[] seeds = in.longs(THREADS + 3);
        same(() -> churn(seeds, seeds.length - THREADS, 256));
    }

    @Test
    @NeedsGpu
    void isRefusedInABlockThatLeavesTooFewRegisters() {
        long[] seeds = in.longs(THREADS + 3);
        String message = refused(Reason.TOO_LARGE, () -> churn(seeds, seeds.length - THREADS, 1024)).getMessage();
        assertTrue(message.contains("a block of 1024 threads leaves each 64 registers"), message);
        same(() -> churn(seeds, seeds.length - THREADS, 256));
    }
}
