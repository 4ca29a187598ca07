package dev.cortado.grid;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.cortado.Grid;
import dev.cortado.KernelContext;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WarpTest extends DeviceTest {
    private static void exchange(KernelContext ctx, long whole, double real, long[] wholes, double[] reals) {
        int delta = (int) (whole % 40);
        wholes[0] = ctx.simdSum((int) whole);
        wholes[1] = ctx.simdSum(whole);
        wholes[2] = ctx.simdShuffleDown((int) whole, 3);
        wholes[3] = ctx.simdShuffleDown(whole, delta);
        wholes[4] = ctx.simdBroadcastFirst((int) whole);
        wholes[5] = ctx.simdBroadcastFirst(whole);
        wholes[6] = ctx.simdBallot(whole < 0);
        wholes[7] = (ctx.simdAny(delta == 7) ? 1 : 0) + (ctx.simdAll(delta != 9) ? 2 : 0);
        reals[0] = ctx.simdSum((float) real);
        reals[1] = ctx.simdSum(real);
        reals[2] = ctx.simdShuffleDown((float) real, 16);
        reals[3] = ctx.simdShuffleDown(real, 1);
        reals[4] = ctx.simdBroadcastFirst((float) real);
        reals[5] = ctx.simdBroadcastFirst(real);
    }

    @ParameterizedTest
    @CsvSource({"32, 2, 0", "8, 5, 0", "32, 2, 3", "1, 1, 0"})
    void wholeWarpsShortWarpsAndWarpsWhoseLanesHaveFinished(int width, int height, int skipped) {
        long[] whole = in.longs(64);
        double[] real = in.doubles(64);
        long[][] wholes = new long[64][8];
        double[][] reals = new double[64][6];
        sameEffect(() -> Grid.of(width, height).block(width, height).run(ctx -> {
            int thread = ctx.localIdy * width + ctx.localIdx;
            if (skipped == 0 || thread % skipped != 0) {
                exchange(ctx, whole[thread], real[thread], wholes[thread], reals[thread]);
            }
        }));
    }

    /** Seven bits of a key fill the predicate registers, in a warp that the atomic may have split. */
    @Test
    void matchingSeveralKeysAThreadByBallot() {
        int[] keys = in.ints(1024, 0, 256);
        int[] bins = new int[256];
        sameEffect(() -> Grid.of(256).block(256).run(ctx -> {
            for (int k = 0; k < 4; k++) {
                int key = keys[4 * ctx.globalIdx + k];
                int peers = -1;
                for (int bit = 1; bit < 256; bit *= 2) {
                    boolean isSet = (key & bit) != 0;
                    int lanes = ctx.simdBallot(isSet);
                    peers &= isSet ? lanes : ~lanes;
                }
                if ((ctx.localIdx & 31) == 31 - Integer.numberOfLeadingZeros(peers)) {
                    ctx.atomicAdd(bins, key, Integer.bitCount(peers));
                }
            }
        }));
    }

    @Test
    void theResultsAreThoseOfTheDefinitions() {
        int[][] out = new int[40][4];
        sameEffect(() -> Grid.of(40).block(40).run(ctx -> {
            int[] own = out[ctx.localIdx];
            own[0] = ctx.simdSum(ctx.localIdx);
            own[1] = ctx.simdShuffleDown(ctx.localIdx, 2);
            own[2] = ctx.simdBroadcastFirst(ctx.localIdx);
            own[3] = ctx.simdBallot(ctx.localIdx % 2 == 1);
        }));
        assertArrayEquals(new int[] {496, 7, 0, 0xaaaaaaaa}, out[5]);
        assertArrayEquals(new int[] {496, 30, 0, 0xaaaaaaaa}, out[30]);
        assertArrayEquals(new int[] {284, 38, 32, 0xaa}, out[38]);
    }
}
