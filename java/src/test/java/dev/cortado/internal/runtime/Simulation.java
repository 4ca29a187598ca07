package dev.cortado.internal.runtime;

import dev.cortado.GpuStream;
import dev.cortado.internal.runtime.jni.NativeSimulator;

/** Delays and failures for one executor on the simulator. */
public final class Simulation {
    private final long context;

    public Simulation(Engine engine) {
        context = engine.device.context.handle;
    }

    /** Stops every stream at its next kernel. Copies go on. */
    public void hold() {
        NativeSimulator.hold(context, 0, true);
    }

    /** Stops one stream at its next kernel. */
    public void hold(GpuStream stream) {
        NativeSimulator.hold(context, stream.handle(), true);
    }

    /** Lets every stream go on, unless the device has been released. */
    public void resume() {
        try {
            NativeSimulator.hold(context, 0, false);
        } catch (IllegalStateException released) {
            // Nothing is left to hold.
        }
    }

    /** Puts random delays before operations. */
    public void jitter(long seed, int longestMicros) {
        NativeSimulator.jitter(context, seed, longestMicros);
    }

    public void failLaunches(int count) {
        NativeSimulator.failLaunches(context, count);
    }

    /** Has the next so many allocations of device memory find none. */
    public void failAllocations(int count) {
        NativeSimulator.failAllocations(context, count);
    }

    /** Refuses the kernels that an older card could not load. */
    public void limitCapability(int major, int minor) {
        NativeSimulator.limitCapability(context, major, minor);
    }

    public void lose() {
        NativeSimulator.lose(context);
    }
}
