package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuException.Reason;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Refusal;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One run of a compiled program on a stream. */
final class Submission extends StreamWork {
    final Call call;
    final Results results;

    private final Lineage lineage;

    /** The graph that runs the work, if one does, and whether to launch it or only to record it. */
    private final @Nullable GraphHandle graph;

    private final boolean launches;

    // What only issuing needs is dropped afterwards, so that a future keeps no earlier stage's results alive.
    private @Nullable Source source;
    private @Nullable ArrayArguments arrays;
    private @Nullable Handover handover;
    private @Nullable Frame frame;
    private @Nullable Reply reply;

    private boolean isInDoubt;
    private boolean hasFinding;
    private boolean refusedAtOnce;

    /** Ends once the heap arrays that the work writes are written back. */
    private @Nullable Completion writtenBack;

    private volatile @Nullable Value jvmResult;

    /** {@code previous} is the stage whose result {@code call} takes, if there is one. */
    Submission(DeviceStream stream, Call call, Source source, @Nullable Submission previous) {
        this(stream, call, source, previous, null, true);
        if (call.compiledNow()) {
            stream.engine.compilations.increment();
        }
    }

    Submission(DeviceStream stream, Call call, Source source, GraphHandle graph, boolean launches) {
        this(stream, call, source, null, graph, launches);
    }

    private Submission(
            DeviceStream stream,
            Call call,
            Source source,
            @Nullable Submission previous,
            @Nullable GraphHandle graph,
            boolean launches) {
        super(stream);
        this.call = call;
        this.source = source;
        this.graph = graph;
        this.launches = launches;
        results = new Results(this);
        lineage = new Lineage(this, previous == null ? null : previous.lineage);
        arrays = new ArrayArguments(call, lineage, graph == null);
        if (previous != null) {
            handover = new Handover(previous, call);
            arrays.resolve(previous.results);
        }
    }

    /** Returns whether the work, which has been issued, can fail by a kernel's fault: its own, or an earlier one. */
    boolean isInDoubt() {
        return isInDoubt;
    }

    /** Returns whether the work will probably be able to fail after the call that submits it has returned. */
    boolean expectsToNeedOrigin() {
        return call.program().hasRiskedAFault() || arrays().areSlowToMove();
    }

    /** For the submitting thread: throws a refusal that the arguments alone brought about, before anything ran. */
    void throwIfRefusedAtOnce() {
        if (refusedAtOnce) {
            completion.throwIfFailed();
        }
    }

    /** Builds the Java result, once the work has succeeded, from the host's copies of its arrays. */
    @Nullable Object result(Function<DeviceArray, @Nullable Object> onHost) {
        Value fromJvm = jvmResult;
        if (fromJvm != null && !call.returnsArray()) {
            return fromJvm.object();
        }
        return call.result(results.scalars(), index -> onHost.apply(results.array(index)));
    }

    @Override
    String kernelName() {
        return call.program().kernelName();
    }

    @Override
    void takeTurns() {
        stream.requireOpen();
        if (graph != null) {
            graph.requireOpen();
        }
        arrays().requireUsable();
        stream.append(this);
        await(handover == null ? null : handover.from.gate);
        arrays().takeTurns(this);
    }

    @Override
    long issue(boolean mayWait) {
        while (reply == null || reply.status() == Reply.Status.STALE) {
            if (!completion.isDone() && !isReady(mayWait)) {
                return NOT_ISSUED;
            }
            if (!completion.begin()) {
                return NOTHING_QUEUED;
            }
            Submission previous = handover == null ? null : handover.from;
            if (previous != null && previous.jvmResult != null && !previous.call.returnsArray()) {
                return mayWait ? runOnJvm(null) : NOT_ISSUED;
            }
            int count = arrays().count();
            frame = handover == null ? new Frame(0, call.scalars(), count) : handover.newFrame(count);
            if (frame == null) {
                completion.end(requireNonNull(requireNonNull(previous).completion.failure()));
                return NOTHING_QUEUED;
            }
            DeviceArray absent = arrays().absent();
            if (absent != null) {
                return failInTurn(mayWait, () -> inherit(absent));
            }
            reply = startJob(frame, mayWait);
        }
        Reclaimer reclaimer = null;
        while (reply.status() == Reply.Status.WOULD_WAIT || reply.status() == Reply.Status.OUT_OF_MEMORY) {
            if (!mayWait) {
                return NOT_ISSUED;
            }
            Reply last = reply;
            if (last.status() == Reply.Status.OUT_OF_MEMORY) {
                reclaimer = reclaimer == null ? new Reclaimer(stream) : reclaimer;
                if (!reclaimer.reclaim(last.detail(1))) {
                    Native.jobDiscard(last.detail(0));
                    return failInTurn(true, () -> outOfMemory(last));
                }
            }
            reply = callNative(() -> Native.jobResume(last.detail(0), requireNonNull(frame).heap()));
        }
        Reply last = reply;
        return last.status() == Reply.Status.RETURNED
                ? returned(last, requireNonNull(frame), mayWait)
                : failInTurn(mayWait, () -> stopped(last, mayWait));
    }

