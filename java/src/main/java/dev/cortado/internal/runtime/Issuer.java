package dev.cortado.internal.runtime;

import static dev.cortado.internal.runtime.StreamWork.NOTHING_QUEUED;
import static dev.cortado.internal.runtime.StreamWork.NOT_ISSUED;
import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuException.Reason;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Refusal;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Puts a {@link Submission} on the device. It is tried first on the submitting thread, and wherever that would have to
 * wait, a worker goes on from the same point: before the job has started, within the job, or at its ending.
 */
final class Issuer {
    private final Submission work;
    private final Call call;
    private final DeviceStream stream;
    private final Source source;
    private final ArrayArguments arrays;
    private final @Nullable Handover handover;

    /** The graph that runs the work, if one does, and whether to launch it or only to record it. */
    private final @Nullable GraphHandle graph;

    private final boolean launches;

    /** Set if the stage before gave an argument that the code cannot take on the device. */
    private @Nullable Refusal unfitArgument;

    // Set once the job has started.
    private @Nullable Frame frame;
    private @Nullable Reply reply;
    private @Nullable WriteBack writeBack;
    private boolean jobBrokeOff;

    /** Set once the work is known not to run to its end on the device. */
    private @Nullable Ending ending;

    /** Returns or throws as {@link StreamWork#issue} does. */
    private interface Ending {
        long end(boolean mayWait);
    }

    Issuer(
            Submission work,
            Source source,
            @Nullable Submission previous,
            @Nullable GraphHandle graph,
            boolean launches) {
        this.work = work;
        this.source = source;
        this.graph = graph;
        this.launches = launches;
        call = work.call;
        stream = work.stream;
        arrays = new ArrayArguments(call, work.lineage, graph == null);
        handover = previous == null ? null : new Handover(previous, call);
        if (previous != null) {
            arrays.name(previous.results);
        }
    }

    boolean isSlowToStart() {
        return arrays.areSlowToMove();
    }

    void takeTurns() {
        stream.requireOpen();
        if (graph != null) {
            graph.requireOpen();
        }
        arrays.requireUsable();
        stream.append(work);
        work.await(handover == null ? null : handover.from.gate);
        arrays.takeTurns(work);
    }

    long issue(boolean mayWait) {
        if (ending == null) {
            try {
                long ticket = proceed(mayWait);
                if (ending == null) {
                    return ticket;
                }
            } catch (RuntimeException | Error e) {
                ending = unused -> {
                    taint(jobBrokeOff ? call.program()::mayWrite : parameter -> false);
                    throw e;
                };
            }
        }
        // The stage before may yet fail, and then this one was never to run.
        Completion before = handover == null ? null : handover.from.completion;
        // The ending comes out of turn, and whoever sees it may use the heap arrays of earlier work.
        if ((before != null && !before.settle(mayWait)) || !stream.writeBacks.settle(mayWait)) {
            return NOT_ISSUED;
        }
        if (before != null && before.failure() != null) {
            work.completion.end(before.failure());
            return reply == null && !jobBrokeOff ? NOTHING_QUEUED : Native.streamMark(stream.handle);
        }
        return requireNonNull(ending).end(mayWait);
    }

    private long proceed(boolean mayWait) {
        while (reply == null || reply.status() == Reply.Status.STALE) {
            if (!work.completion.isDone() && !isReady(mayWait)) {
                return NOT_ISSUED;
            }
            if (!work.completion.begin()) {
                return NOTHING_QUEUED;
            }
            frame = handover == null ? new Frame(0, call.scalars(), arrays.count()) : handover.newFrame(arrays.count());
            if (frame == null) {
                return endWith(canWait -> canWait ? runOnJvm(null) : NOT_ISSUED);
            }
            if (unfitArgument != null) {
                GpuException rejected = unfitArgument.asFailure();
                return endWith(canWait -> refused(parameter -> false, rejected, canWait));
            }
            DeviceArray absent = arrays.absent();
            if (absent != null) {
                return endWith(unused -> inherit(absent));
            }
            reply = startJob(frame, mayWait);
        }
        if (reply.isSuspended() && !mayWait) {
            return NOT_ISSUED;
        }
        Reply last = reply.isSuspended() ? resumeJob(reply) : reply;
        reply = last;
        return last.status() == Reply.Status.RETURNED
                ? returned(last, requireNonNull(frame), mayWait)
                : endWith(canWait -> stopped(last, canWait));
    }

    private long endWith(Ending how) {
        ending = how;
        return NOT_ISSUED;
    }

    private boolean isReady(boolean mayWait) {
        if (handover != null) {
            if (!handover.isReady(stream, mayWait)) {
                return false;
            }
            if (!handover.canRunOnDevice()) {
                return true;
            }
            try {
                arrays.resolve(handover.from.results);
            } catch (Refusal refusal) {
                unfitArgument = refusal;
                return true;
            }
        }
        return arrays.areReady(mayWait);
    }

