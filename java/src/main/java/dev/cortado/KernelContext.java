package dev.cortado;

import dev.cortado.GridLaunch.Triple;
import dev.cortado.internal.grid.Lane;

/**
 * One thread of a {@link Grid}: its position, and its ways to cooperate with the others. Every member gives real
 * results on the device and on the JVM alike. {@code docs/kernel-context.md} has the rules and the tile layouts.
 */
public final class KernelContext {
    /** The thread's index in the grid along x. */
    public final int globalIdx;
    /** The thread's index in the grid along y. */
    public final int globalIdy;
    /** The thread's index in the grid along z. */
    public final int globalIdz;

    /** The thread's index in its block along x. */
    public final int localIdx;
    /** The thread's index in its block along y. */
    public final int localIdy;
    /** The thread's index in its block along z. */
    public final int localIdz;

    /** The block's index in the grid along x. */
    public final int groupIdx;
    /** The block's index in the grid along y. */
    public final int groupIdy;
    /** The block's index in the grid along z. */
    public final int groupIdz;

    /** The number of threads in the grid, rounded up to whole blocks, along x. */
    public final int globalGroupSizeX;
    /** The number of threads in the grid, rounded up to whole blocks, along y. */
    public final int globalGroupSizeY;
    /** The number of threads in the grid, rounded up to whole blocks, along z. */
    public final int globalGroupSizeZ;

    /** The number of threads in a block along x. */
    public final int localGroupSizeX;
    /** The number of threads in a block along y. */
    public final int localGroupSizeY;
    /** The number of threads in a block along z. */
    public final int localGroupSizeZ;

    private final Lane lane;
    private final Warp warp;
    private final TensorCores cores;

    /** Makes thread 0 of a grid of one thread, to call a kernel's method on the JVM. */
    public KernelContext() {
        this(Lane.alone(), new Triple(1, 1, 1), new Triple(1, 1, 1), new Triple(0, 0, 0), new Triple(0, 0, 0));
    }

    KernelContext(Lane lane, Triple blocks, Triple size, Triple group, Triple local) {
        globalIdx = group.x() * size.x() + local.x();
        globalIdy = group.y() * size.y() + local.y();
        globalIdz = group.z() * size.z() + local.z();
        localIdx = local.x();
        localIdy = local.y();
        localIdz = local.z();
        groupIdx = group.x();
        groupIdy = group.y();
        groupIdz = group.z();
        globalGroupSizeX = blocks.x() * size.x();
        globalGroupSizeY = blocks.y() * size.y();
        globalGroupSizeZ = blocks.z() * size.z();
        localGroupSizeX = size.x();
        localGroupSizeY = size.y();
        localGroupSizeZ = size.z();
        this.lane = lane;
        int laneId = ((local.z() * size.y() + local.y()) * size.x() + local.x()) & (Lane.WARP - 1);
        warp = new Warp(lane, laneId);
        cores = new TensorCores(lane, laneId, size.x() * size.y() * size.z());
    }

    /**
     * Returns a zeroed array that the threads of the block share. Every thread must allocate the same arrays in the
     * same order, with sizes that are known when the grid starts, and in no loop but a short constant one.
     */
    public int[] allocateIntLocalArray(int size) {
        return lane.sharedInts(Bounds.size(size));
    }

    /** As {@link #allocateIntLocalArray}. */
    public long[] allocateLongLocalArray(int size) {
        return lane.sharedLongs(Bounds.size(size));
    }

    /** As {@link #allocateIntLocalArray}. */
    public float[] allocateFloatLocalArray(int size) {
        return lane.sharedFloats(Bounds.size(size));
    }

    /** As {@link #allocateIntLocalArray}. */
    public double[] allocateDoubleLocalArray(int size) {
        return lane.sharedDoubles(Bounds.size(size));
    }

    /** As {@link #allocateIntLocalArray}. */
    public byte[] allocateByteLocalArray(int size) {
        return lane.sharedBytes(Bounds.size(size));
    }

    /** As {@link #allocateIntLocalArray}. No element may be set to null. */
    public HalfFloat[] allocateHalfFloatLocalArray(int size) {
        return lane.sharedHalves(Bounds.size(size));
    }

    /** As {@link #allocateIntLocalArray}. No element may be set to null. */
    public Half2[] allocateHalf2LocalArray(int size) {
        return lane.sharedPairs(Bounds.size(size));
    }

