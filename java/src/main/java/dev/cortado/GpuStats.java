package dev.cortado;

import dev.cortado.internal.runtime.Counters;

/** An executor's totals at one moment. Work is counted when it is issued to the device. */
public final class GpuStats {
    private final Counters counters;

    GpuStats(Counters counters) {
        this.counters = counters;
    }

    /** Returns how many kernels were launched; one submission may launch many, or none. */
    public long kernelLaunches() {
        return counters.kernelLaunches();
    }

    /** Returns how many calls of {@code dev.cortado.ops} went to a library. Like kernels, they count in replays too. */
    public long libraryCalls() {
        return counters.libraryCalls();
    }

    /** Returns how many replays of a {@link GpuGraph} were launched. */
    public long graphLaunches() {
        return counters.graphLaunches();
    }

    /** Returns how many submissions had to be compiled. Compiled code is shared by all executors. */
    public long compilations() {
        return counters.compilations();
    }

    /** Returns the bytes of arrays that were uploaded. */
    public long bytesToDevice() {
        return counters.bytesToDevice();
    }

    /** Returns the bytes of arrays and results that were downloaded. */
    public long bytesToHost() {
        return counters.bytesToHost();
    }

    /** Returns the bytes of the arrays that are on the device now, unread results and temporaries included. */
    public long deviceBytesInUse() {
        return counters.deviceBytesInUse();
    }

    /** Returns how many submissions ran on the JVM because of {@link GpuExecutor.Builder#fallbackToJvm}. */
    public long jvmFallbacks() {
        return counters.jvmFallbacks();
    }

    @Override
    public String toString() {
        return counters.toString().replaceFirst("^Counters", "GpuStats");
    }
}
