package dev.cortado.internal.runtime;

import dev.cortado.GpuArray;
import dev.cortado.GpuFuture;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.future.StageRunner;
import java.nio.ByteBuffer;

/** The state behind a {@code GpuStream}. */
public interface Route extends StageRunner {
    /** Submits work, or throws its refusal. */
    <T> GpuFuture<T> submit(Source source);

    /** Copies between page-locked memory and all of an array. */
    GpuFuture<Void> copy(ByteBuffer host, GpuArray<?> array, boolean toDevice);

    /** Waits for the work submitted so far. */
    void synchronize();

    /** Holds later work until {@code future} is done. */
    void waitFor(GpuFuture<?> future);

    /** Returns the driver's name for the stream. */
    long handle();

    /** Takes no more work, and waits until its work is done and the stream is released, unless the device is stuck. */
    void closeStream();

    /** Closes the stream once {@code user} is unreachable. */
    void closeStreamAfter(Object user);
}