    private Reply startJob(Frame words, boolean mayWait) {
        arrays.putIn(words);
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

    /** Returns a reply that says that memory ran out only if none can be found. */
    private Reply resumeJob(Reply suspended) {
        try (Reclaimer reclaimer = new Reclaimer(stream)) {
            Reply last = suspended;
            while (last.isSuspended()) {
                long job = last.detail(0);
                if (last.status() == Reply.Status.OUT_OF_MEMORY && !reclaimer.reclaim(last.detail(1))) {
                    Native.jobDiscard(job);
                    break;
                }
                last = callNative(() -> Native.jobResume(job, requireNonNull(frame).heap()));
            }
            return last;
        }
    }

    private Reply callNative(Supplier<long[]> entry) {
        try {
            return new Reply(entry.get(), requireNonNull(frame).arrayCount());
        } catch (RuntimeException | Error e) {
            // There is no telling how far a job got, but a graph is refused before any of it runs.
            jobBrokeOff = graph == null || !(e instanceof GpuException failure && failure.getKind() == Kind.REJECTED);
            throw e;
        }
    }

    private long returned(Reply last, Frame given, boolean mayWait) {
        Lineage lineage = work.lineage;
        lineage.ticket = last.detail(0);
        if (last.writesBack() && writeBack == null) {
            WriteBack added = arrays.writeBack(given, last);
            stream.writeBacks.add(added);
            writeBack = added;
        }
        if (call.returnsArray() && last.place(0) == Reply.Place.HEAP) {
            Object array = given.source(last.arrayWord(0, 1));
            if (!work.results.canGiveHeapArray(array, stream.writeBacks.lastOf(array), mayWait)) {
                return NOT_ISSUED;
            }
        }
        work.noteReturned(last, writeBack);
        if (last.isInDoubt()) {
            arrays.noteReliance(last);
        }
        work.results.give(last, given, last.isInDoubt() ? Doubt.inFlight(lineage) : null);
        arrays.noteWrites(last, given);
        return last.detail(0);
    }

    private long stopped(Reply last, boolean mayWait) {
        // Had the job waited for the arrays that it read, it would have stopped at one that failed.
        if (!arrays.settleInputs(last, mayWait)) {
            return NOT_ISSUED;
        }
        DeviceArray failedInput = arrays.failedInput(last);
        if (failedInput != null) {
            return inherit(failedInput);
        }
        switch (last.status()) {
            case OUT_OF_MEMORY -> {
                taint(last::wrote);
                throw outOfMemory(last);
            }
            case THREW -> {
                taint(call.program()::mayWrite);
                throw work.thrown(last);
            }
            case TAINTED -> {
                return inherit(arrays.onDevice((int) last.detail(0)));
            }
            case SKIPPED -> {
                taint(call.program()::mayWrite);
                throw Submission.skippedForNoReason();
            }
            case UNFIT -> {
                Reason reason = last.detail(0) == 0 ? Reason.TOO_LARGE : Reason.UNSUPPORTED;
                GpuException unfit = Failures.of(Kind.REJECTED, last.message(), reason, work.kernelName(), null);
                return refused(last::wrote, unfit, mayWait);
            }
            default -> {
                return refused(last::wrote, call.program().refusal((int) last.detail(0)).asFailure(), mayWait);
            }
        }
    }

    /** Fails as the work that wrote {@code input} did, and so does whatever this work was to write. */
    private long inherit(DeviceArray input) {
        work.completion.end(requireNonNull(input.failure()));
        taint(call.program()::mayWrite);
        return Native.streamMark(stream.handle);
    }

    private long refused(IntPredicate wrote, GpuException rejected, boolean mayWait) {
        if (!arrays.anyOnDevice(wrote) && stream.engine.fallback.isEnabled()) {
            if (!launches) {
                return Native.streamMark(stream.handle);
            }
            return mayWait ? runOnJvm(rejected) : NOT_ISSUED;
        }
        taint(wrote);
        // Whether the device's refusal comes at once depends only on whether the kernel was loaded before.
        if (!mayWait && reply != null && reply.status() == Reply.Status.REFUSED) {
            work.noteRefusedAtOnce();
        }
        throw rejected;
    }

    private long runOnJvm(@Nullable GpuException reason) {
        stream.awaitIssued();
        try {
            work.noteRanOnJvm(stream.engine.fallback.runInTurn(source, reason));
        } catch (GpuException e) {
            taint(call.program()::mayWrite);
            throw e;
        }
        return Native.streamMark(stream.handle);
    }

    private static GpuException outOfMemory(Reply last) {
        String sizes = "%d bytes requested, with %d of %d bytes in use";
        if (last.detail(1) <= last.detail(3) - last.detail(2)) {
            sizes += " by this executor; other users of the card hold the rest";
        }
        return Failures.of(
                Kind.OUT_OF_MEMORY,
                "out of device memory: " + sizes.formatted(last.detail(1), last.detail(2), last.detail(3)));
    }

    /** Recording a graph changes no array. */
    private void taint(IntPredicate chosen) {
        if (launches) {
            arrays.taint(chosen);
        }
    }
}
