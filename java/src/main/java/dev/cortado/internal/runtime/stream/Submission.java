package dev.cortado.internal.runtime.stream;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Mirrors;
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

    // Whether the result may hold one of the application's arrays, and one that was kept at this version of those.
    private final boolean mayReturnHeapArray;
    private final boolean mayReturnKeptArray;
    private final int version;

    /** Changes to {@code RETIRING} under this object's monitor, which a later stage holds while it names the job. */
    private volatile State state = State.WAITING;

    /** Dropped as the work ends, since its future must not keep these alive. */
    private volatile @Nullable Inputs inputs;

    /** Whether the submitting thread is there to run the work on the JVM, should it be refused. Guarded by this. */
    private boolean canFallBack;

    /** A refusal that has left every array as it was, for the submitting thread. Guarded by this. */
    private @Nullable GpuException refusal;

    /** How a graph takes part: it is brought up to date with the call, and then launched if that is asked for. */
    public record Graph(long handle, boolean launches) {}

    private record Inputs(Call call, Job job, ArrayArguments arrays, @Nullable Stage stage, @Nullable Graph graph) {
        /** Returns the end of the stage before, if there is one. */
        @Nullable Completion before() {
            return stage == null ? null : stage.before.completion;
        }

        @Nullable Failure failureBefore() {
            return stage == null ? null : stage.before.completion.failure();
        }

        boolean launches() {
            return graph == null || graph.launches;
        }
    }

    /** The states follow each other in this order. Any can be followed by the last. */
    private enum State {
        /** In its queues, or waiting for earlier work. It can be cancelled. */
        WAITING,
        /** The native library has the job. Its status says whether it is suspended, queued or has stopped. */
        ISSUING,
        IN_FLIGHT,
        /** Complete on the device. The job's handle is being given up. */
        RETIRING,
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
        boolean passesOn = before != null && before.mayReturnHeapArray && call.mayReturnEarlierResult();
        mayReturnHeapArray = passesOn || call.mayReturnHeapArray(false);
        mayReturnKeptArray = mayReturnHeapArray && call.mayReturnHeapArray(true);
        version = call.version();
        Stage stage = before == null ? null : new Stage(before, call);
        results = new Results(call, before == null ? null : before.results, completion, stream.owner, stream.ordinal());
        int arrayCount = stage == null ? call.arrays().length : stage.arrayCount();
        Job job = new Job(call.scalars(), arrayCount, call.program().scalarResults(), call.program().arrayResults());
        inputs = new Inputs(call, job, new ArrayArguments(this, call, stage, graph == null), stage, graph);
        AccessQueue own = results.queue();
        if (own != null) {
            uses(own, true);
        }
    }

    /** Returns whether the result may hold an array whose current values are in a residency, and not in the result. */
    public boolean mayReturnKeptArray() {
        return mayReturnHeapArray && !Mirrors.isEmpty() && (mayReturnKeptArray || version != Mirrors.version());
    }

    /** Returns the refusal of the work's values, if it has come and changed nothing. A later one fails the work. */
    public synchronized @Nullable GpuException takeRefusal() {
        canFallBack = false;
        return refusal;
    }

    @Override
    protected void admit() {
        stream.requireOpen();
        requireNonNull(inputs).arrays.claim();
        super.admit();
    }

    @Override
    protected @Nullable Completion obstacle() {
        Inputs in = inputs;
        if (in == null || state != State.WAITING) {
            return null;
        }
        in.arrays.resolve();
        if (isCalledOff(in)) {
            return null;
        }
        Completion before = in.stage != null && in.stage.mustWait() ? Completion.unfinished(in.before()) : null;
        return before == null ? in.arrays.obstacle() : before;
    }

    @Override
    protected boolean tryRun() {
        Inputs in = requireNonNull(inputs);
        if (!isCalledOff(in) && (!in.arrays.areResident() || stream.device.context.hasManyResults() || !start(in))) {
            return false;
        }
        if (in.job.status() == Protocol.STATUS_QUEUED) {
            accept(in);
        } else if (in.job.isSuspended() || earlierWork(in) != null) {
            return false;
        } else {
            fail(in, null, true);
        }
        return true;
    }

    @Override
    protected void runWaiting() {
        Inputs in = requireNonNull(inputs);
        if (state == State.WAITING && !isCalledOff(in) && in.arrays.absence() == null && completion.begin()) {
            Reclaimer.collectIfManyResults(stream);
            in.arrays.makeResident();
            while (!start(in)) {
                // The stage before is just being retired.
                requireNonNull(in.before()).join();
            }
        }
        try (Reclaimer reclaimer = new Reclaimer(stream)) {
            while (in.job.isSuspended()) {
                results.expect(in.job);
                if (in.job.status() == Protocol.STATUS_WOULD_WAIT || reclaimer.reclaim(in.job.detail(0))) {
                    in.job.resume();
                } else {
                    in.job.discard();
                }
            }
        }
        if (in.job.status() == Protocol.STATUS_QUEUED) {
            accept(in);
        } else {
            failAfterEarlierWork(in, null);
        }
    }

    @Override
    protected void onError(Throwable error) {
        // Work that is in flight ends as its job does.
        if (state != State.IN_FLIGHT) {
            failAfterEarlierWork(requireNonNull(inputs), error);
        }
    }

    /** Returns whether the work has been cancelled, or the stage before has failed. */
    private boolean isCalledOff(Inputs in) {
        return completion.isDone() || in.failureBefore() != null;
    }

    /** Starts the job, unless the work has been called off. Returns false if that has to be tried again. */
    private boolean start(Inputs in) {
        if (in.stage == null) {
            start(in, results.program(), null);
            return true;
        }
        Submission before = in.stage.before;
        synchronized (before) {
            Job jobBefore = before.jobInFlight();
            if (jobBefore == null && !before.completion.isDone()) {
                return false;
            }
            if (before.completion.failure() == null) {
                in.arrays.refuseSharedRows();
                in.stage.putIn(in.job, jobBefore != null);
                start(in, in.stage.program(), jobBefore);
            }
            return true;
        }
    }

    private void start(Inputs in, Program program, @Nullable Job jobBefore) {
        in.arrays.putIn(in.job);
        if (completion.begin()) {
            state = State.ISSUING;
            long graph = in.graph == null ? 0 : in.graph.handle;
            in.job.start(stream.handle, program.handle(), jobBefore, graph, in.launches());
        }
    }

    private void accept(Inputs in) {
        if (results.queue() == null) {
            results.takeScalars(in.job);
        } else {
            results.give(in.job, stream.device.context, in.arrays::get, in.arrays.pendingWrite(in.job));
        }
        in.arrays.noteQueued(in.job);
        queued(in.job.ticket());
        state = State.IN_FLIGHT;
        if (in.job.has(Protocol.FLAG_SLOW)) {
            (in.stage == null ? results.program() : in.stage.program()).warnOfSlowness();
        }
    }

    @Override
    boolean mayYetFail() {
        Job job = jobInFlight();
        return job != null && job.has(Protocol.FLAG_MAY_THROW | Protocol.FLAG_WRITES_BACK);
    }

    @Override
    void onInFlight() {
        Job job = jobInFlight();
        if (job != null && job.has(Protocol.FLAG_WRITES_BACK)) {
            stream.writeBacks.startDraining();
        }
    }

    /**
     * Returns what has to end before work that has stopped can fail. The stage before may yet fail, and then this one
     * was never to run. And whoever sees this work end may use the heap arrays of earlier work.
     */
    private @Nullable Completion earlierWork(Inputs in) {
        Write input = failedInput(in);
        Completion work = Completion.unfinished(in.before());
        work = work == null && input != null ? Completion.unfinished(input.work) : work;
        return work == null ? Completion.unfinished(stream.writeBacks.last()) : work;
    }

    /** Returns the write to one of the arrays that has kept the work from running, if there is one. */
    private @Nullable Write failedInput(Inputs in) {
        if (state == State.WAITING) {
            return in.arrays.absence();
        }
        boolean namesOne = in.job.status() == Protocol.STATUS_SKIPPED && !in.job.isSkippedForStageBefore();
        return namesOne ? in.arrays.writeOf((int) in.job.detail(0)) : null;
    }

    private void failAfterEarlierWork(Inputs in, @Nullable Throwable error) {
        for (Completion work; !completion.isDone() && (work = earlierWork(in)) != null; ) {
            work.join();
        }
        fail(in, error, false);
    }

    /** Ends work that has stopped on the host. */
    private void fail(Inputs in, @Nullable Throwable error, boolean isAtOnce) {
        Job job = in.job;
        IntPredicate wrote = parameter -> !job.isSkippedForStageBefore() && job.wrote(parameter);
        Failure reason = completion.isDone() ? completion.failure() : in.failureBefore();
        Write input = reason == null ? failedInput(in) : null;
        Throwable cause = reason == null && input == null && error == null ? causeOf(in) : error;
        boolean threw = reason == null && job.status() == Protocol.STATUS_THREW && !(cause instanceof Refusal);
        boolean poisonsAll = input == null ? threw : !input.neverRan();
        reason = input == null ? reason : input.work.failure();
        reason = reason == null ? ownFailure(in, requireNonNull(cause), wrote, isAtOnce) : reason;
        if (in.launches()) {
            in.arrays.noteFailure(reason, poisonsAll ? parameter -> true : wrote);
        }
        failEarly(reason, state != State.WAITING);
        state = State.ENDED;
        inputs = null;
    }

    private Failure ownFailure(Inputs in, Throwable cause, IntPredicate wrote, boolean isAtOnce) {
        int status = in.job.status();
        boolean isRefused = cause instanceof Refusal;
        GpuException exception = describe(cause);
        if ((isRefused || status == Protocol.STATUS_UNFIT) && !in.arrays.anyOnDevice(wrote)) {
            synchronized (this) {
                // Whether the device's refusal comes at once depends only on whether the kernel was loaded before.
                if (canFallBack || (isAtOnce && isRefused && in.stage == null && in.graph == null)) {
                    refusal = exception;
                    return Failure.expected(exception);
                }
            }
        }
        return stream.device.failure(exception, stream.failures());
    }

    /** Returns why a job has stopped, where no other work is to blame. */
    private Throwable causeOf(Inputs in) {
        Job job = in.job;
        if (job.status() == Protocol.STATUS_THREW || job.status() == Protocol.STATUS_REFUSED) {
            Throwable thrown = in.call.exception((int) job.detail(0), job.faultDetails());
            return thrown instanceof Refusal
                    ? thrown
                    : Failures.of(Kind.KERNEL_THREW, kernelName() + " threw " + thrown, null, kernelName(), thrown);
        }
        Throwable error = job.error();
        return error == null ? new IllegalStateException("the device skipped work for no reason") : error;
    }

    @Override
    boolean complete(@Nullable Failure streamFailure) {
        Inputs in = inputs;
        if (in == null) {
            return true;
        }
        if (state == State.IN_FLIGHT) {
            if (streamFailure == null) {
                if (in.job.has(Protocol.FLAG_WRITES_BACK) && !Daemons.isWorker()) {
                    return false;
                }
                in.job.writeBack();
                Profiles.take(this, in.job);
            }
            synchronized (this) {
                state = State.RETIRING;
            }
            in.job.finish(streamFailure != null);
        }
        end(in, completion.isDone() ? completion.failure() : streamFailure);
        state = State.ENDED;
        inputs = null;
        return true;
    }

    /** {@code imposed} is a failure that the work has whatever its job has done. */
    private void end(Inputs in, @Nullable Failure imposed) {
        Failure reason = imposed == null ? in.failureBefore() : imposed;
        Write input = reason == null ? failedInput(in) : null;
        reason = input == null ? reason : input.work.failure();
        boolean succeeded = in.job.status() == Protocol.STATUS_QUEUED || in.job.status() == Protocol.STATUS_SUCCEEDED;
        if (reason == null && (!succeeded || in.job.error() != null)) {
            Throwable cause = causeOf(in);
            reason = cause instanceof Refusal ? ownFailure(in, cause, in.job::wrote, false) : failureOf(cause);
        }
        if (reason == null) {
            results.succeed(in.job);
        } else {
            completion.neverRan = in.job.isSkippedForStageBefore();
            results.discard(reason);
        }
        completion.end(reason);
        stream.writeBacks.remove(completion);
    }

    /** Returns the job if a later stage can build on it. That stays so only while this object's monitor is held. */
    @Nullable Job jobInFlight() {
        Inputs in = inputs;
        return in != null && state == State.IN_FLIGHT ? in.job : null;
    }

    /** Returns null if the work is no stage, or has ended. */
    @Nullable Stage stage() {
        Inputs in = inputs;
        return in == null ? null : in.stage;
    }

    @Override
    String kernelName() {
        return results.program().kernelName();
    }
}
