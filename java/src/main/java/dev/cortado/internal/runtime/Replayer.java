package dev.cortado.internal.runtime;

import dev.cortado.GpuFuture;

/** The state behind a {@code GpuGraph}. */
public interface Replayer {
    /** Runs the work that was last given. */
    GpuFuture<Void> replay();

    /** Runs other work, or the same with other values, or throws its refusal. */
    GpuFuture<Void> replay(Source work);

    /** Takes no more replays, and frees the graph once they are done. */
    void close();
}
