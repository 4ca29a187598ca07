package dev.cortado.internal.runtime;

import java.util.concurrent.TimeUnit;

/** What an executor's builder was told. */
public record Options(long timeoutNanos, long memoryLimit, boolean fallbackToJvm, boolean profiling) {
    /** What applies unless the builder is told otherwise. */
    public static final Options DEFAULT = new Options(TimeUnit.SECONDS.toNanos(60), Long.MAX_VALUE, false, false);
}
