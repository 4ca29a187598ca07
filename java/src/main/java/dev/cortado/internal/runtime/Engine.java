package dev.cortado.internal.runtime;

import dev.cortado.internal.compile.MathMode;
import dev.cortado.internal.runtime.schedule.Watchdog;
import java.nio.ByteBuffer;

/** The state behind a {@code GpuExecutor}. It does not refer to the executor, which can so be found abandoned. */
public interface Engine {
    /** What an executor's builder was told. */
    record Options(long timeoutNanos, long memoryLimit, boolean fallbackToJvm, boolean profiling, MathMode math) {
        public static final Options DEFAULT =
                new Options(Watchdog.DEFAULT_TIMEOUT_NANOS, Long.MAX_VALUE, false, false, MathMode.EXACT);
    }

    /** Returns the stream that the executor's own methods use. */
    Route defaultRoute();

    /** Returns a new stream. */
    Route newRoute();

    /** Returns zeroed host memory in the platform's byte order. */
    ByteBuffer allocatePageLocked(int bytes);

    /** Returns whether work submitted now would reach a device. */
    boolean isAvailable();

    /** Returns the handle of the device while it is available, and otherwise 0. */
    default long contextHandle() {
        return 0;
    }

    /** Returns the totals so far, as the {@code STAT_} constants of the protocol number them. */
    long[] stats();

    /** Waits for submitted work and releases the device. */
    void close();

    /** Closes the executor, with a warning, if {@code user} becomes unreachable first. */
    void closeAfter(Object user);
}
