package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.GpuRunnable;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Mirrors;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.memory.KeptElsewhere;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Cleanup;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.stream.Barrier;
import dev.cortado.internal.runtime.stream.Stream;
import dev.cortado.internal.runtime.stream.Submission;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state behind a {@code GpuGraph}. A replay is a {@link Submission}, and so is ordered, fails and falls back as any
 * other does. Where there is no device, it is simply submitted.
 */
public final class Replayer {
    private static final AtomicReferenceFieldUpdater<Replayer, Work> LATEST =
            AtomicReferenceFieldUpdater.newUpdater(Replayer.class, Work.class, "latest");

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
        latest = new Work(lambda, null);
        Completion freed = new Completion();
        graph = stream == null ? null : new NativeGraph(stream, stream.newGraph(freed), freed);
        if (graph == null) {
            return;
        }
        Cleanup.watchUntil(freed, this, graph::close);
        try {
            latest = recordWhereverKept(graph, lambda);
        } catch (RuntimeException e) {
            graph.close();
            throw e instanceof Failure.Inherited inherited ? inherited.failure.deliver() : e;
        }
    }

    private Work recordWhereverKept(NativeGraph on, GpuRunnable lambda) {
        try {
            return record(on, lambda);
        } catch (KeptElsewhere e) {
            return Loan.retry(e, route.engine, () -> record(on, lambda));
        }
    }

    /** Work that is left to the fallback has nothing to record. */
    private Work record(NativeGraph on, GpuRunnable lambda) {
        Work work = compile(lambda, () -> Call.of(lambda, route.engine.options.math()));
        if (work.call != null) {
            Submission recording = route.newSubmission(work.call, null, new Submission.Graph(on.handle, false));
            recording.schedule();
            route.watchdog().await(recording.completion);
            if (recording.takeRefusal() == null) {
                route.watchdog().require(recording.completion);
            }
        }
        return work;
    }

    private Work compile(GpuRunnable lambda, Supplier<Call> compiler) {
        try {
            Call call = route.stream == null ? null : route.compile(math -> compiler.get());
            if (call != null && call.writesObjects()) {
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
        try {
            return runAgain(work);
        } catch (KeptElsewhere | Failure.Inherited e) {
            return route.withKeptData(e, Source.run(work.lambda), () -> runAgain(work));
        }
    }

    private GpuFuture<Void> runAgain(Work work) {
        Call call = work.call;
        if (call == null || (!call.readsElements() && call.version() == Mirrors.version())) {
            route.checkOnSimulator(call == null ? null : call.kept());
            return run(work);
        }
        Work again = compile(work.lambda, () -> call.again(work.lambda));
        if (again.call != null) {
            LATEST.compareAndSet(this, work, again);
        }
        return run(again);
    }

    /** Runs other work, or the same with other values, or throws its refusal. */
    public GpuFuture<Void> replay(GpuRunnable lambda) {
        try {
            return runAnew(lambda);
        } catch (KeptElsewhere | Failure.Inherited e) {
            return route.withKeptData(e, Source.run(lambda), () -> runAnew(lambda));
        }
    }

    private GpuFuture<Void> runAnew(GpuRunnable lambda) {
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
        return refusal == null
                ? new WorkFuture<>(route, replay, work.call)
                : route.fallBack(Source.run(work.lambda), refusal);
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
