package dev.cortado.internal.runtime.stream;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Program;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.runtime.jni.Job;
import dev.cortado.internal.runtime.jni.Protocol;
import dev.cortado.internal.runtime.memory.Results;
import dev.cortado.internal.runtime.memory.Write;
import dev.cortado.internal.runtime.schedule.AccessQueue;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Failure;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** One run of a compiled program on a stream, from the application's call until its future is done. */
public final class Submission extends StreamTask {
    public final Results results;

    /** Changes to {@link Retiring} under this object's monitor, which a later stage holds while it names the job. */
    private volatile State state;

    /** Whether the submitting thread is there to run the work on the JVM, should it be refused. Guarded by this. */
    private boolean canFallBack;

    /** A refusal that has left every array as it was, for the submitting thread. Guarded by this. */
    private @Nullable GpuException refusal;

    /** How a graph takes part: it is brought up to date with the call, and then launched if that is asked for. */
    public record Graph(long handle, boolean launches) {}

    /** What the work needs until it ends, and must not keep alive after that. */
    private record Inputs(Call call, ArrayArguments arrays, @Nullable Stage stage, @Nullable Graph graph) {}

    /** The states follow each other in this order. Any can be followed by {@link Ended}. */
    private sealed interface State {}

    /** In its queues, or waiting for earlier work. It can be cancelled. */
    private record Waiting(Inputs inputs) implements State {}

    /** The native library has the job. Its status says whether it is suspended, queued or has stopped. */
    private record Issuing(Inputs inputs, Job job) implements State {}

    private record InFlight(Inputs inputs, Job job) implements State {}

    /** Complete on the device. The job's handle is being given up. */
    private record Retiring(Inputs inputs, Job job) implements State {}

    private enum Ended implements State {
        ENDED
    }

    /**
     * @param before the stage whose result {@code call} takes, if there is one
     * @param canFallBack whether a refusal that changes nothing is to be left to {@link #takeRefusal}
     */
    public Submission(
            Stream stream, Call call, @Nullable Submission before, @Nullable Graph graph, boolean canFallBack) {
        super(stream);
        this.canFallBack = canFallBack;
        Stage stage = before == null ? null : new Stage(before, call);
        Results earlier = before == null ? null : before.results;
        results = new Results(call, earlier, completion, stream.owner, stream.ordinal());
        state = new Waiting(new Inputs(call, new ArrayArguments(this, call, stage, graph == null), stage, graph));
        AccessQueue own = results.queue();
        if (own != null) {
            uses(own, true);
        }
    }

    /** Returns the refusal of the work's values, if it has come and changed nothing. A later one fails the work. */
    public synchronized @Nullable GpuException takeRefusal() {
        canFallBack = false;
        return refusal;
    }

    @Override
    protected void admit() {
        stream.requireOpen();
        ((Waiting) state).inputs.arrays.claim();
        super.admit();
    }

    @Override
    protected boolean tryRun() {
        Inputs inputs = ((Waiting) state).inputs;
        inputs.arrays.resolve();
        if (!isCalledOff(inputs)) {
            boolean isReady = obstacle(inputs) == null && inputs.arrays.areResident();
            if (!isReady || stream.device.context.hasManyResults() || !start(inputs)) {
                return false;
            }
        }
        Job job = state instanceof Issuing issuing ? issuing.job : null;
        if (job != null && job.status() == Protocol.STATUS_QUEUED) {
            accept(inputs, job);
            return true;
        }
        if ((job != null && isSuspended(job)) || earlierWork(inputs, job) != null) {
            return false;
        }
        fail(inputs, job, null, true);
        return true;
    }

    @Override
    protected void runWaiting() {
        while (state instanceof Waiting waiting && prepare(waiting.inputs) && !start(waiting.inputs)) {
            // The stage before is just being retired.
            Thread.onSpinWait();
        }
        if (state instanceof Issuing issuing) {
            resume(issuing.job);
            if (issuing.job.status() == Protocol.STATUS_QUEUED) {
                accept(issuing.inputs, issuing.job);
                return;
            }
        }
        failAfterEarlierWork(null);
    }

    @Override
    protected void onError(Throwable error) {
        failAfterEarlierWork(error);
    }

    /** Returns whether the work has been cancelled, or the stage before has failed. */
    private boolean isCalledOff(Inputs inputs) {
        return completion.isDone() || (inputs.stage != null && inputs.stage.before.completion.failure() != null);
    }

    /** Returns work that has to end before the job can start, if there is any. */
    private static @Nullable Completion obstacle(Inputs inputs) {
        Stage stage = inputs.stage;
        return stage != null && stage.mustWait() && !stage.before.completion.poll()
                ? stage.before.completion
                : inputs.arrays.obstacle();
    }

    /** Waits until the job can start. Returns false if it never will. */
    private boolean prepare(Inputs inputs) {
        inputs.arrays.resolve();
        for (Completion obstacle; !isCalledOff(inputs) && (obstacle = obstacle(inputs)) != null; ) {
            obstacle.join();
        }
        if (isCalledOff(inputs) || inputs.arrays.absence() != null || !completion.begin()) {
            return false;
        }
        Reclaimer.collectIfManyResults(stream);
        inputs.arrays.makeResident();
        return true;
    }

