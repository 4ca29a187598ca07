package dev.cortado.internal.grid;

import dev.cortado.Half2;
import dev.cortado.HalfFloat;
import dev.cortado.SmallFloats;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * One thread of a grid, with the few operations that {@code KernelContext} is built on. This is their meaning on the
 * JVM; the compiler replaces each call, by name, with an instruction. Callers check every index first.
 *
 * <p>Only one lane of a grid runs at a time, so plain updates are atomic.
 */
public final class Lane {
    /** The number of lanes in a warp. */
    public static final int WARP = 32;

    /** Released when it is this lane's turn again. */
    final Semaphore turn = new Semaphore(0);

    State state = State.NEW;
    /** What it brings to the warp operation at which it waits. */
    @Nullable Object offer;

    private final Scheduler scheduler;
    private final long block;
    private final int number;
    private int allocations;

    /** Where a lane stands. */
    enum State {
        NEW,
        READY,
        AT_WARP,
        AT_BARRIER,
        FINISHED
    }

    Lane(Scheduler scheduler, long block, int number) {
        this.scheduler = scheduler;
        this.block = block;
        this.number = number;
    }

    /** Returns the only thread of a grid, which the caller runs. */
    public static Lane alone() {
        return Scheduler.alone();
    }

    /** Returns the number of its block in the grid. */
    public long block() {
        return block;
    }

    /** Returns its number in its block. */
    public int number() {
        return number;
    }

    /** Returns the block's next shared array. */
    public int[] sharedInts(int size) {
        return scheduler.shared(allocations++, int[].class, size, int[]::new);
    }

    /** Returns the block's next shared array. */
    public long[] sharedLongs(int size) {
        return scheduler.shared(allocations++, long[].class, size, long[]::new);
    }

    /** Returns the block's next shared array. */
    public float[] sharedFloats(int size) {
        return scheduler.shared(allocations++, float[].class, size, float[]::new);
    }

    /** Returns the block's next shared array. */
    public double[] sharedDoubles(int size) {
        return scheduler.shared(allocations++, double[].class, size, double[]::new);
    }

    /** Returns the block's next shared array. */
    public byte[] sharedBytes(int size) {
        return scheduler.shared(allocations++, byte[].class, size, byte[]::new);
    }

    /** Returns the block's next shared array. */
    public HalfFloat[] sharedHalves(int size) {
        return scheduler.shared(allocations++, HalfFloat[].class, size, this::halves);
    }

    /** Returns the block's next shared array. */
    public Half2[] sharedPairs(int size) {
        return scheduler.shared(allocations++, Half2[].class, size, Lane::pairs);
    }

    /** Returns zeros that belong to this thread. */
    public HalfFloat[] halves(int size) {
        HalfFloat[] zeros = new HalfFloat[size];
        Arrays.fill(zeros, new HalfFloat(0f));
        return zeros;
    }

    private static Half2[] pairs(int size) {
        Half2[] zeros = new Half2[size];
        Arrays.fill(zeros, Half2.fromBits(0));
        return zeros;
    }

    /** Waits for the threads of the block that have not finished. */
    public void barrier() {
        scheduler.await(this, State.AT_BARRIER);
    }

    /** Returns what each lane of the warp offers, and null for one that has finished or does not exist. */
    private @Nullable Object[] meet(Object own) {
        offer = own;
        scheduler.await(this, State.AT_WARP);
        return scheduler.offers();
    }

    /** Returns the value of a lane that takes part. */
    public int shuffle(int value, int source) {
        return (Integer) Objects.requireNonNull(meet(value)[source]);
    }

    /** Returns a bit for each lane that takes part and whose condition holds. */
    public int ballot(boolean condition) {
        @Nullable Object[] votes = meet(condition);
        int bits = 0;
        for (int at = 0; at < WARP; at++) {
            bits |= Boolean.TRUE.equals(votes[at]) ? 1 << at : 0;
        }
        return bits;
    }

    /** Reads an element afresh, which another block may be setting atomically. */
    public int poll(int[] array, int index) {
        return array[index];
    }

    /** Reads an element afresh, which another block may be setting atomically. */
    public long poll(long[] array, int index) {
        return array[index];
    }

    /** Returns the old value. */
    public int add(int[] array, int index, int value) {
        int old = array[index];
        array[index] = old + value;
        return old;
    }

    /** Returns the old value. */
    public long add(long[] array, int index, long value) {
        long old = array[index];
        array[index] = old + value;
        return old;
    }

    /** Returns the old value. */
    public float add(float[] array, int index, float value) {
        float old = array[index];
        array[index] = old + value;
        return old;
    }

    /** Returns the old value. */
    public double add(double[] array, int index, double value) {
        double old = array[index];
        array[index] = old + value;
        return old;
    }

    /** Returns the old value. */
    public int min(int[] array, int index, int value) {
        int old = array[index];
        array[index] = Math.min(old, value);
        return old;
    }

