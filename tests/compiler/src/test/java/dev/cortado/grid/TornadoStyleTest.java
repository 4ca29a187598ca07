package dev.cortado.grid;

import dev.cortado.Grid;
import dev.cortado.Half2;
import dev.cortado.HalfFloat;
import dev.cortado.KernelContext;
import dev.cortado.Parallel;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** Kernels written the way TornadoVM's users write them, changed only as docs/tornadovm.md says. */
class TornadoStyleTest extends DeviceTest {
    private static final int TILE = 8;

    /** Stands in for TornadoVM's class of this name, so that a kernel's body need not change at all. */
    record FloatArray(float[] data) {
        float get(int index) {
            return data[index];
        }

        void set(int index, float value) {
            data[index] = value;
        }

        int getSize() {
            return data.length;
        }
    }

    static void multiply(FloatArray a, FloatArray b, FloatArray c, int size) {
        for (@Parallel int i = 0; i < size; i++) {
            for (@Parallel int j = 0; j < size; j++) {
                float sum = 0;
                for (int k = 0; k < size; k++) sum += a.get(i * size + k) * b.get(k * size + j);
                c.set(i * size + j, sum);
            }
        }
    }

    static void multiplyTiled(KernelContext context, FloatArray a, FloatArray b, FloatArray c, int size) {
        float[] left = context.allocateFloatLocalArray(TILE * TILE);
        float[] right = context.allocateFloatLocalArray(TILE * TILE);
        Integer x = context.localIdx;
        Integer y = context.localIdy;
        float sum = 0;
        for (int start = 0; start < size; start += TILE) {
            left[y * TILE + x] = a.get(context.globalIdy * size + start + x);
            right[y * TILE + x] = b.get((start + y) * size + context.globalIdx);
            context.localBarrier();
            for (int k = 0; k < TILE; k++) sum += left[y * TILE + k] * right[k * TILE + x];
            context.globalBarrier();
        }
        c.set(context.globalIdy * size + context.globalIdx, sum);
    }

    static void largest(FloatArray values, FloatArray result) {
        result.set(0, Float.NEGATIVE_INFINITY);
        for (@Parallel int i = 0; i < values.getSize(); i++) result.set(0, Math.max(result.get(0), values.get(i)));
    }

    static void total(long[] values, long[] result) {
        for (@Parallel int i = 0; i < values.length; i++) result[0] += values[i];
    }

    static void warpSums(KernelContext context, FloatArray values, FloatArray sums) {
        float value = values.get(context.globalIdx);
        float folded = value;
        for (int delta = 16; delta > 0; delta >>= 1) folded += context.simdShuffleDown(folded, delta);
        sums.set(context.globalIdx, context.simdBroadcastFirst(folded) + context.simdSum(value));
    }

    static void count(KernelContext context, int[] keys, int[] bins, long[] weight) {
        int[] local = context.allocateIntLocalArray(32);
        local[context.localIdx] = 0;
        context.localBarrier();
        context.atomicAdd(local, keys[context.globalIdx], 1);
        context.localBarrier();
        context.atomicAdd(bins, context.localIdx, local[context.localIdx]);
        context.atomicAdd(weight, 0, keys[context.globalIdx]);
    }

    static void mirrorPairs(KernelContext context, float[] values, float[] out) {
        Half2[] pairs = context.allocateHalf2LocalArray(32);
        int at = 2 * context.globalIdx;
        pairs[context.localIdx] = new Half2(new HalfFloat(values[at]), new HalfFloat(values[at + 1]));
        context.localBarrier();
        Half2 product = Half2.mult(pairs[context.localIdx], pairs[31 - context.localIdx]);
        out[context.globalIdx] = HalfFloat.add(product.getX(), product.getY()).getFloat32();
    }

    @Test
    void annotatedLoopsAndAGridOverWrappedArrays() {
        FloatArray a = new FloatArray(in.floats(256));
        FloatArray b = new FloatArray(in.floats(256));
        FloatArray c = new FloatArray(new float[256]);
        sameEffect(() -> multiply(a, b, c, 16));
        sameEffect(() -> Grid.of(16, 16).block(TILE, TILE).run(context -> multiplyTiled(context, b, a, c, 16)));
    }

    @Test
    void reductionsKeepParallelAndLoseReduce() {
        FloatArray values = new FloatArray(in.floats(N));
        FloatArray largest = new FloatArray(new float[1]);
        sameEffect(() -> largest(values, largest));
        long[] longs = in.longs(N);
        long[] total = {7};
        sameEffect(() -> total(longs, total));
    }

    @Test
    void warpsAtomicsAndHalves() {
        Grid grid = Grid.of(64).block(32);
        float[] values = in.floats(128);
        float[] out = new float[64];
        sameEffect(() -> grid.run(context -> warpSums(context, new FloatArray(values), new FloatArray(out))));
        sameEffect(() -> grid.run(context -> mirrorPairs(context, values, out)));
        int[] keys = in.ints(64, 0, 32);
        int[] bins = new int[32];
        long[] weight = new long[1];
        sameEffect(() -> grid.run(context -> count(context, keys, bins, weight)));
    }

    @Test
    void aKernelWithoutAGuardOverrunsAGridThatWasRoundedUp() {
        float[] values = in.floats(40);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> {
            Grid.of(values.length).run(context -> values[context.globalIdx] *= 2);
            return values;
        });
    }
}
