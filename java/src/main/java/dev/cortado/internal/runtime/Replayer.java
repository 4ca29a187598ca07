package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.GpuRunnable;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.MathMode;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Cleanup;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.stream.Barrier;
import dev.cortado.internal.runtime.stream.Submission;
import java.util.function.Function;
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
    private record NativeGraph(DeviceRoute stream, long handle, Completion freed) {
        NativeGraph(DeviceRoute stream, Completion freed) {
            this(stream, stream.newGraph(freed), freed);
        }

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

    private Replayer(Route route, GpuRunnable lambda) {
        this.route = route;
        latest = compile(lambda, math -> Call.of(lambda, math));
        graph = route instanceof DeviceRoute stream ? new NativeGraph(stream, new Completion()) : null;
    }

    /** Records work as a graph, or throws its refusal. */
    public static Replayer capture(Route route, GpuRunnable lambda) {
        if (route instanceof DeviceRoute stream) {
            stream.prepareToQueue();
        }
        Replayer replayer = new Replayer(route, lambda);
        NativeGraph graph = replayer.graph;
        if (graph != null) {
            Cleanup.watchUntil(graph.freed, replayer, graph::close);
            try {
                replayer.record(graph);
            } catch (RuntimeException e) {
                graph.close();
                throw e;
            }
        }
        return replayer;
    }

    private void record(NativeGraph on) {
        Call call = latest.call;
        if (call != null) {
            Submission recording = on.stream.newSubmission(call, null, new Submission.Graph(on.handle, false));
            recording.schedule();
            route.watchdog().await(recording.completion);
            // Work that is left to the fallback has nothing to record.
            if (recording.takeRefusal() == null) {
                route.watchdog().require(recording.completion);
            }
        }
    }

    private Work compile(GpuRunnable lambda, Function<MathMode, Call> compiler) {
        if (!(route instanceof DeviceRoute stream)) {
            return new Work(lambda, null);
        }
        try {
            return new Work(lambda, stream.counted(compiler.apply(stream.engine.math)));
        } catch (Refusal refusal) {
            if (!stream.engine.fallback.isEnabled()) {
                throw refusal.asFailure();
            }
            return new Work(lambda, null);
        }
    }

    /** Runs the work that was last given, with its scalars and fields as they were and its arrays as they are. */
    public GpuFuture<Void> replay() {
        Work work = latest;
        Call call = work.call;
        if (call == null || !call.readsElements()) {
            return run(work);
        }
        return run(compile(work.lambda, math -> call.again(work.lambda)));
    }

    /** Runs other work, or the same with other values, or throws its refusal. */
    public GpuFuture<Void> replay(GpuRunnable lambda) {
        Work work = compile(lambda, math -> Call.of(lambda, math));
        GpuFuture<Void> future = run(work);
        latest = work;
        return future;
    }

    private GpuFuture<Void> run(Work work) {
        if (graph == null || work.call == null) {
            requireOpen();
            return route.submit(new Source.Run(work.lambda));
        }
        DeviceRoute stream = graph.stream;
        stream.prepareToQueue();
        Submission replay = stream.newSubmission(work.call, null, new Submission.Graph(graph.handle, true));
        synchronized (this) {
            requireOpen();
            replay.enrol();
        }
        replay.start();
        GpuException refusal = stream.refusalOf(replay, work.call);
        return refusal == null
                ? new WorkFuture<>(stream, replay)
                : stream.fallBack(new Source.Run(work.lambda), refusal);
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