    /** Starts the job, unless the work has been called off. Returns false if that has to be tried again. */
    private boolean start(Inputs inputs) {
        if (inputs.stage == null) {
            start(inputs, newJob(inputs.call, inputs.call.arrays().length), null);
            return true;
        }
        Submission before = inputs.stage.before;
        synchronized (before) {
            Job jobBefore = before.jobInFlight();
            if (jobBefore == null && !before.completion.isDone()) {
                return false;
            }
            if (before.completion.failure() == null) {
                inputs.arrays.refuseSharedRows();
                start(inputs, inputs.stage.newJob(jobBefore != null), jobBefore);
            }
            return true;
        }
    }

    static Job newJob(Call call, int arrayCount) {
        return new Job(call.scalars(), arrayCount, call.program().scalarResults(), call.program().arrayResults());
    }

    private void start(Inputs inputs, Job job, @Nullable Job jobBefore) {
        inputs.arrays.putIn(job);
        Program program = inputs.stage == null ? inputs.call.program() : inputs.stage.program();
        Issuing next = new Issuing(inputs, job);
        if (completion.begin()) {
            long graph = inputs.graph == null ? 0 : inputs.graph.handle;
            state = next;
            job.start(stream.handle, program.handle(), jobBefore, graph, launches(inputs));
        }
    }

    private static boolean launches(Inputs inputs) {
        return inputs.graph == null || inputs.graph.launches;
    }

    private static boolean isSuspended(Job job) {
        return job.status() == Protocol.STATUS_WOULD_WAIT || job.status() == Protocol.STATUS_OUT_OF_MEMORY;
    }

    private static boolean isSkippedForStageBefore(Job job) {
        return job.status() == Protocol.STATUS_SKIPPED && job.detail(0) == Protocol.STAGE_BEFORE;
    }

    private void resume(Job job) {
        try (Reclaimer reclaimer = new Reclaimer(stream)) {
            while (isSuspended(job)) {
                if (job.status() == Protocol.STATUS_WOULD_WAIT || reclaimer.reclaim(job.detail(0))) {
                    job.resume();
                } else {
                    job.discard();
                }
            }
        }
    }

    private void accept(Inputs inputs, Job job) {
        InFlight next = new InFlight(inputs, job);
        if (results.queue() == null) {
            results.takeScalars(job);
        } else {
            results.give(job, stream.device.context, inputs.arrays::get, inputs.arrays.pendingWrite(job));
        }
        inputs.arrays.noteQueued(job);
        queued(job.ticket());
        state = next;
        if (job.has(Protocol.FLAG_SLOW)) {
            (inputs.stage == null ? inputs.call.program() : inputs.stage.program()).warnOfSlowness();
        }
    }

    @Override
    boolean mayYetFail() {
        return state instanceof InFlight flight && flight.job.has(Protocol.FLAG_MAY_THROW | Protocol.FLAG_WRITES_BACK);
    }

    @Override
    void onInFlight() {
        if (state instanceof InFlight flight && flight.job.has(Protocol.FLAG_WRITES_BACK)) {
            stream.writeBacks.startDraining();
        }
    }

    /**
     * Returns what has to end before work that has stopped can fail. The stage before may yet fail, and then this one
     * was never to run. And whoever sees this work end may use the heap arrays of earlier work.
     */
    private @Nullable Completion earlierWork(Inputs inputs, @Nullable Job job) {
        Write input = failedInput(inputs, job);
        Completion before = inputs.stage == null ? null : inputs.stage.before.completion;
        for (Completion work : new Completion[] {before, input == null ? null : input.work, stream.writeBacks.last()}) {
            if (work != null && !work.poll()) {
                return work;
            }
        }
        return null;
    }

    private static @Nullable Write failedInput(Inputs inputs, @Nullable Job job) {
        if (job == null) {
            return inputs.arrays.absence();
        }
        boolean namesOne = job.status() == Protocol.STATUS_SKIPPED && job.detail(0) != Protocol.STAGE_BEFORE;
        return namesOne ? inputs.arrays.writeOf((int) job.detail(0)) : null;
    }

    private void failAfterEarlierWork(@Nullable Throwable error) {
        State now = state;
        if (now instanceof Waiting || now instanceof Issuing) {
            Inputs inputs = now instanceof Issuing issuing ? issuing.inputs : ((Waiting) now).inputs;
            Job job = now instanceof Issuing issuing ? issuing.job : null;
            for (Completion work; !completion.isDone() && (work = earlierWork(inputs, job)) != null; ) {
                work.join();
            }
            fail(inputs, job, error, false);
        }
    }