    /** Waits for every thread of the block, and then sees what they have written to any array. */
    public void localBarrier() {
        lane.barrier();
    }

    /** The same as {@link #localBarrier}. It does not wait for other blocks. */
    public void globalBarrier() {
        lane.barrier();
    }

    /** Adds to an element atomically, and returns its old value. */
    public int atomicAdd(int[] array, int index, int value) {
        Bounds.check(array[index]);
        return lane.add(array, index, value);
    }

    /** Adds to an element atomically, and returns its old value. */
    public long atomicAdd(long[] array, int index, long value) {
        Bounds.check(array[index]);
        return lane.add(array, index, value);
    }

    /** Adds to an element atomically, and returns its old value. */
    public float atomicAdd(float[] array, int index, float value) {
        Bounds.check(array[index]);
        return lane.add(array, index, value);
    }

    /** Adds to an element atomically, and returns its old value. */
    public double atomicAdd(double[] array, int index, double value) {
        Bounds.check(array[index]);
        return lane.add(array, index, value);
    }

    /** Lowers an element to {@code value} atomically, and returns its old value. */
    public int atomicMin(int[] array, int index, int value) {
        Bounds.check(array[index]);
        return lane.min(array, index, value);
    }

    /** Lowers an element to {@code value} atomically, and returns its old value. */
    public long atomicMin(long[] array, int index, long value) {
        Bounds.check(array[index]);
        return lane.min(array, index, value);
    }

    /** Raises an element to {@code value} atomically, and returns its old value. */
    public int atomicMax(int[] array, int index, int value) {
        Bounds.check(array[index]);
        return lane.max(array, index, value);
    }

    /** Raises an element to {@code value} atomically, and returns its old value. */
    public long atomicMax(long[] array, int index, long value) {
        Bounds.check(array[index]);
        return lane.max(array, index, value);
    }

    /** Sets an element atomically, and returns its old value. */
    public int atomicExchange(int[] array, int index, int value) {
        Bounds.check(array[index]);
        return lane.exchange(array, index, value);
    }

    /** Sets an element atomically, and returns its old value. */
    public long atomicExchange(long[] array, int index, long value) {
        Bounds.check(array[index]);
        return lane.exchange(array, index, value);
    }

    /** Sets an element atomically if it is {@code expected}, and returns its old value either way. */
    public int atomicCAS(int[] array, int index, int expected, int value) {
        Bounds.check(array[index]);
        return lane.compareAndSet(array, index, expected, value);
    }

    /** Sets an element atomically if it is {@code expected}, and returns its old value either way. */
    public long atomicCAS(long[] array, int index, long expected, long value) {
        Bounds.check(array[index]);
        return lane.compareAndSet(array, index, expected, value);
    }

    /** Returns the sum over the warp's lanes. */
    public int simdSum(int value) {
        return (int) warp.sum(value, false, (a, b) -> (int) a + (int) b);
    }

    /** Returns the sum over the warp's lanes. */
    public long simdSum(long value) {
        return warp.sum(value, true, Long::sum);
    }

    /** Returns the sum over the warp's lanes, the same bits in each. */
    public float simdSum(float value) {
        return asFloat(warp.sum(bits(value), false, (a, b) -> bits(asFloat(a) + asFloat(b))));
    }

    /** Returns the sum over the warp's lanes, the same bits in each. */
    public double simdSum(double value) {
        return asDouble(warp.sum(bits(value), true, (a, b) -> bits(asDouble(a) + asDouble(b))));
    }

    /** Returns the value of the lane {@code delta} higher, or this lane's own where there is none. */
    public int simdShuffleDown(int value, int delta) {
        return (int) warp.down(value, false, delta);
    }

    /** Returns the value of the lane {@code delta} higher, or this lane's own where there is none. */
    public long simdShuffleDown(long value, int delta) {
        return warp.down(value, true, delta);
    }

    /** Returns the value of the lane {@code delta} higher, or this lane's own where there is none. */
    public float simdShuffleDown(float value, int delta) {
        return asFloat(warp.down(bits(value), false, delta));
    }

    /** Returns the value of the lane {@code delta} higher, or this lane's own where there is none. */
    public double simdShuffleDown(double value, int delta) {
        return asDouble(warp.down(bits(value), true, delta));
    }

    /** Returns the value of the warp's first lane that has not finished. */
    public int simdBroadcastFirst(int value) {
        return (int) warp.first(value, false);
    }

