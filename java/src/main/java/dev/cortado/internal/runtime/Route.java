package dev.cortado.internal.runtime;

import dev.cortado.GpuArray;
import dev.cortado.GpuFuture;
import java.nio.ByteBuffer;

/** The state behind a {@code GpuStream}. */
public interface Route {
    /** Submits work, or throws its refusal. */
    <T> GpuFuture<T> submit(Source source);

    /** Records work as a graph, or throws its refusal. */
    Replayer capture(Source source);

    /** Copies between page-locked memory and all of an array. */
    GpuFuture<Void> copy(ByteBuffer host, GpuArray<?> array, boolean toDevice);

    /** Waits for the work submitted so far. */
    void synchronize();

    /** Holds later work until {@code future} is done. */
    void waitFor(GpuFuture<?> future);

    /** Returns the driver's name for the stream. */
    long handle();

    /** Takes no more work, and releases the stream once its work is done, waiting for that if asked. */
    void close(boolean wait);
}
