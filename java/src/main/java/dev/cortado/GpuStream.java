package dev.cortado;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.compile.GridWork;
import dev.cortado.internal.runtime.Replayer;
import dev.cortado.internal.runtime.Route;
import dev.cortado.internal.runtime.fallback.Source;
import java.lang.ref.Reference;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A sequence of work that runs in the order submitted, and may overlap other streams' work. Any thread may use it.
 *
 * <p>A {@link GpuArray} is ordered between streams automatically. A heap array is not: use {@link #waitFor}.
 */
public final class GpuStream implements AutoCloseable {
    private final Route route;

    /** Keeps the executor from being found abandoned while this stream is in use. */
    private final GpuExecutor executor;

    GpuStream(GpuExecutor executor, Route route) {
        this.executor = executor;
        this.route = route;
    }

    /** As {@link GpuExecutor#submit}, on this stream. */
    public <T> GpuFuture<T> submit(GpuSupplier<T> work) {
        return submit(Source.supplied(requireNonNull(work, "work")));
    }

    /** As {@link GpuExecutor#submitWithArgs}, on this stream. */
    public <T> GpuFuture<T> submitWithArgs(Method staticMethod, @Nullable Object... args) {
        return submit(Source.invoked(requireNonNull(staticMethod, "staticMethod"), requireNonNull(args, "args")));
    }

    /** As {@link GpuExecutor#launch(GpuRunnable)}, on this stream. */
    public GpuFuture<Void> launch(GpuRunnable work) {
        return submit(Source.run(requireNonNull(work, "work")));
    }

    /** As {@link GpuExecutor#launch(Grid, GridBody)}, on this stream. */
    public GpuFuture<Void> launch(Grid grid, GridBody body) {
        return launch(new GridWork(requireNonNull(grid, "grid"), requireNonNull(body, "body")));
    }

    /**
     * Records {@code work} as a graph to be replayed on this stream. Nothing runs, but arrays are made resident,
     * kernels loaded and library plans made, and this waits for that and for the stream's earlier work.
     *
     * @throws GpuException of kind {@code REJECTED} if the work cannot run on a device, or cannot be one graph because
     *     code between its kernels needs a value that they compute
     * @throws IllegalStateException if the stream, its executor or one of the work's arrays is closed
     */
    public GpuGraph capture(GpuRunnable work) {
        return new GpuGraph(this, whileReachable(() -> new Replayer(route, requireNonNull(work, "work"))));
    }

    /** As {@link GpuExecutor#upload}, on this stream. */
    public GpuFuture<Void> upload(ByteBuffer from, GpuArray<?> to) {
        return whileReachable(() -> route.copy(requireNonNull(from, "from"), requireNonNull(to, "to"), true));
    }

    /** As {@link GpuExecutor#download}, on this stream. */
    public GpuFuture<Void> download(GpuArray<?> from, ByteBuffer to) {
        return whileReachable(() -> route.copy(requireNonNull(to, "to"), requireNonNull(from, "from"), false));
    }

    /**
     * Waits until all the work submitted so far is done. That work's failures are left to its futures.
     *
     * @throws GpuException if the wait times out or is interrupted, or the device is lost
     * @throws IllegalStateException if the stream or its executor is closed
     */
    public void synchronize() {
        runWhileReachable(route::synchronize);
    }

    /**
     * Holds work submitted from now on until {@code future} is done, whether or not it succeeds. The caller waits only
     * if the future depends on a {@code thenApplyAsync} stage, and then for that stage.
     *
     * @throws IllegalStateException if the stream or its executor is closed
     */
    public void waitFor(GpuFuture<?> future) {
        runWhileReachable(() -> route.waitFor(requireNonNull(future, "future")));
    }

    /**
     * Returns the {@code CUstream}, in the device's primary context, for other CUDA libraries. Submitted work may not
     * have reached it yet, so {@link #synchronize()} first.
     *
     * @throws GpuException if there is no device
     * @throws IllegalStateException if the stream or its executor is closed
     */
    public long handle() {
        return whileReachable(route::handle);
    }

    /** Waits for the stream's work, unless the device is stuck, and releases the stream. May be called twice. */
    @Override
    public void close() {
        runWhileReachable(route::close);
    }

    private <T> GpuFuture<T> submit(Source source) {
        try {
            return route.submit(source);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** The cleaner must not close the stream in the middle of what may be its last call. */
    private <T> T whileReachable(Supplier<T> call) {
        try {
            return call.get();
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    private void runWhileReachable(Runnable call) {
        try {
            call.run();
        } finally {
            Reference.reachabilityFence(this);
            Reference.reachabilityFence(executor);
        }
    }
}
