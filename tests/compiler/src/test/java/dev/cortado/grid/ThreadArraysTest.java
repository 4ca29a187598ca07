package dev.cortado.grid;

import static dev.cortado.MMAShape.M16N8K16;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.cortado.GpuException.Reason;
import dev.cortado.GpuSupplier;
import dev.cortado.Grid;
import dev.cortado.GridBody;
import dev.cortado.HalfFloat;
import dev.cortado.KernelContext;
import dev.cortado.SmallFloats;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** The arrays that a thread allocates, in the ways that Java allows and CUDA C has no need of. */
class ThreadArraysTest extends DeviceTest {
    private final int[] small = in.ints(512, -4, 5);
    private final int[] out = new int[64];
    private final float[] sums = new float[1024];

    private static GpuSupplier<Integer> inWarps(int warps, GridBody body) {
        return () -> {
            Grid.of(32 * warps).block(32).run(body);
            return 0;
        };
    }

    private void sameInRegisters(GpuSupplier<?> work) {
        same(work);
        assertFalse(gpu.explain(work).ptx().contains(".local"), "an array is in memory");
    }

    private int[] halves(KernelContext ctx) {
        int[] tile = ctx.allocateIntLocalArray(512);
        for (int i = ctx.localIdx; i < tile.length; i += 32) tile[i] = SmallFloats.toFP16(small[i]) << 16 * (i % 2);
        ctx.localBarrier();
        return tile;
    }

    private void accumulate(KernelContext ctx, float[][] fragments, int rounds) {
        int[] tile = halves(ctx);
        for (int round = 0; round < rounds; round++) {
            for (int j = 0; j < fragments.length; j++) {
                HalfFloat[] b = ctx.mmaLoadB(tile, 16, 256 * j);
                fragments[j] = ctx.mma(ctx.mmaLoadA(tile, 16, 16 * round), b, fragments[j], M16N8K16);
            }
        }
        for (int j = 0; j < fragments.length; j++) ctx.mmaStore(fragments[j], sums, 0, 8 * j, 64);
    }

    @Test
    void anArrayOfFragmentsIsAssignedEachProduct() {
        int rounds = 3;
        int[] counts = {rounds};
        sameInRegisters(inWarps(1, ctx -> accumulate(ctx, new float[8][4], counts[0])));
        sameInRegisters(inWarps(1, ctx -> {
            float[][] fragments = new float[2][];
            for (int j = 0; j < fragments.length; j++) fragments[j] = ctx.mmaFragment(j);
            accumulate(ctx, fragments, counts[0]);
        }));
    }

    @Test
    void rowsThatAreReplacedKeepTheirIdentity() {
        same(inWarps(2, ctx -> {
            int[][] rows = new int[3][2];
            int[] first = rows[0];
            rows[ctx.localIdx % 3] = rows[1];
            rows[0][1] = 5;
            rows[2][1] += 7;
            out[ctx.globalIdx] = first[1] + 10 * rows[1][1] + 100 * rows[2][1];
        }));
    }

    private HalfFloat[] fragment(int length, int filled, int start) {
        HalfFloat[] fragment = new HalfFloat[length];
        for (int i = 0; i < filled; i++) fragment[i] = new HalfFloat((float) small[start + i]);
        return fragment;
    }

    @Test
    void fragmentsMayBeFilledByHand() {
        sameInRegisters(inWarps(1, ctx -> {
            HalfFloat[] a = fragment(8, 8, 8 * ctx.localIdx), b = fragment(4, 4, ctx.localIdx);
            ctx.mmaStore(ctx.mma(a, b, new float[4], M16N8K16), sums, 0, 0, 8);
        }));
        sameFault(NullPointerException.class, inWarps(1, ctx -> sums[0] = fragment(4, 3, 0)[3].getFloat32()));
    }

    private static int blockSum(KernelContext ctx, int value) {
        int[] total = ctx.allocateIntLocalArray(1);
        ctx.atomicAdd(total, 0, value);
        ctx.localBarrier();
        return total[0];
    }

    @Test
    void aShortLoopMayAllocateSharedArrays() {
        same(inWarps(2, ctx -> {
            for (int axis = 0; axis < 3; axis++) out[ctx.globalIdx] += blockSum(ctx, small[3 * ctx.globalIdx + axis]);
        }));
    }

    private static int powerOfTwoFrom(int least) {
        int power = 1;
        while (power < least) power *= 2;
        return power;
    }

    private void fillAndRead(KernelContext ctx, int size) {
        int[] tile = ctx.allocateIntLocalArray(size);
        for (int i = ctx.localIdx; i < size; i += 32) tile[i] = i;
        ctx.localBarrier();
        out[ctx.globalIdx] += tile[tile.length - 1 - ctx.localIdx];
    }

    @Test
    void aSharedSizeMayComeFromALoopOrAnElement() {
        int[] sizes = {40, 70};
        for (int least : new int[] {32, 33, 1000}) {
            same(inWarps(2, ctx -> fillAndRead(ctx, powerOfTwoFrom(least))));
        }
        same(inWarps(2, ctx -> {
            if (ctx.groupIdx == 0) return;
            fillAndRead(ctx, sizes[0] + small[0]);
        }));
        same(() -> {
            Arrays.fill(sizes, 50);
            for (int i = 0; i < out.length; i++) out[i] = 40 + i;
            Grid.of(32).block(32).run(ctx -> {
                int[] first = ctx.allocateIntLocalArray(sizes[0]);
                first[ctx.localIdx] = 1;
                fillAndRead(ctx, out[63] + first.length);
            });
            return 0;
        });
    }

    @Test
    void aSharedSizeThatCannotBeReadThrowsOnlyIfAThreadReadsIt() {
        int[] none = {};
        sameFault(ArrayIndexOutOfBoundsException.class, inWarps(2, ctx -> fillAndRead(ctx, none[0])));
        same(inWarps(2, ctx -> {
            if (ctx.globalIdx < none.length) fillAndRead(ctx, none[0]);
        }));
    }

    @Test
    void aSharedSizeThatDiffersBetweenThreadsIsRefused() {
        refused(Reason.UNSUPPORTED, inWarps(2, ctx -> fillAndRead(ctx, 40 + small[ctx.groupIdx])));
        refused(Reason.UNSUPPORTED, inWarps(2, ctx -> fillAndRead(ctx, powerOfTwoFrom(64 * ctx.groupIdx + 32))));
    }
}
