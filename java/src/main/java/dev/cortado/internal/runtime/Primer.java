package dev.cortado.internal.runtime;

import dev.cortado.GpuArray;
import dev.cortado.GpuDevice;
import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.internal.Log;
import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Gets the Java side of a submission compiled before the application's first one. Interpreted, it costs 50 µs a call
 * for the first few hundred calls, which is as many as a program of large kernels may ever make. So while the driver
 * spends a third of a second making its context, a daemon runs a few hundred tiny submissions on the simulator.
 */
final class Primer {
    /** HotSpot compiles a method once it has noticed 200 calls, and looks every 128. */
    private static final int ROUNDS = 400;

    /** Too long to be copied in stream order, so work that reads it is left to a worker. */
    static final int LARGE_LENGTH = Native.SLOT_BYTES + 1;

    private static final AtomicBoolean STARTED = new AtomicBoolean();

    private Primer() {}

    static void startOnce() {
        // A dump should hold the application's kernels and no others.
        if (System.getProperty("cortado.dump") == null && !STARTED.getAndSet(true)) {
            Daemons.newThread("gpu-primer", Primer::run).start();
        }
    }

    private static void run() {
        try (GpuExecutor simulator = GpuExecutor.open(GpuDevice.simulator())) {
            exercise(simulator, ROUNDS);
        } catch (GpuException e) {
            Log.LOGGER.log(Level.DEBUG, "the runtime was not primed", e);
        }
    }

    /** Each round takes the paths of work with no result, an array result, a scalar result and a large upload. */
    static void exercise(GpuExecutor simulator, int rounds) {
        int[] large = new int[LARGE_LENGTH];
        try (GpuArray<int[]> resident = GpuArray.allocate(int[].class, 4)) {
            for (int round = 0; round < rounds; round++) {
                int amount = round;
                simulator.launch(() -> add(resident.array(), amount, resident.array())).get();
                simulator.submit(() -> add(resident.array(), amount, new int[4])).get();
                simulator.submit(() -> sum(resident.array())).get();
                simulator.launch(() -> add(large, amount, resident.array())).get();
            }
        }
    }

    private static int sum(int[] values) {
        int sum = 0;
        for (int value : values) {
            sum += value;
        }
        return sum;
    }

    private static int[] add(int[] from, int amount, int[] to) {
        for (int i = 0; i < to.length; i++) {
            to[i] = from[i] + amount;
        }
        return to;
    }
}
