package dev.cortado.internal.runtime;

/** What {@code GpuStats} shows. */
public record Counters(
        long kernelLaunches,
        long libraryCalls,
        long graphLaunches,
        long compilations,
        long bytesToDevice,
        long bytesToHost,
        long deviceBytesInUse,
        long jvmFallbacks) {}
