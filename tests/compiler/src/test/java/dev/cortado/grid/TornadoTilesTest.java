package dev.cortado.grid;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.cortado.Grid;
import dev.cortado.HalfFloat;
import dev.cortado.KernelContext;
import dev.cortado.MMAShape;
import dev.cortado.SmallFloats;
import dev.cortado.testing.DeviceTest;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Tensor-core tiles packed as TornadoVM's kernels pack them, held against the plain product of 16 by K and K by 8. */
class TornadoTilesTest extends DeviceTest {
    private static final Grid WARP = Grid.of(32).block(32);

    static void halves(KernelContext ctx, short[] a, short[] b, float[] plain, float[] swizzled) {
        int[] aTile = ctx.allocateIntLocalArray(128);
        int[] bTile = ctx.allocateIntLocalArray(64);
        HalfFloat[] bSwizzled = ctx.allocateHalfFloatLocalArray(128);
        for (int i = ctx.localIdx; i < 128; i += 32) {
            ctx.asyncCopyToLocal(aTile, i, a, 2 * i);
            ctx.mmaStoreBSwizzled(bSwizzled, i / 8, i % 8, 8, new HalfFloat(b[i]), 0);
        }
        for (int i = ctx.localIdx; i < 64; i += 32) bTile[i] = b[2 * i] & 0xFFFF | b[2 * i + 1] << 16;
        ctx.asyncCopyCommit();
        ctx.asyncCopyWaitGroup(0);
        ctx.localBarrier();
        HalfFloat[] left = ctx.mmaLoadA(aTile, 16);
        ctx.mmaStore(ctx.mma(left, ctx.mmaLoadB(bTile, 16), ctx.mmaFragment(0), MMAShape.M16N8K16), plain, 0, 0, 8);
        HalfFloat[] right = ctx.mmaLoadBSwizzled(bSwizzled, 16);
        ctx.mmaStore(ctx.mma(left, right, ctx.mmaFragment(0), MMAShape.M16N8K16), swizzled, 0, 0, 8);
    }

    static void bytes(KernelContext ctx, byte[] a, byte[] b, int[] c) {
        int[] aTile = ctx.allocateIntLocalArray(128);
        int[] bTile = ctx.allocateIntLocalArray(64);
        for (int i = ctx.localIdx; i < 128; i += 32) ctx.asyncCopyToLocal(aTile, i, a, 4 * i);
        for (int i = ctx.localIdx; i < 64; i += 32) {
            // Two rows of one column, and then of the next.
            int at = i / 4 * 16 + i % 4 * 2;
            bTile[i] = b[at] & 0xFF | (b[at + 8] & 0xFF) << 8 | (b[at + 1] & 0xFF) << 16 | b[at + 9] << 24;
        }
        ctx.asyncCopyCommit();
        ctx.asyncCopyWaitGroup(0);
        ctx.localBarrier();
        int[] sum = ctx.mmaFragmentInt(0);
        sum = ctx.mmaInt8(ctx.mmaLoadAInt8(aTile, 32), ctx.mmaLoadBInt8(bTile, 32), sum, MMAShape.M16N8K32);
        ctx.mmaStoreInt(sum, c, 0, 0, 8);
    }

    private static int[] product(int[] a, int[] b, int depth) {
        return IntStream.range(0, 128)
                .map(at -> IntStream.range(0, depth).map(k -> a[at / 8 * depth + k] * b[k * 8 + at % 8]).sum())
                .toArray();
    }

    private static short[] toHalves(int[] values) {
        short[] halves = new short[values.length];
        for (int i = 0; i < halves.length; i++) halves[i] = SmallFloats.toFP16(values[i]);
        return halves;
    }

    private static byte[] toBytes(int[] values) {
        byte[] bytes = new byte[values.length];
        for (int i = 0; i < bytes.length; i++) bytes[i] = (byte) values[i];
        return bytes;
    }

    @Test
    void halvesPlainAndSwizzled() {
        int[] a = in.ints(256, -9, 9);
        int[] b = in.ints(128, -9, 9);
        short[] left = toHalves(a);
        short[] right = toHalves(b);
        float[] plain = new float[128];
        float[] swizzled = new float[128];
        gpu.launch(WARP, ctx -> halves(ctx, left, right, plain, swizzled)).get();
        assertArrayEquals(product(a, b, 16), IntStream.range(0, 128).map(i -> (int) plain[i]).toArray());
        assertArrayEquals(plain, swizzled);
    }

    @Test
    void signedBytes() {
        int[] a = in.ints(512, -128, 128);
        int[] b = in.ints(256, -128, 128);
        byte[] left = toBytes(a);
        byte[] right = toBytes(b);
        int[] c = new int[128];
        gpu.launch(WARP, ctx -> bytes(ctx, left, right, c)).get();
        assertArrayEquals(product(a, b, 32), c);
    }
}
