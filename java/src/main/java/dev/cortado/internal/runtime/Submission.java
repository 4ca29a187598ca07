package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Refusal;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One run of a compiled program on a stream: its turn, and how it ends. {@link Issuer} puts it on the device. */
final class Submission extends StreamWork {
    final Call call;
    final Results results;
    final Lineage lineage;

    /** Dropped once the work is issued, so that a future keeps no earlier stage's results alive. */
    private @Nullable Issuer issuer;

    private boolean isInDoubt;
    private boolean hasFinding;
    private boolean refusedAtOnce;

    /** Ends once the heap arrays that the work writes are written back. */
    private @Nullable Completion writtenBack;

    private volatile @Nullable Value jvmResult;

    /** {@code previous} is the stage whose result {@code call} takes, if there is one. */
    Submission(DeviceStream stream, Call call, Source source, @Nullable Submission previous) {
        super(stream);
        this.call = call;
        results = new Results(this);
        lineage = new Lineage(this, previous == null ? null : previous.lineage);
        issuer = new Issuer(this, source, previous, null, true);
        if (call.compiledNow()) {
            stream.engine.compilations.increment();
        }
    }

    /** Brings {@code graph} up to date with the call, and replays it if {@code launches}. */
    Submission(DeviceStream stream, Call call, Source source, GraphHandle graph, boolean launches) {
        super(stream);
        this.call = call;
        results = new Results(this);
        lineage = new Lineage(this, null);
        issuer = new Issuer(this, source, null, graph, launches);
    }

    /** Returns whether the work, which has been issued, can fail by a kernel's fault: its own, or an earlier one. */
    boolean isInDoubt() {
        return isInDoubt;
    }

    /** Returns whether the work's result is an object of the JVM's making, which no kernel can take. */
    boolean hasJvmResult() {
        return jvmResult != null && !call.returnsArray();
    }

    /** Returns whether the work is sure to be left to a worker. */
    boolean isSlowToStart() {
        return requireNonNull(issuer).isSlowToStart();
    }

    /** For the submitting thread: throws a refusal that the arguments alone brought about, before anything ran. */
    void throwIfRefusedAtOnce() {
        if (refusedAtOnce) {
            completion.throwIfFailed();
        }
    }

    /** Builds the Java result, once the work has succeeded, from the host's copies of its arrays. */
    @Nullable Object result(Function<DeviceArray, @Nullable Object> onHost) {
        if (hasJvmResult()) {
            return requireNonNull(jvmResult).object();
        }
        return call.result(results.scalars(), index -> onHost.apply(results.array(index)));
    }

    void noteRefusedAtOnce() {
        refusedAtOnce = true;
    }

    void noteRanOnJvm(@Nullable Object value) {
        if (call.returnsArray()) {
            results.giveArray(value);
        }
        jvmResult = new Value(value);
    }

    /** Notes what is still to come of a job that has queued everything. */
    void noteReturned(Reply reply, @Nullable WriteBack writeBack) {
        isInDoubt = reply.isInDoubt();
        hasFinding = reply.hasFinding();
        writtenBack = writeBack == null ? null : writeBack.finished;
        if (reply.mayThrow() || writeBack != null) {
            // Recorded now, the stack costs nothing to a caller that goes on to wait for the kernel.
            onDeferred();
        }
    }

    /** Returns the failure for a reply that says that the work threw. */
    GpuException thrown(Reply fault) {
        Throwable cause = call.program().exception((int) fault.detail(0), (int) fault.detail(1), (int) fault.detail(2));
        if (cause instanceof Refusal refusal) {
            return refusal.asFailure();
        }
        return Failures.of(Kind.KERNEL_THREW, kernelName() + " threw " + cause, null, kernelName(), cause);
    }

    static GpuException skippedForNoReason() {
        return Failures.of(Kind.INTERNAL, "the device skipped work although nothing that it relied on had failed");
    }

    @Override
    String kernelName() {
        return call.program().kernelName();
    }

    @Override
    void takeTurns() {
        requireNonNull(issuer).takeTurns();
    }

    @Override
    long issue(boolean mayWait) {
        return requireNonNull(issuer).issue(mayWait);
    }

    @Override
    void onIssued() {
        issuer = null;
    }

    @Override
    boolean awaitsHost() {
        return writtenBack != null && !writtenBack.isDone();
    }

    @Override
    void conclude() {
        long[] words = hasFinding ? Native.futureGetResult(stream.handle, ticket()) : null;
        Reply finding = words == null ? null : new Reply(words, 0);
        GpuException inherited = lineage.inherit(finding != null && finding.status() == Reply.Status.SKIPPED);
        if (inherited != null) {
            completion.end(inherited);
            return;
        }
        if (finding != null) {
            switch (finding.status()) {
                case RETURNED -> results.giveLateScalars(finding.scalars());
                case THREW -> throw thrown(finding);
                default -> throw skippedForNoReason();
            }
        }
        if (writtenBack != null) {
            writtenBack.throwIfFailed();
        }
        completion.end(null);
    }

    @Override
    void settle(@Nullable GpuException streamFailure) {
        super.settle(streamFailure);
        lineage.forget();
        results.forgetWriteBack();
        if (streamFailure == null && completion.failure() != null) {
            results.arrays().forEach(DeviceArray::discard);
        }
    }
}