    @Override
    void onIssued() {
        source = null;
        arrays = null;
        handover = null;
        frame = null;
        reply = null;
    }

    @Override
    boolean awaitsHost() {
        return writtenBack != null && !writtenBack.isDone();
    }

    @Override
    @Nullable GpuException verdict() {
        long[] words = hasFinding ? Native.futureGetResult(stream.handle, ticket()) : null;
        Reply finding = words == null ? null : new Reply(words, 0);
        Reply.Status status = finding == null ? Reply.Status.RETURNED : finding.status();
        GpuException inherited = lineage.inherit(status == Reply.Status.SKIPPED);
        if (inherited != null) {
            completion.end(inherited);
            return null;
        }
        if (finding != null && status != Reply.Status.RETURNED) {
            return status == Reply.Status.THREW ? thrown(finding) : skippedForNoReason();
        }
        if (finding != null) {
            results.giveLateScalars(finding.scalars());
        }
        return writtenBack == null ? null : writtenBack.failure();
    }

    @Override
    void settle(@Nullable GpuException streamFailure) {
        super.settle(streamFailure);
        lineage.forget();
        if (streamFailure == null && completion.failure() != null) {
            results.arrays().forEach(ArrayTasks::discard);
        }
    }

    private ArrayArguments arrays() {
        return requireNonNull(arrays);
    }

    private boolean isReady(boolean mayWait) {
        if (handover != null) {
            if (!handover.isReady(stream, mayWait)) {
                return false;
            }
            if (handover.from.completion.failure() != null) {
                return true;
            }
            arrays().resolve(handover.from.results);
        }
        return arrays().areReady(mayWait);
    }

    private Reply startJob(Frame words, boolean mayWait) {
        arrays().putIn(words);
        long program = (handover == null ? call.program() : handover.program()).handle();
        if (graph != null) {
            long id = graph.id;
            return callNative(() -> Native.graphReplay(id, launches, program, words.words, words.heap(), mayWait));
        }
        Reply first =
                callNative(() -> Native.submitWithArgs(stream.handle, program, words.words, words.heap(), mayWait));
        if (first.status() == Reply.Status.STALE) {
            // Another thread is settling the work that this one names, and holds the lock that this takes.
            stream.settle(NOTHING_QUEUED, 0);
        }
        return first;
    }

    /** After an error there is no telling how far the job got. */
    private Reply callNative(Supplier<long[]> entry) {
        try {
            return new Reply(entry.get(), requireNonNull(frame).arrayCount());
        } catch (RuntimeException | Error e) {
            // A graph is refused before any of it runs.
            if (graph == null || !(e instanceof GpuException failure && failure.getKind() == Kind.REJECTED)) {
                taint(call.program()::mayWrite);
            }
            throw e;
        }
    }

    /** Ends work that cannot go on, unless the stage before fails, for then this one was never to run. */
    private long failInTurn(boolean mayWait, LongSupplier ending) {
        Submission previous = handover == null ? null : handover.from;
        if (previous != null && previous.isInDoubt && !previous.completion.settle(mayWait)) {
            return NOT_ISSUED;
        }
        if (previous != null && previous.completion.failure() != null) {
            completion.end(previous.completion.failure());
            return Native.streamMark(stream.handle);
        }
        return ending.getAsLong();
    }