    /** Returns the value of the warp's first lane that has not finished. */
    public long simdBroadcastFirst(long value) {
        return warp.first(value, true);
    }

    /** Returns the value of the warp's first lane that has not finished. */
    public float simdBroadcastFirst(float value) {
        return asFloat(warp.first(bits(value), false));
    }

    /** Returns the value of the warp's first lane that has not finished. */
    public double simdBroadcastFirst(double value) {
        return asDouble(warp.first(bits(value), true));
    }

    /** Returns whether the condition holds in any lane of the warp. */
    public boolean simdAny(boolean condition) {
        return lane.ballot(condition) != 0;
    }

    /** Returns whether the condition holds in every lane of the warp. */
    public boolean simdAll(boolean condition) {
        return lane.ballot(!condition) == 0;
    }

    /** Returns a word whose bit {@code i} is set if the condition holds in lane {@code i}. */
    public int simdBallot(boolean condition) {
        return lane.ballot(condition);
    }

    /** Returns this lane's four elements of a 16 by 8 accumulator that is {@code value} throughout. */
    public float[] mmaFragment(float value) {
        return new float[] {value, value, value, value};
    }

    /** As {@link #mmaFragment}, for {@link #mmaInt8}. */
    public int[] mmaFragmentInt(int value) {
        return new int[] {value, value, value, value};
    }

    /** Loads from the start of the tile. */
    public HalfFloat[] mmaLoadA(int[] tile, int wmmaK) {
        return mmaLoadA(tile, wmmaK, 0);
    }

    /** Loads 16 by 16 halves from a shared row-major tile with {@code wmmaK} halves to a row. */
    public HalfFloat[] mmaLoadA(int[] tile, int wmmaK, int byteOffset) {
        return cores.halves(cores.loadA(tile, wmmaK, Short.BYTES, byteOffset));
    }

    /** Loads from the start of the tile. */
    public HalfFloat[] mmaLoadB(int[] tile, int wmmaK) {
        return mmaLoadB(tile, wmmaK, 0);
    }

    /** Loads 16 by 8 halves from a shared row-major tile of {@code wmmaK} rows of 8. */
    public HalfFloat[] mmaLoadB(int[] tile, int wmmaK, int byteOffset) {
        return cores.halves(cores.loadB(tile, wmmaK, Short.BYTES, byteOffset));
    }

    /** Loads from the start of the tile. */
    public HalfFloat[] mmaLoadBSwizzled(HalfFloat[] tile, int wmmaK) {
        return mmaLoadBSwizzled(tile, wmmaK, 0);
    }

    /** As {@link #mmaLoadB}, from a tile that {@link #mmaStoreBSwizzled} wrote with a stride of 8. */
    public HalfFloat[] mmaLoadBSwizzled(HalfFloat[] tile, int wmmaK, int byteOffset) {
        return cores.halves(cores.loadSwizzled(tile, wmmaK, byteOffset));
    }

    /** Loads from the start of the tile. */
    public byte[] mmaLoadAInt8(int[] tile, int wmmaK) {
        return mmaLoadAInt8(tile, wmmaK, 0);
    }

    /** Loads 16 by 32 bytes from a shared row-major tile with {@code wmmaK} bytes to a row. */
    public byte[] mmaLoadAInt8(int[] tile, int wmmaK, int byteOffset) {
        return TensorCores.bytes(cores.loadA(tile, wmmaK, Byte.BYTES, byteOffset));
    }

    /** Loads from the start of the tile. */
    public byte[] mmaLoadBInt8(int[] tile, int wmmaK) {
        return mmaLoadBInt8(tile, wmmaK, 0);
    }

    /** Loads 32 by 8 bytes from a shared tile in which each pair of rows is interleaved. */
    public byte[] mmaLoadBInt8(int[] tile, int wmmaK, int byteOffset) {
        return TensorCores.bytes(cores.loadB(tile, wmmaK, Byte.BYTES, byteOffset));
    }

    /** Loads from the start of the tile. */
    public byte[] mmaLoadAFP8(int[] tile, int wmmaK) {
        return mmaLoadAFP8(tile, wmmaK, 0);
    }

    /** The same as {@link #mmaLoadAInt8}. */
    public byte[] mmaLoadAFP8(int[] tile, int wmmaK, int byteOffset) {
        return mmaLoadAInt8(tile, wmmaK, byteOffset);
    }

