package dev.cortado;

/**
 * A number of threads in one to three dimensions, grouped into blocks. The grid is rounded up to whole blocks, so a
 * body usually begins by comparing {@link KernelContext#globalIdx} with its own size. A grid is immutable.
 */
public final class Grid {
    private static final int MAX_BLOCK_THREADS = 1024;
    private static final int MAX_BLOCK_Z = 64;
    private static final int MAX_BLOCKS_Y_OR_Z = 65_535;
    /** Leaves room to rank the threads' faults. */
    private static final double MAX_THREADS = 0x1p40;

    private final int x;
    private final int y;
    private final int z;
    private final int blockX;
    private final int blockY;
    private final int blockZ;

    private Grid(int x, int y, int z, int blockX, int blockY, int blockZ) {
        this.x = positive(x);
        this.y = positive(y);
        this.z = positive(z);
        this.blockX = blockX;
        this.blockY = blockY;
        this.blockZ = blockZ;
    }

    /**
     * Returns a row of threads, in blocks of 256.
     *
     * @throws IllegalArgumentException if a size is not positive
     */
    public static Grid of(int x) {
        return new Grid(x, 1, 1, 256, 1, 1);
    }

    /** As {@link #of(int)}, in two dimensions and blocks of 32 by 8. */
    public static Grid of(int x, int y) {
        return new Grid(x, y, 1, 32, 8, 1);
    }

    /** As {@link #of(int)}, in three dimensions and blocks of 32 by 4 by 2. */
    public static Grid of(int x, int y, int z) {
        return new Grid(x, y, z, 32, 4, 2);
    }

    /** Returns {@code block(x, 1, 1)}. */
    public Grid block(int x) {
        return block(x, 1, 1);
    }

    /** Returns {@code block(x, y, 1)}. */
    public Grid block(int x, int y) {
        return block(x, y, 1);
    }

    /**
     * Returns the same threads in blocks of this size.
     *
     * @throws IllegalArgumentException if a size is not positive, or the block has more than 1024 threads, or more
     *     than 64 along z
     */
    public Grid block(int x, int y, int z) {
        double threads = (double) positive(x) * positive(y) * positive(z);
        if (threads > MAX_BLOCK_THREADS) {
            throw new IllegalArgumentException("a block may have at most 1024 threads, not " + (int) threads);
        }
        if (z > MAX_BLOCK_Z) {
            throw new IllegalArgumentException("a block may have at most 64 threads along z, not " + z);
        }
        return new Grid(this.x, this.y, this.z, x, y, z);
    }

    /**
     * Runs {@code body} once for each thread, and returns when all have finished. In submitted work this is one kernel
     * launch. On the JVM the threads take turns, and the first exception ends them all.
     *
     * @throws IllegalArgumentException if the grid has more than 65535 blocks along y or z, more than
     *     {@code Integer.MAX_VALUE} threads along x once rounded up, or more than 2^40 threads in all
     */
    public void run(GridBody body) {
        int blocksX = (x - 1) / blockX + 1;
        int blocksY = (y - 1) / blockY + 1;
        int blocksZ = (z - 1) / blockZ + 1;
        if (blocksX > Integer.MAX_VALUE / blockX) {
            throw new IllegalArgumentException(
                    x + " threads in whole blocks of " + blockX + " are more than the limit of 2147483647");
        }
        int most = Math.max(blocksY, blocksZ);
        if (most > MAX_BLOCKS_Y_OR_Z) {
            throw new IllegalArgumentException("a grid may have at most 65535 blocks along y or z, not " + most);
        }
        if ((double) (blocksX * blockX) * (blocksY * blockY) * (blocksZ * blockZ) > MAX_THREADS) {
            throw new IllegalArgumentException("a grid may have at most 2^40 threads");
        }
        GridLaunch.run(body, blocksX, blocksY, blocksZ, blockX, blockY, blockZ);
    }

    private static int positive(int size) {
        if (size < 1) {
            throw new IllegalArgumentException("a grid or a block needs at least 1 thread each way, not " + size);
        }
        return size;
    }

    @Override
    public String toString() {
        return "Grid.of(" + x + ", " + y + ", " + z + ").block(" + blockX + ", " + blockY + ", " + blockZ + ")";
    }
}