    private long stopped(Reply last, boolean mayWait) {
        switch (last.status()) {
            case THREW -> {
                taint(call.program()::mayWrite);
                throw thrown(last);
            }
            case TAINTED -> {
                return inherit(arrays().onDevice((int) last.detail(0)));
            }
            case SKIPPED -> {
                DeviceArray input = arrays().failedInput(last);
                if (input == null) {
                    taint(call.program()::mayWrite);
                    throw skippedForNoReason();
                }
                return inherit(input);
            }
            case UNFIT -> {
                Reason reason = last.detail(0) == 0 ? Reason.TOO_LARGE : Reason.UNSUPPORTED;
                return refused(last, Failures.of(Kind.REJECTED, last.message(), reason, kernelName(), null), mayWait);
            }
            default -> {
                return refused(last, call.program().refusal((int) last.detail(0)).asFailure(), mayWait);
            }
        }
    }

    /** Fails as the work that wrote {@code input} did, and so does whatever this work was to write. */
    private long inherit(DeviceArray input) {
        completion.end(requireNonNull(input.failure()));
        taint(call.program()::mayWrite);
        return Native.streamMark(stream.handle);
    }

    private long returned(Reply last, Frame given, boolean mayWait) {
        lineage.ticket = last.detail(0);
        if (last.writesBack() && writtenBack == null) {
            WriteBack writeBack = arrays().writeBack(given, last);
            stream.writeBacks.add(writeBack);
            writtenBack = writeBack.finished;
        }
        if (call.returnsArray() && last.place(0) == Reply.Place.HEAP) {
            // A GpuArray takes a copy of a heap array, which must then be up to date.
            WriteBack due = stream.writeBacks.lastOf(given.source(last.arrayWord(0, 1)));
            if (due != null && !results.array(0).keepFromAdoption() && !due.finished.settle(mayWait)) {
                return NOT_ISSUED;
            }
        }
        isInDoubt = last.isInDoubt();
        hasFinding = last.hasFinding();
        if (last.mayThrow()) {
            call.program().noteRiskOfAFault();
        }
        if (last.mayThrow() || last.writesBack()) {
            onDeferred();
        }
        if (isInDoubt) {
            arrays().noteReliance(last);
        }
        results.give(last, given, isInDoubt ? Doubt.inFlight(lineage) : null);
        arrays().noteWrites(last, given, given.isGated());
        return last.detail(0);
    }

    private long refused(Reply last, GpuException rejected, boolean mayWait) {
        if (!arrays().anyOnDevice(last::wrote) && stream.engine.fallback.isEnabled()) {
            if (!launches) {
                return Native.streamMark(stream.handle);
            }
            return mayWait ? runOnJvm(rejected) : NOT_ISSUED;
        }
        taint(last::wrote);
        // Whether the device's refusal comes at once depends only on whether the kernel was loaded before.
        refusedAtOnce = !mayWait && last.status() == Reply.Status.REFUSED;
        throw rejected;
    }

    private long runOnJvm(@Nullable GpuException reason) {
        stream.awaitIssued();
        if (handover != null) {
            handover.from.completion.settle(true);
        }
        Object value;
        try {
            value = stream.engine.fallback.runInTurn(requireNonNull(source), reason);
        } catch (GpuException e) {
            taint(call.program()::mayWrite);
            throw e;
        }
        if (call.returnsArray()) {
            results.giveArray(value);
        }
        jvmResult = new Value(value);
        return Native.streamMark(stream.handle);
    }

    private long outOfMemory(Reply last) {
        taint(last::wrote);
        String sizes = "%d bytes requested, with %d of %d bytes in use";
        if (last.detail(1) <= last.detail(3) - last.detail(2)) {
            sizes += " by this executor; other users of the card hold the rest";
        }
        throw Failures.of(
                Kind.OUT_OF_MEMORY,
                "out of device memory: " + sizes.formatted(last.detail(1), last.detail(2), last.detail(3)));
    }

    private GpuException thrown(Reply fault) {
        Throwable cause = call.program().exception((int) fault.detail(0), (int) fault.detail(1), (int) fault.detail(2));
        if (cause instanceof Refusal refusal) {
            return refusal.asFailure();
        }
        return Failures.of(Kind.KERNEL_THREW, kernelName() + " threw " + cause, null, kernelName(), cause);
    }

    private static GpuException skippedForNoReason() {
        return Failures.of(Kind.INTERNAL, "the device skipped work although nothing that it relied on had failed");
    }

    /** Recording a graph changes no array. */
    private void taint(IntPredicate chosen) {
        if (launches) {
            arrays().taint(chosen);
        }
    }
}