    /** Loads from the start of the tile. */
    public byte[] mmaLoadBFP8(int[] tile, int wmmaK) {
        return mmaLoadBFP8(tile, wmmaK, 0);
    }

    /** The same as {@link #mmaLoadBInt8}. */
    public byte[] mmaLoadBFP8(int[] tile, int wmmaK, int byteOffset) {
        return mmaLoadBInt8(tile, wmmaK, byteOffset);
    }

    /** Stores one element of the swizzled tile that starts at {@code byteOffset}. */
    public void mmaStoreBSwizzled(HalfFloat[] tile, int row, int column, int stride, HalfFloat value, int byteOffset) {
        tile[(byteOffset + TensorCores.swizzle((row * stride + column) * Short.BYTES)) >> 1] = value;
    }

    /**
     * Returns the index of the int that holds a half of a panel: a shared array seen as rows of 64 halves, in which
     * each row's runs of eight are permuted so that neither copies nor loads meet bank conflicts. The pattern repeats
     * every eight rows.
     */
    public int panelIndex(int row, int column) {
        return TensorCores.panelIndex(row, column);
    }

    /** As {@link #mmaLoadA}, from a {@linkplain #panelIndex panel}, at a row and a column that are multiples of 8. */
    public HalfFloat[] mmaLoadAPanel(int[] panel, int row, int column) {
        return cores.halves(cores.loadPanelA(panel, row, column));
    }

    /** As {@link #mmaLoadB}, from a {@linkplain #panelIndex panel}, at a row and a column that are multiples of 8. */
    public HalfFloat[] mmaLoadBPanel(int[] panel, int row, int column) {
        return cores.halves(cores.loadPanelB(panel, row, column));
    }

    /** Returns {@code a * b + c} as a new fragment. All 32 lanes of the warp must take part, as in the loads. */
    public float[] mma(HalfFloat[] a, HalfFloat[] b, float[] c, MMAShape shape) {
        cores.require(shape == MMAShape.M16N8K16, 16);
        return lane.multiplyFP16(TensorCores.words(a, 4), TensorCores.words(b, 2), c[0], c[1], c[2], c[3]);
    }

    /** As {@link #mma}, reading the bits of the factors as bfloat16. */
    public float[] mmaBF16(HalfFloat[] a, HalfFloat[] b, float[] c, MMAShape shape) {
        cores.require(shape == MMAShape.M16N8K16, 16);
        return lane.multiplyBF16(TensorCores.words(a, 4), TensorCores.words(b, 2), c[0], c[1], c[2], c[3]);
    }

    /** As {@link #mma}, for signed bytes. The sums wrap. */
    public int[] mmaInt8(byte[] a, byte[] b, int[] c, MMAShape shape) {
        cores.require(shape == MMAShape.M16N8K32, 32);
        return lane.multiplyInt8(TensorCores.words(a, 4), TensorCores.words(b, 2), c[0], c[1], c[2], c[3]);
    }

    /** As {@link #mma}, for FP8 with four bits of exponent. */
    public float[] mmaFP8E4M3(byte[] a, byte[] b, float[] c, MMAShape shape) {
        cores.require(shape == MMAShape.M16N8K32, 32);
        return lane.multiplyE4M3(TensorCores.words(a, 4), TensorCores.words(b, 2), c[0], c[1], c[2], c[3]);
    }

    /** As {@link #mma}, for FP8 with five bits of exponent. */
    public float[] mmaFP8E5M2(byte[] a, byte[] b, float[] c, MMAShape shape) {
        cores.require(shape == MMAShape.M16N8K32, 32);
        return lane.multiplyE5M2(TensorCores.words(a, 4), TensorCores.words(b, 2), c[0], c[1], c[2], c[3]);
    }

    /** Stores this lane's part of a 16 by 8 fragment in a row-major matrix with {@code dimN} columns. */
    public void mmaStore(float[] fragment, float[] target, int tileRow, int tileColumn, int dimN) {
        for (int at = 0; at < 4; at++) {
            target[cores.position(at, tileRow, tileColumn, dimN)] = fragment[at];
        }
    }

    /** Stores this lane's part of a 16 by 8 fragment in a row-major matrix with {@code dimN} columns. */
    public void mmaStoreInt(int[] fragment, int[] target, int tileRow, int tileColumn, int dimN) {
        for (int at = 0; at < 4; at++) {
            target[cores.position(at, tileRow, tileColumn, dimN)] = fragment[at];
        }
    }

