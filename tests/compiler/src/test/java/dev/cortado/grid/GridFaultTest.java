package dev.cortado.grid;

import dev.cortado.Grid;
import dev.cortado.GridBody;
import dev.cortado.MMAShape;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** A thread that throws leaves no one waiting, and the exception is the one that the JVM meets first. */
class GridFaultTest extends DeviceTest {
    private final int[] out = new int[192];

    private void throwsAsOnTheJvm(Class<? extends Throwable> type, GridBody body) {
        int[] result = out;
        sameFault(type, () -> {
            Grid.of(192).block(64).run(body);
            return result;
        });
    }

    @Test
    void theFirstBlockAndThreadWin() {
        int[] target = new int[100];
        throwsAsOnTheJvm(ArrayIndexOutOfBoundsException.class, ctx -> target[ctx.globalIdx] = 1);
    }

    @Test
    void aFaultBeforeABarrierWinsOverThoseThatItCauses() {
        int[] keys = in.ints(192, 0, 192);
        int[] target = out;
        keys[127] = 500;
        throwsAsOnTheJvm(ArrayIndexOutOfBoundsException.class, ctx -> {
            int[] tile = ctx.allocateIntLocalArray(65);
            tile[ctx.localIdx] = target[keys[ctx.globalIdx]] + 1;
            ctx.localBarrier();
            int quotient = 7 / tile[63 - ctx.localIdx];
            ctx.localBarrier();
            tile[ctx.localIdx] = quotient;
        });
    }

    @Test
    void aFaultBeforeAWarpOperationWinsOverALowerLaneAfterIt() {
        int[] target = out;
        throwsAsOnTheJvm(ArithmeticException.class, ctx -> {
            int sum = ctx.simdSum(100 / (ctx.localIdx - 20));
            target[ctx.localIdx - 1] = sum;
        });
    }

    @Test
    void aLoopThatMeetsTheGarbageStillEnds() {
        int[] target = out;
        throwsAsOnTheJvm(IllegalStateException.class, ctx -> {
            int[] tile = ctx.allocateIntLocalArray(65);
            if (ctx.globalIdx == 70) {
                throw new IllegalStateException("thread " + ctx.globalIdx);
            }
            tile[ctx.localIdx] = 1;
            ctx.localBarrier();
            int steps = 0;
            for (int bits = tile[63 - ctx.localIdx]; bits != 64; bits <<= 1) {
                steps++;
            }
            target[ctx.globalIdx] = steps;
        });
    }

    @Test
    void theRestOfAWarpStopsShortOfTheTensorCores() {
        float[] target = new float[128];
        throwsAsOnTheJvm(ArrayIndexOutOfBoundsException.class, ctx -> {
            int[] tile = ctx.allocateIntLocalArray(128);
            tile[ctx.globalIdx == 77 ? -1 : ctx.localIdx] = 0;
            ctx.localBarrier();
            float[] sum = ctx.mmaFragment(0);
            sum = ctx.mma(ctx.mmaLoadA(tile, 16), ctx.mmaLoadB(tile, 16), sum, MMAShape.M16N8K16);
            ctx.mmaStore(sum, target, 0, 0, 8);
        });
    }

    @Test
    void everyThreadMayThrow() {
        throwsAsOnTheJvm(UnsupportedOperationException.class, ctx -> {
            throw new UnsupportedOperationException("thread " + ctx.globalIdx);
        });
    }

    @Test
    void theContextChecksItsArguments() {
        int[] target = out;
        short[] source = new short[100];
        throwsAsOnTheJvm(ArrayIndexOutOfBoundsException.class, ctx -> ctx.atomicAdd(target, 2 * ctx.globalIdx, 1));
        throwsAsOnTheJvm(ArrayIndexOutOfBoundsException.class, ctx -> ctx.mmaLoadA(ctx.allocateIntLocalArray(127), 16));
        throwsAsOnTheJvm(IllegalArgumentException.class, ctx -> ctx.mmaLoadB(ctx.allocateIntLocalArray(128), 16, 8));
        throwsAsOnTheJvm(IllegalArgumentException.class, c -> c.mmaLoadAPanel(c.allocateIntLocalArray(512), 0, 56));
        throwsAsOnTheJvm(IllegalArgumentException.class, c -> c.mmaLoadBPanel(c.allocateIntLocalArray(999), 4, 56));
        throwsAsOnTheJvm(IllegalArgumentException.class, ctx -> {
            int[] tile = ctx.allocateIntLocalArray(128);
            ctx.mma(ctx.mmaLoadA(tile, 16), ctx.mmaLoadB(tile, 16), ctx.mmaFragment(0), MMAShape.M16N8K32);
        });
        throwsAsOnTheJvm(IllegalArgumentException.class, ctx -> {
            ctx.asyncCopyToLocal(ctx.allocateIntLocalArray(256), 4 * ctx.localIdx, source, ctx.localIdx, 16);
        });
        throwsAsOnTheJvm(ArrayIndexOutOfBoundsException.class, ctx -> {
            ctx.asyncCopyToLocal(ctx.allocateIntLocalArray(256), 4 * ctx.localIdx, source, 8 * ctx.localIdx, 16);
        });
    }
}