    /** Ends work that has stopped on the host. {@code job} is null if it never started. */
    private void fail(Inputs inputs, @Nullable Job job, @Nullable Throwable error, boolean isAtOnce) {
        int status = job == null ? Protocol.STATUS_FAILED : job.status();
        boolean wasGatedOff = job == null || isSkippedForStageBefore(job);
        IntPredicate wrote = parameter -> job != null && !wasGatedOff && job.wrote(parameter);
        Failure failure = completion.isDone() ? completion.failure() : inheritedFailure(inputs, null);
        Write input = failure == null ? failedInput(inputs, job) : null;
        boolean poisonsAll = input == null ? failure == null && status == Protocol.STATUS_THREW : !input.neverRan();
        failure = input == null ? failure : input.work.failure();
        failure = failure == null ? ownFailure(inputs, job, error, wrote, isAtOnce) : failure;
        if (launches(inputs)) {
            inputs.arrays.noteFailure(failure, poisonsAll ? parameter -> true : wrote);
        }
        failEarly(failure, job != null);
        state = Ended.ENDED;
    }

    private Failure ownFailure(
            Inputs inputs, @Nullable Job job, @Nullable Throwable error, IntPredicate wrote, boolean isAtOnce) {
        Throwable cause = error == null ? causeOf(inputs, requireNonNull(job)) : error;
        boolean isUnfit = job != null && job.status() == Protocol.STATUS_UNFIT;
        boolean isRefused = cause instanceof Refusal && (job == null || job.status() == Protocol.STATUS_REFUSED);
        GpuException exception = describe(cause instanceof Refusal refused ? refused.asFailure() : cause);
        if ((isRefused || isUnfit) && !inputs.arrays.anyOnDevice(wrote)) {
            synchronized (this) {
                // Whether the device's refusal comes at once depends only on whether the kernel was loaded before.
                if (canFallBack || (isAtOnce && isRefused && inputs.stage == null && inputs.graph == null)) {
                    refusal = exception;
                    return Failure.expected(exception);
                }
            }
        }
        return stream.device.failure(exception, stream.failures());
    }

    /** Returns why a job has stopped, where no other work is to blame. */
    private Throwable causeOf(Inputs inputs, Job job) {
        Program program = inputs.call.program();
        if (job.status() == Protocol.STATUS_THREW || job.status() == Protocol.STATUS_REFUSED) {
            Throwable thrown = program.exception((int) job.detail(0), (int) job.detail(1), (int) job.detail(2));
            String name = program.kernelName();
            return thrown instanceof Refusal
                    ? thrown
                    : Failures.of(Kind.KERNEL_THREW, name + " threw " + thrown, null, name, thrown);
        }
        Throwable error = job.error();
        return error == null ? new IllegalStateException("the device skipped work for no reason") : error;
    }

    /** Returns the failure of the stage before, or else that of {@code input}. Both are done. */
    private static @Nullable Failure inheritedFailure(Inputs inputs, @Nullable Write input) {
        Failure failure = inputs.stage == null ? null : inputs.stage.before.completion.failure();
        return failure == null && input != null ? input.work.failure() : failure;
    }

    @Override
    boolean complete(@Nullable Failure streamFailure) {
        if (state instanceof InFlight flight) {
            if (streamFailure == null && flight.job.has(Protocol.FLAG_WRITES_BACK)) {
                if (!Daemons.isWorker()) {
                    return false;
                }
                flight.job.writeBack();
            }
            if (streamFailure == null) {
                Profiles.take(this, flight.job);
            }
            Retiring next = new Retiring(flight.inputs, flight.job);
            synchronized (this) {
                state = next;
            }
            flight.job.finish(streamFailure != null);
        }
        if (state instanceof Retiring retiring) {
            end(retiring.inputs, retiring.job, streamFailure);
            state = Ended.ENDED;
        }
        return true;
    }

    private void end(Inputs inputs, Job job, @Nullable Failure streamFailure) {
        Failure failure = completion.isDone() ? completion.failure() : streamFailure;
        failure = failure == null ? inheritedFailure(inputs, failedInput(inputs, job)) : failure;
        boolean succeeded = job.status() == Protocol.STATUS_QUEUED || job.status() == Protocol.STATUS_SUCCEEDED;
        if (failure == null && (!succeeded || job.error() != null)) {
            Throwable cause = causeOf(inputs, job);
            failure = failureOf(cause instanceof Refusal refused ? refused.asFailure() : cause);
        }
        if (failure == null) {
            results.succeed(job);
        } else {
            completion.neverRan = isSkippedForStageBefore(job);
            results.discard(failure);
        }
        completion.end(failure);
        stream.writeBacks.remove(completion);
    }

    /** Returns the job if a later stage can build on it. That stays so only while this object's monitor is held. */
    @Nullable Job jobInFlight() {
        return state instanceof InFlight flight ? flight.job : null;
    }

    @Nullable Stage stageWhileInFlight() {
        State now = state;
        return now instanceof InFlight flight ? flight.inputs.stage
                : now instanceof Retiring last ? last.inputs.stage : null;
    }

    @Override
    String kernelName() {
        return results.program().kernelName();
    }
}
