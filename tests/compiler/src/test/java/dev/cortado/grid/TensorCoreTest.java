package dev.cortado.grid;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.cortado.GpuRunnable;
import dev.cortado.Grid;
import dev.cortado.HalfFloat;
import dev.cortado.KernelContext;
import dev.cortado.MMAShape;
import dev.cortado.SmallFloats;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

/**
 * One warp multiplies 16 by 64 numbers with 64 by 8, in each type, against a plain loop. The numbers are integers
 * that every type holds, so the sums are exact.
 */
class TensorCoreTest extends DeviceTest {
    private static final int DEPTH = 64;
    private static final Grid WARP = Grid.of(32).block(32);

    private final int[] a = in.ints(16 * DEPTH, -8, 9);
    private final int[] b = in.ints(DEPTH * 8, -8, 9);

    private float[] expected() {
        float[] c = new float[16 * 8];
        for (int at = 0; at < c.length; at++) {
            c[at] = 1;
            for (int p = 0; p < DEPTH; p++) {
                c[at] += a[at / 8 * DEPTH + p] * b[p * 8 + at % 8];
            }
        }
        return c;
    }

    private static short[] shorts(int[] numbers, IntUnaryOperator encode) {
        short[] encoded = new short[numbers.length];
        for (int i = 0; i < numbers.length; i++) {
            encoded[i] = (short) encode.applyAsInt(numbers[i]);
        }
        return encoded;
    }

    /** With {@code paired}, as the 8-bit loads of B take it: each column's elements of two rows side by side. */
    private static byte[] bytes(int[] numbers, boolean paired, IntUnaryOperator encode) {
        byte[] encoded = new byte[numbers.length];
        for (int i = 0; i < numbers.length; i++) {
            encoded[paired ? i / 16 * 16 + i % 8 * 2 + i / 8 % 2 : i] = (byte) encode.applyAsInt(numbers[i]);
        }
        return encoded;
    }

    private static int[] stage(KernelContext ctx, short[] source) {
        int[] tile = ctx.allocateIntLocalArray(source.length / 2);
        for (int at = ctx.localIdx; at < tile.length; at += 32) {
            ctx.asyncCopyToLocal(tile, at, source, 2 * at);
        }
        return awaited(ctx, tile);
    }

    private static int[] stage(KernelContext ctx, byte[] source) {
        int[] tile = ctx.allocateIntLocalArray(source.length / 4);
        for (int at = 2 * ctx.localIdx; at < tile.length; at += 64) {
            ctx.asyncCopyToLocal(tile, at, source, 4 * at, 8);
        }
        return awaited(ctx, tile);
    }

    private static int[] awaited(KernelContext ctx, int[] tile) {
        ctx.asyncCopyCommit();
        ctx.asyncCopyWaitGroup(0);
        ctx.localBarrier();
        return tile;
    }

    private void multiplyHalves(boolean isBf16, IntUnaryOperator encode) {
        short[] left = shorts(a, encode);
        short[] right = shorts(b, encode);
        float[] c = new float[16 * 8];
        int depth = DEPTH;
        GpuRunnable work = () -> WARP.run(ctx -> {
            int[] aTile = stage(ctx, left);
            int[] bTile = stage(ctx, right);
            float[] sum = ctx.mmaFragment(1);
            for (int p = 0; p < depth; p += 16) {
                HalfFloat[] x = ctx.mmaLoadA(aTile, depth, 2 * p);
                HalfFloat[] y = ctx.mmaLoadB(bTile, depth, 16 * p);
                sum = isBf16 ? ctx.mmaBF16(x, y, sum, MMAShape.M16N8K16) : ctx.mma(x, y, sum, MMAShape.M16N8K16);
            }
            ctx.mmaStore(sum, c, 0, 0, 8);
        });
        sameEffect(work);
        assertArrayEquals(expected(), c);
        assertFalse(gpu.explain(work).ptx().contains(".local"), "the fragments are in registers");
    }

    @Test
    void fp16() {
        multiplyHalves(false, SmallFloats::toFP16);
    }

    @Test
    void bf16() {
        multiplyHalves(true, SmallFloats::toBF16);
    }

