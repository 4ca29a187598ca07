package dev.cortado.internal.runtime;

import dev.cortado.GpuFuture;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Refusal;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/** A graph on a device. A replay is a {@link Submission}, and so is ordered, fails and falls back as any other does. */
final class DeviceGraph implements Replayer {
    private final DeviceStream stream;
    private final GraphHandle handle;
    private volatile Work latest;

    /** {@code call} is null for work that the compiler has refused, which is left to the executor's fallback. */
    private record Work(Source source, @Nullable Call call) {}

    private DeviceGraph(DeviceStream stream, Work work) {
        this.stream = stream;
        latest = work;
        handle = GraphHandle.open(stream);
    }

    static DeviceGraph capture(DeviceStream stream, Source source) {
        stream.requireOpen();
        if (stream.engine.isStuck()) {
            throw DeviceEngine.stillStuck();
        }
        Work work = compile(stream, source);
        DeviceGraph graph = new DeviceGraph(stream, work);
        GraphHandle handle = graph.handle;
        Cleanup.watchUntil(handle.released, graph, handle::close);
        if (work.call != null) {
            try {
                Submission recording = new Submission(stream, work.call, source, handle, false);
                recording.schedule();
                Deadline.of(stream.engine).require(recording.completion);
            } catch (RuntimeException e) {
                handle.close();
                throw e;
            }
        }
        return graph;
    }

    private static Work compile(DeviceStream stream, Source source) {
        try {
            Call call = source.compile();
            if (call.compiledNow()) {
                stream.engine.compilations.increment();
            }
            return new Work(source, call);
        } catch (Refusal refusal) {
            if (!stream.engine.fallback.isEnabled()) {
                throw refusal.asFailure();
            }
            return new Work(source, null);
        }
    }

    @Override
    public GpuFuture<Void> replay() {
        return run(latest);
    }

    @Override
    public GpuFuture<Void> replay(Source source) {
        Work work = compile(stream, source);
        GpuFuture<Void> future = run(work);
        latest = work;
        return future;
    }

    private GpuFuture<Void> run(Work work) {
        handle.requireOpen();
        if (work.call == null || stream.engine.isStuck()) {
            return stream.submit(work.source);
        }
        Submission replay = new Submission(stream, work.call, work.source, handle, true);
        try {
            replay.schedule();
        } finally {
            Reference.reachabilityFence(this);
        }
        return new WorkFuture<>(replay);
    }

    @Override
    public void close() {
        Completion freed = handle.close();
        if (!stream.engine.isStuck()) {
            freed.awaitUninterruptibly(stream.engine.options.timeoutNanos());
        }
    }
}