    /** Returns the old value. */
    public long min(long[] array, int index, long value) {
        long old = array[index];
        array[index] = Math.min(old, value);
        return old;
    }

    /** Returns the old value. */
    public int max(int[] array, int index, int value) {
        int old = array[index];
        array[index] = Math.max(old, value);
        return old;
    }

    /** Returns the old value. */
    public long max(long[] array, int index, long value) {
        long old = array[index];
        array[index] = Math.max(old, value);
        return old;
    }

    /** Returns the old value. */
    public int exchange(int[] array, int index, int value) {
        int old = array[index];
        array[index] = value;
        return old;
    }

    /** Returns the old value. */
    public long exchange(long[] array, int index, long value) {
        long old = array[index];
        array[index] = value;
        return old;
    }

    /** Returns the old value. */
    public int compareAndSet(int[] array, int index, int expected, int value) {
        return exchange(array, index, array[index] == expected ? value : array[index]);
    }

    /** Returns the old value. */
    public long compareAndSet(long[] array, int index, long expected, long value) {
        return exchange(array, index, array[index] == expected ? value : array[index]);
    }

    /** Returns a word of each of four matrices, whose rows the lanes name. */
    public int[] loadMatrices(int[] tile, int index) {
        return Matrices.load(meet(Arrays.copyOfRange(tile, index, index + 4)), number % WARP);
    }

    /** Returns a word of each of two transposed matrices. */
    public int[] loadTransposed(int[] tile, int index) {
        return Matrices.loadTransposed(meet(Arrays.copyOfRange(tile, index, index + 4)), number % WARP);
    }

    /** Returns a word of each of two transposed matrices. */
    public int[] loadTransposed(HalfFloat[] tile, int index) {
        int[] row = new int[4];
        Arrays.setAll(row, at -> new Half2(tile[index + 2 * at], tile[index + 2 * at + 1]).toBits());
        return loadTransposed(row, 0);
    }

    /** Returns this lane's part of the warp's product. */
    public float[] multiplyFP16(int[] a, int[] b, float c0, float c1, float c2, float c3) {
        return rounded(product(a, b, 16, bits -> SmallFloats.fromFP16((short) bits), c0, c1, c2, c3));
    }

    /** Returns this lane's part of the warp's product. */
    public float[] multiplyBF16(int[] a, int[] b, float c0, float c1, float c2, float c3) {
        return rounded(product(a, b, 16, bits -> SmallFloats.fromBF16((short) bits), c0, c1, c2, c3));
    }

    /** Returns this lane's part of the warp's product. */
    public float[] multiplyE4M3(int[] a, int[] b, float c0, float c1, float c2, float c3) {
        return rounded(product(a, b, 8, bits -> SmallFloats.fromE4M3((byte) bits), c0, c1, c2, c3));
    }

    /** Returns this lane's part of the warp's product. */
    public float[] multiplyE5M2(int[] a, int[] b, float c0, float c1, float c2, float c3) {
        return rounded(product(a, b, 8, bits -> SmallFloats.fromE5M2((byte) bits), c0, c1, c2, c3));
    }

    /** Returns this lane's part of the warp's product. */
    public int[] multiplyInt8(int[] a, int[] b, int c0, int c1, int c2, int c3) {
        double[] sums = product(a, b, 8, bits -> (byte) bits, c0, c1, c2, c3);
        return Arrays.stream(sums).mapToInt(sum -> (int) (long) sum).toArray();
    }

    private double[] product(int[] a, int[] b, int bits, IntToDoubleFunction decode, double... sums) {
        int[] factors = {a[0], a[1], a[2], a[3], b[0], b[1]};
        return Matrices.multiply(meet(factors), number % WARP, bits, decode, sums);
    }

    private static float[] rounded(double[] sums) {
        return new float[] {(float) sums[0], (float) sums[1], (float) sums[2], (float) sums[3]};
    }

    /** Copies at once, which is one of the orders that the device allows. */
    public void copy(Object tile, int tileIndex, Object source, int sourceIndex, int bytes) {
        int words = bytes / Integer.BYTES;
        if (source instanceof short[] shorts) {
            ByteBuffer buffer = ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
            buffer.asShortBuffer().put(shorts, sourceIndex, bytes / Short.BYTES);
            buffer.asIntBuffer().get((int[]) tile, tileIndex, words);
        } else if (source instanceof byte[] raw) {
            ByteBuffer buffer = ByteBuffer.wrap(raw, sourceIndex, bytes).order(ByteOrder.LITTLE_ENDIAN);
            buffer.asIntBuffer().get((int[]) tile, tileIndex, words);
        } else {
            System.arraycopy(source, sourceIndex, tile, tileIndex, words);
        }
    }

    /** Has nothing to do, since no copy is ever unfinished. */
    public void commitCopies() {}

    /** Has nothing to wait for. */
    public void awaitCopies(int groups) {}
}
