package dev.cortado.grid;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Reason;
import dev.cortado.GpuRunnable;
import dev.cortado.Grid;
import dev.cortado.Half2;
import dev.cortado.HalfFloat;
import dev.cortado.KernelContext;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SharedMemoryTest extends DeviceTest {
    @Test
    void arraysOfEveryTypeStartAsZerosAndDoNotOverlap() {
        float[] values = in.floats(66);
        double[] out = new double[66];
        for (int size : new int[] {35, 33}) {
            sameEffect(() -> Grid.of(66).block(33).run(ctx -> {
                byte[] bytes = ctx.allocateByteLocalArray(size);
                double[] doubles = ctx.allocateDoubleLocalArray(size);
                HalfFloat[] halves = ctx.allocateHalfFloatLocalArray(size);
                long[] longs = ctx.allocateLongLocalArray(size);
                Half2[] pairs = ctx.allocateHalf2LocalArray(size);
                float[] floats = ctx.allocateFloatLocalArray(size);
                int own = ctx.localIdx;
                float value = values[ctx.globalIdx];
                if (own % 3 != 0) {
                    bytes[own] = (byte) (own * 9);
                    doubles[own] = value;
                    halves[own] = HalfFloat.mult(new HalfFloat(value), new HalfFloat(3f));
                    longs[own] = (long) own << 33;
                    pairs[own] = Half2.add(pairs[own], Half2.fromFloats(value, -own));
                    floats[own] = -2 * value;
                }
                ctx.localBarrier();
                int other = size - 1 - own;
                out[ctx.globalIdx] = bytes[other] + doubles[other] + halves[other].getFloat32() + longs[other]
                        + pairs[other].getX().getFloat32() * pairs[other].getY().getFloat32() + floats[other];
            }));
        }
    }

    @Test
    void anArrayIsStillZeroedWhereThreadsMissOneElementOrReadFirst() {
        int[] out = new int[128];
        sameEffect(() -> Grid.of(128).block(64).run(ctx -> {
            int[] missed = ctx.allocateIntLocalArray(65);
            int[] early = ctx.allocateIntLocalArray(64);
            missed[ctx.localIdx] = 7;
            early[ctx.localIdx] += 5;
            ctx.localBarrier();
            out[ctx.globalIdx] = missed[ctx.localIdx + 1] + early[63 - ctx.localIdx];
        }));
    }

    private static int[] reverseThrough(int size) {
        int[] out = new int[64];
        Grid.of(64).block(64).run(ctx -> {
            int[] tile = ctx.allocateIntLocalArray(size);
            tile[size - 1 - ctx.localIdx] = ctx.localIdx;
            ctx.localBarrier();
            out[ctx.localIdx] = tile[size - 64 + ctx.localIdx] + tile[0];
        });
        return out;
    }

    @Test
    void aBlockMayHaveMoreThanTheDefault48KiB() {
        same(() -> reverseThrough(16_000));
    }

    @Test
    void tooMuchNamesTheLimitAndLeavesTheExecutorUsable() {
        for (int size : new int[] {100_000, Integer.MAX_VALUE}) {
            String message = refused(Reason.TOO_LARGE, () -> reverseThrough(size)).getMessage();
            assertTrue(message.matches(".*needs \\d+ bytes of shared memory.* allows \\d+"), message);
        }
        same(() -> reverseThrough(64));
    }

    @Test
    void aNegativeSizeThrows() {
        int[] sizes = {-3};
        sameFault(NegativeArraySizeException.class, () -> reverseThrough(sizes[0]));
    }

    @Test
    void adjacentAccessesThatAreMergedKeepTheirOrder() {
        int[] values = in.ints(4 * 32);
        byte[] bytes = in.bytes(8 * 32);
        sameEffect(() -> Grid.of(32).block(32).run(ctx -> {
            int[] tile = ctx.allocateIntLocalArray(4 * 32 + 1);
            int first = 4 * ctx.localIdx;
            for (int i = 3; i >= 0; i--) {
                tile[first + i] = values[first + i];
            }
            ctx.localBarrier();
            int before = tile[first];
            tile[first + (before & 3)] = 1;
            for (int i = 0; i < 4; i++) {
                values[first + i] = before + tile[first + i];
            }
            ctx.localBarrier();
            for (int i = 0; i < 8; i++) {
                bytes[2 * first + i] = (byte) tile[first + 1 + i / 2];
            }
        }));
    }

    @Test
    void rowsAreReadInWideAccessesOnlyWhereTheirLengthAllows() {
        float[] from = in.floats(32 * 10);
        float[] to = new float[from.length];
        for (int stride : new int[] {8, 9, 10}) {
            GpuRunnable work = () -> Grid.of(32).block(32).run(ctx -> {
                for (int i = 0; i < 8; i++) {
                    to[ctx.globalIdx * stride + i] = 2 * from[ctx.globalIdx * stride + i];
                }
            });
            sameEffect(work);
            assertTrue(gpu.explain(work).ptx().contains("ld.global.nc.v4.f32"));
        }
    }

    @Test
    void eachAtomicAddSeesADifferentOldValue() {
        int[] ints = new int[2];
        long[] longs = new long[2];
        float[] floats = new float[2];
        double[] doubles = new double[2];
        int[][] tickets = new int[5][128];
        gpu.launch(Grid.of(128).block(128), ctx -> {
            int thread = ctx.globalIdx;
            tickets[0][thread] = ctx.atomicAdd(ints, 1, 1);
            tickets[1][thread] = (int) (ctx.atomicAdd(longs, 1, 1L << 32) >> 32);
            tickets[2][thread] = (int) (ctx.atomicAdd(floats, 1, Float.MIN_VALUE) / Float.MIN_VALUE);
            tickets[3][thread] = (int) ctx.atomicAdd(doubles, 1, 1);
            tickets[4][thread] = (int) ctx.atomicAdd(ctx.allocateFloatLocalArray(2), 1, 1);
        }).get();
        for (int[] row : tickets) {
            assertArrayEquals(IntStream.range(0, 128).toArray(), Arrays.stream(row).sorted().toArray());
        }
        assertArrayEquals(new float[] {0, 128 * Float.MIN_VALUE}, floats);
        assertEquals(1, gpu.stats().kernelLaunches());
    }

    private static void update(KernelContext ctx, int[] ints, long[] longs, int value, long[] old) {
        int own = 2 + ctx.localIdx;
        ctx.atomicMin(ints, 0, value);
        ctx.atomicMax(ints, 1, value);
        ctx.atomicMin(longs, 0, value * 5L);
        ctx.atomicMax(longs, 1, value * 5L);
        old[ctx.localIdx] += ctx.atomicExchange(ints, own, value) + ctx.atomicExchange(longs, own, value * 7L);
        old[ctx.localIdx] += ctx.atomicCAS(ints, own, value & ~1, 3) + ctx.atomicCAS(longs, own, (value & ~2) * 7L, 4);
    }

    @Test
    void theOtherAtomicsWorkOnGlobalAndSharedArrays() {
        int[] values = in.ints(40);
        int[] ints = in.ints(42);
        long[] longs = in.longs(42);
        long[] old = new long[40];
        sameEffect(() -> Grid.of(40).block(40).run(ctx -> {
            int[] sharedInts = ctx.allocateIntLocalArray(42);
            long[] sharedLongs = ctx.allocateLongLocalArray(42);
            update(ctx, ints, longs, values[ctx.localIdx], old);
            update(ctx, sharedInts, sharedLongs, values[ctx.localIdx], old);
            ctx.localBarrier();
            old[ctx.localIdx] += sharedInts[ctx.localIdx] + sharedLongs[ctx.localIdx];
        }));
    }
}
