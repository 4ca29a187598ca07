package dev.cortado;

import dev.cortado.internal.grid.Lane;
import dev.cortado.internal.grid.Scheduler;
import dev.cortado.internal.runtime.fallback.JvmRun;

/** Where the JVM and the device part: the compiler replaces {@link #run} by a launch of {@link #thread}. */
final class GridLaunch {
    private GridLaunch() {}

    static void run(GridBody body, int blocksX, int blocksY, int blocksZ, int sizeX, int sizeY, int sizeZ) {
        Scheduler.run((long) blocksX * blocksY * blocksZ, sizeX * sizeY * sizeZ, JvmRun.sharedWith(lane -> {
            long block = lane.block();
            int thread = lane.number();
            thread(
                    body,
                    lane,
                    new Triple(blocksX, blocksY, blocksZ),
                    new Triple(sizeX, sizeY, sizeZ),
                    Triple.position(block, blocksX, blocksY),
                    Triple.position(thread, sizeX, sizeY));
        }));
    }

    static void thread(GridBody body, Lane lane, Triple blocks, Triple size, Triple group, Triple local) {
        body.run(new KernelContext(lane, blocks, size, group, local));
    }

    /** A size or an index along each axis. */
    record Triple(int x, int y, int z) {
        /** Returns the place of a number in a box that is counted along x first. */
        static Triple position(long number, int width, int height) {
            return new Triple((int) (number % width), (int) (number / width % height), (int) (number / width / height));
        }
    }
}
