package dev.cortado.internal.runtime.future;

import dev.cortado.GpuFuture;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.memory.Owner;
import dev.cortado.internal.runtime.schedule.Completion;

/** The stream that a future came from, as far as the future needs it. */
public interface StageRunner extends Owner {
    /** Submits a stage whose argument is on the heap, to this stream or else to its executor's. */
    <T> GpuFuture<T> submitStage(Source stage);

    /** Has closing the executor cancel a stage that is still waiting for its argument. */
    void cancelOnClose(Completion submitted);

    boolean isProfiling();
}
