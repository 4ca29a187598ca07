package dev.cortado.internal.runtime;

import dev.cortado.GpuFuture;

/** Stands for a graph where there is no device: each replay fails, or falls back, as a submission does. */
final class Resubmitter implements Replayer {
    private final Route route;
    private volatile Source latest;
    private volatile boolean closed;

    Resubmitter(Route route, Source work) {
        this.route = route;
        latest = work;
    }

    @Override
    public GpuFuture<Void> replay() {
        return replay(latest);
    }

    @Override
    public GpuFuture<Void> replay(Source work) {
        if (closed) {
            throw GraphHandle.closed();
        }
        latest = work;
        return route.submit(work);
    }

    @Override
    public void close() {
        closed = true;
    }
}