    private void multiplyFp8(boolean isE4m3, IntUnaryOperator encode) {
        byte[] left = bytes(a, false, encode);
        byte[] right = bytes(b, true, encode);
        float[] c = new float[16 * 8];
        sameEffect(() -> WARP.run(ctx -> {
            int[] aTile = stage(ctx, left);
            int[] bTile = stage(ctx, right);
            float[] sum = ctx.mmaFragment(1);
            for (int p = 0; p < DEPTH; p += 32) {
                byte[] x = ctx.mmaLoadAFP8(aTile, DEPTH, p);
                byte[] y = ctx.mmaLoadBFP8(bTile, DEPTH, 8 * p);
                MMAShape shape = MMAShape.M16N8K32;
                sum = isE4m3 ? ctx.mmaFP8E4M3(x, y, sum, shape) : ctx.mmaFP8E5M2(x, y, sum, shape);
            }
            ctx.mmaStore(sum, c, 0, 0, 8);
        }));
        assertArrayEquals(expected(), c);
    }

    @Test
    void fp8WithFourBitsOfExponent() {
        multiplyFp8(true, SmallFloats::toE4M3);
    }

    @Test
    void fp8WithFiveBitsOfExponent() {
        multiplyFp8(false, SmallFloats::toE5M2);
    }

    @Test
    void int8WithSumsThatWrap() {
        byte[] left = bytes(a, false, number -> number);
        byte[] right = bytes(b, true, number -> number);
        int[] c = new int[16 * 8];
        sameEffect(() -> WARP.run(ctx -> {
            int[] aTile = stage(ctx, left);
            int[] bTile = stage(ctx, right);
            int[] sum = ctx.mmaFragmentInt(Integer.MIN_VALUE + 1);
            sum = ctx.mmaInt8(ctx.mmaLoadAInt8(aTile, DEPTH), ctx.mmaLoadBInt8(bTile, DEPTH), sum, MMAShape.M16N8K32);
            byte[] x = ctx.mmaLoadAInt8(aTile, DEPTH, 32);
            ctx.mmaStoreInt(ctx.mmaInt8(x, ctx.mmaLoadBInt8(bTile, DEPTH, 256), sum, MMAShape.M16N8K32), c, 0, 0, 8);
        }));
        float[] expected = expected();
        for (int at = 0; at < c.length; at++) {
            assertEquals((int) expected[at] + Integer.MIN_VALUE, c[at]);
        }
    }

    @Test
    void swizzledTilesAndFragmentsThatAreKeptOrChanged() {
        short[] left = shorts(a, SmallFloats::toFP16);
        int[] right = b;
        float[] c = new float[32 * 8];
        sameEffect(() -> WARP.run(ctx -> {
            HalfFloat[] bTile = ctx.allocateHalfFloatLocalArray(right.length);
            for (int at = ctx.localIdx; at < right.length; at += 32) {
                ctx.mmaStoreBSwizzled(bTile, at / 8 % 16, at % 8, 8, new HalfFloat((float) right[at]), at / 128 * 256);
            }
            int[] aTile = stage(ctx, left);
            float[] sum = ctx.mmaFragment(0);
            for (int p = 0; p < right.length / 8; p += 16) {
                HalfFloat[] y = ctx.mmaLoadBSwizzled(bTile, 16, 16 * p);
                sum = ctx.mma(ctx.mmaLoadA(aTile, DEPTH, 2 * p), y, sum, MMAShape.M16N8K16);
            }
            for (int at = 0; at < sum.length; at++) {
                sum[at]++;
            }
            ctx.mma(ctx.mmaLoadA(aTile, DEPTH), ctx.mmaLoadBSwizzled(bTile, 16), sum, MMAShape.M16N8K16);
            ctx.mmaStore(sum, c, 16, 0, 8);
        }));
        assertArrayEquals(expected(), Arrays.copyOfRange(c, 128, 256));
    }

    @Test
    void intsAndFloatsAreCopiedAsTheyAre() {
        int[] ints = in.ints(128);
        float[] floats = in.floats(128);
        double[] out = new double[32];
        sameEffect(() -> WARP.run(ctx -> {
            int[] intTile = ctx.allocateIntLocalArray(128);
            float[] floatTile = ctx.allocateFloatLocalArray(32);
            ctx.asyncCopyToLocal(intTile, 4 * ctx.localIdx, ints, 4 * ctx.localIdx, 16);
            ctx.asyncCopyToLocal(floatTile, ctx.localIdx, floats, 3 * ctx.localIdx);
            out[ctx.localIdx] = (double) awaited(ctx, intTile)[127 - 3 * ctx.localIdx] + floatTile[31 - ctx.localIdx];
        }));
    }
}