    /** Starts to copy 4 bytes. */
    public void asyncCopyToLocal(int[] tile, int tileIndex, byte[] source, int sourceIndex) {
        asyncCopyToLocal(tile, tileIndex, source, sourceIndex, Integer.BYTES);
    }

    /** Starts to copy 4, 8 or 16 bytes to shared memory. Both ends must be aligned to that constant. */
    public void asyncCopyToLocal(int[] tile, int tileIndex, byte[] source, int sourceIndex, int bytes) {
        int count = Bounds.elementsCopied(bytes, tileIndex, sourceIndex, Byte.BYTES);
        Bounds.check(tile[tileIndex], tile[tileIndex + bytes / Integer.BYTES - 1]);
        Bounds.check(source[sourceIndex], source[sourceIndex + count - 1]);
        lane.copy(tile, tileIndex, source, sourceIndex, bytes);
    }

    /** Starts to copy 4 bytes. */
    public void asyncCopyToLocal(int[] tile, int tileIndex, short[] source, int sourceIndex) {
        asyncCopyToLocal(tile, tileIndex, source, sourceIndex, Integer.BYTES);
    }

    /** Starts to copy 4, 8 or 16 bytes to shared memory. Both ends must be aligned to that constant. */
    public void asyncCopyToLocal(int[] tile, int tileIndex, short[] source, int sourceIndex, int bytes) {
        int count = Bounds.elementsCopied(bytes, tileIndex, sourceIndex, Short.BYTES);
        Bounds.check(tile[tileIndex], tile[tileIndex + bytes / Integer.BYTES - 1]);
        Bounds.check(source[sourceIndex], source[sourceIndex + count - 1]);
        lane.copy(tile, tileIndex, source, sourceIndex, bytes);
    }

    /** Starts to copy 4 bytes. */
    public void asyncCopyToLocal(int[] tile, int tileIndex, int[] source, int sourceIndex) {
        asyncCopyToLocal(tile, tileIndex, source, sourceIndex, Integer.BYTES);
    }

    /** Starts to copy 4, 8 or 16 bytes to shared memory. Both ends must be aligned to that constant. */
    public void asyncCopyToLocal(int[] tile, int tileIndex, int[] source, int sourceIndex, int bytes) {
        int count = Bounds.elementsCopied(bytes, tileIndex, sourceIndex, Integer.BYTES);
        Bounds.check(tile[tileIndex], tile[tileIndex + bytes / Integer.BYTES - 1]);
        Bounds.check(source[sourceIndex], source[sourceIndex + count - 1]);
        lane.copy(tile, tileIndex, source, sourceIndex, bytes);
    }

    /** Starts to copy 4 bytes. */
    public void asyncCopyToLocal(float[] tile, int tileIndex, float[] source, int sourceIndex) {
        asyncCopyToLocal(tile, tileIndex, source, sourceIndex, Integer.BYTES);
    }

    /** Starts to copy 4, 8 or 16 bytes to shared memory. Both ends must be aligned to that constant. */
    public void asyncCopyToLocal(float[] tile, int tileIndex, float[] source, int sourceIndex, int bytes) {
        int count = Bounds.elementsCopied(bytes, tileIndex, sourceIndex, Float.BYTES);
        Bounds.check(tile[tileIndex], tile[tileIndex + bytes / Integer.BYTES - 1]);
        Bounds.check(source[sourceIndex], source[sourceIndex + count - 1]);
        lane.copy(tile, tileIndex, source, sourceIndex, bytes);
    }

    /** Makes a group of the copies that this thread has started since its last group. */
    public void asyncCopyCommit() {
        lane.commitCopies();
    }

    /** Waits until all but this thread's latest {@code groups} groups, a constant, are done. */
    public void asyncCopyWaitGroup(int groups) {
        if (groups < 0) {
            throw new IllegalArgumentException("the number of groups is negative: " + groups);
        }
        lane.awaitCopies(groups);
    }

    private static long bits(float value) {
        return Float.floatToRawIntBits(value);
    }

    private static long bits(double value) {
        return Double.doubleToRawLongBits(value);
    }

    private static float asFloat(long bits) {
        return Float.intBitsToFloat((int) bits);
    }

    private static double asDouble(long bits) {
        return Double.longBitsToDouble(bits);
    }
}
