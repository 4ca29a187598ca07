package dev.cortado;

import dev.cortado.internal.runtime.jni.Protocol;

/** An executor's totals at one moment. Work is counted when it is issued to the device. */
public final class GpuStats {
    private final long[] totals;

    GpuStats(long[] totals) {
        this.totals = totals;
    }

    /** Returns how many kernels were launched; one submission may launch many, or none. */
    public long kernelLaunches() {
        return totals[Protocol.STAT_KERNEL_LAUNCHES];
    }

    /** Returns how many calls of {@code dev.cortado.ops} went to a library. Like kernels, they count in replays too. */
    public long libraryCalls() {
        return totals[Protocol.STAT_LIBRARY_CALLS];
    }

    /** Returns how many graphs were launched: replays of a {@link GpuGraph}, and those made of launches that repeat. */
    public long graphLaunches() {
        return totals[Protocol.STAT_GRAPH_LAUNCHES];
    }

    /** Returns how many submissions had to be compiled. Compiled code is shared by all executors. */
    public long compilations() {
        return totals[Protocol.STAT_COMPILATIONS];
    }

    /** Returns the bytes of arrays that were uploaded. */
    public long bytesToDevice() {
        return totals[Protocol.STAT_BYTES_TO_DEVICE];
    }

    /** Returns the bytes of arrays and results that were downloaded. */
    public long bytesToHost() {
        return totals[Protocol.STAT_BYTES_TO_HOST];
    }

    /** Returns the bytes of the arrays that are on the device now, unread results and temporaries included. */
    public long deviceBytesInUse() {
        return totals[Protocol.STAT_BYTES_IN_USE];
    }

    /** Returns how many submissions ran on the JVM because of {@link GpuExecutor.Builder#fallbackToJvm}. */
    public long jvmFallbacks() {
        return totals[Protocol.STAT_JVM_FALLBACKS];
    }

    @Override
    public String toString() {
        return "GpuStats[kernelLaunches=" + kernelLaunches() + ", libraryCalls=" + libraryCalls()
                + ", graphLaunches=" + graphLaunches() + ", compilations=" + compilations()
                + ", bytesToDevice=" + bytesToDevice() + ", bytesToHost=" + bytesToHost()
                + ", deviceBytesInUse=" + deviceBytesInUse() + ", jvmFallbacks=" + jvmFallbacks() + "]";
    }
}
