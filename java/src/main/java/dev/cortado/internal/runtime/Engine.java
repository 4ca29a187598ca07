package dev.cortado.internal.runtime;

import java.nio.ByteBuffer;

/** The state behind a {@code GpuExecutor}. It does not refer to the executor, which can so be found abandoned. */
public interface Engine {
    /** Returns the stream that the executor's own methods use. */
    Route defaultRoute();

    /** Returns a new stream. */
    Route newRoute();

    /** Returns zeroed host memory in the platform's byte order. */
    ByteBuffer allocatePageLocked(int bytes);

    /** Returns whether work submitted now would reach a device. */
    boolean isAvailable();

    /** Returns the totals so far. */
    Counters counters();

    /** Waits for submitted work and releases the device. Returns whether there was anything to release. */
    boolean close();
}
