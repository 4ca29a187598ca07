package dev.cortado;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.runtime.Replayer;
import java.lang.ref.Reference;

/**
 * Work that {@link GpuStream#capture} has recorded as one CUDA graph: its kernels and library calls start with a
 * single launch. Any thread may use it.
 *
 * <p>A replay gives what launching the work on the graph's stream would, exceptions included. Heap arrays are copied at
 * each replay, and belong to it until its future is done. A {@link GpuArray} stays where it is.
 */
public final class GpuGraph implements AutoCloseable {
    private final Replayer replayer;

    /** Keeps the stream from being found abandoned while this graph is in use. */
    private final GpuStream stream;

    GpuGraph(GpuStream stream, Replayer replayer) {
        this.stream = stream;
        this.replayer = replayer;
    }

    /**
     * Runs the work that was last given, with the scalars and fields that it had then, on the elements and rows that
     * its arrays have now.
     *
     * @throws IllegalStateException if the graph, its stream, its executor or one of its arrays is closed
     */
    public GpuFuture<Void> replay() {
        try {
            return replayer.replay();
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * Runs {@code work}, which then stands for the graph. For the same lambda with new scalars or arrays, the graph is
     * updated. If a shape has changed, or the lambda is another, it is captured again. If the new values cannot be
     * captured, the future fails as {@code REJECTED}.
     *
     * @throws GpuException of kind {@code REJECTED} if the work cannot run on a device
     * @throws IllegalStateException if the graph, its stream, its executor or one of the work's arrays is closed
     */
    public GpuFuture<Void> replay(GpuRunnable work) {
        try {
            return replayer.replay(requireNonNull(work, "work"));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Waits for the replays, unless the device is stuck, and frees the graph's memory. May be called twice. */
    @Override
    public void close() {
        try {
            replayer.close();
        } finally {
            Reference.reachabilityFence(stream);
        }
    }
}
