package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.GpuRunnable;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Cleanup;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.stream.Barrier;
import dev.cortado.internal.runtime.stream.Stream;
import dev.cortado.internal.runtime.stream.Submission;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state behind a {@code GpuGraph}. A replay is a {@link Submission}, and so is ordered, fails and falls back as any
 * other does. Where there is no device, it is simply submitted.
 */
public final class Replayer {
    private final Route route;
    private final @Nullable NativeGraph graph;
    private volatile Work latest;

    /** Guarded by this, under which a replay also joins its queues. */
    private boolean isClosed;

    /** {@code call} is null for work that is left to the executor's fallback, or that has no device. */
    private record Work(GpuRunnable lambda, @Nullable Call call) {}

    /** It does not refer to the work, which may well refer to its own {@code GpuGraph}. */
    private record NativeGraph(Stream stream, long handle, Completion freed) {
        void close() {
            try {
                if (!freed.isDone()) {
                    Barrier.mark(stream).onDone(Action.of(Daemons.WORKERS, () -> stream.freeGraph(handle)));
                }
            } catch (IllegalStateException streamIsClosed) {
                // The stream frees the graph itself.
            }
        }
    }

    /** Records work as a graph, or throws its refusal. */
    public Replayer(Route route, GpuRunnable lambda) {
        this.route = route;
        Stream stream = route.stream == null ? null : route.prepareToQueue();
        latest = compile(lambda, () -> Call.of(lambda, route.engine.options.math()));
        Completion freed = new Completion();
        graph = stream == null ? null : new NativeGraph(stream, stream.newGraph(freed), freed);
        if (graph != null) {
            Cleanup.watchUntil(freed, this, graph::close);
            record(graph, latest.call);
        }
    }

    /** Work that is left to the fallback has nothing to record. */
    private void record(NativeGraph on, @Nullable Call call) {
        if (call == null) {
            return;
        }
        try {
            Submission recording = route.newSubmission(call, null, new Submission.Graph(on.handle, false));
            recording.schedule();
            route.watchdog().await(recording.completion);
            if (recording.takeRefusal() == null) {
                route.watchdog().require(recording.completion);
            }
        } catch (RuntimeException e) {
            on.close();
            throw e;
        }
    }

    private Work compile(GpuRunnable lambda, Supplier<Call> compiler) {
        try {
            Call call = route.stream == null ? null : route.compile(math -> compiler.get());
            if (call != null && call.program().writesObjects()) {
                throw call.program().refusalToCapture();
            }
            return new Work(lambda, call);
        } catch (Refusal refusal) {
            if (!route.fallsBack()) {
                throw refusal.asFailure();
            }
            return new Work(lambda, null);
        }
    }

    /** Runs the work that was last given, with its scalars and fields as they were and its arrays as they are. */
    public GpuFuture<Void> replay() {
        Work work = latest;
        Call call = work.call;
        return run(call == null || !call.readsElements() ? work : compile(work.lambda, () -> call.again(work.lambda)));
    }

    /** Runs other work, or the same with other values, or throws its refusal. */
    public GpuFuture<Void> replay(GpuRunnable lambda) {
        Work work = compile(lambda, () -> Call.of(lambda, route.engine.options.math()));
        GpuFuture<Void> future = run(work);
        latest = work;
        return future;
    }

    private GpuFuture<Void> run(Work work) {
        if (graph == null || work.call == null) {
            requireOpen();
            return route.submit(Source.run(work.lambda));
        }
        route.prepareToQueue();
        Submission replay = route.newSubmission(work.call, null, new Submission.Graph(graph.handle, true));
        synchronized (this) {
            requireOpen();
            replay.enrol();
        }
        replay.start();
        GpuException refusal = route.refusalOf(replay, work.call);
        return refusal == null ? new WorkFuture<>(route, replay) : route.fallBack(Source.run(work.lambda), refusal);
    }

    private synchronized void requireOpen() {
        if (isClosed) {
            throw new IllegalStateException("the graph is closed");
        }
    }

    /** Takes no more replays, and frees the graph once they are done. */
    public void close() {
        synchronized (this) {
            isClosed = true;
        }
        if (graph != null) {
            graph.close();
            graph.stream.awaitWhileMoving(graph.freed);
        }
    }
}
