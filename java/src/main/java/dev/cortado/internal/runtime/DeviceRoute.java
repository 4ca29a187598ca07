package dev.cortado.internal.runtime;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.PackedArray;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.compile.ResultArray;
import dev.cortado.internal.runtime.fallback.JvmRun;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.future.AbstractFuture;
import dev.cortado.internal.runtime.future.ArrayHandle;
import dev.cortado.internal.runtime.future.ValueFuture;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.DeviceArray.Absent;
import dev.cortado.internal.runtime.schedule.Cleanup;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.stream.Barrier;
import dev.cortado.internal.runtime.stream.PageLockedCopy;
import dev.cortado.internal.runtime.stream.Stream;
import dev.cortado.internal.runtime.stream.StreamTask;
import dev.cortado.internal.runtime.stream.Submission;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stream on a device, as the application calls it: each call becomes a task, or falls back to the JVM. */
final class DeviceRoute extends Stream implements Route {
    final DeviceEngine engine;

    DeviceRoute(DeviceEngine engine) {
        super(engine);
        this.engine = engine;
    }

    @Override
    public <T> GpuFuture<T> submit(Source source) {
        prepareToQueue();
        Call call;
        try {
            call = counted(source.compile(engine.math));
        } catch (Refusal refusal) {
            return fallBack(source, refusal.asFailure());
        }
        Submission work = newSubmission(call, null, null);
        work.schedule();
        GpuException refusal = refusalOf(work, call);
        return refusal == null ? new WorkFuture<>(this, work) : fallBack(source, refusal);
    }

    @Override
    public <T> GpuFuture<T> submitStage(Source stage) {
        return forLaterStages().submit(stage);
    }

    /** Comes first in every call that adds work. */
    void prepareToQueue() {
        requireOpen();
        JvmRun.releaseArrays();
    }

    Call counted(Call call) {
        if (call.compiledNow()) {
            engine.compilations.increment();
        }
        return call;
    }

    Submission newSubmission(Call call, @Nullable Submission before, Submission.@Nullable Graph graph) {
        Submission work = new Submission(this, call, before, graph);
        work.awaitRoom();
        if (engine.fallback.isEnabled()) {
            work.allowFallback();
        }
        return work;
    }

    /**
     * Returns the refusal of started work's values, if the caller is to deal with it. Work that falls back runs on the
     * caller's thread, where the fields that it reads are still as they were submitted. So with fallback, this waits
     * for work that may be refused until it is known whether it is.
     */
    @Nullable GpuException refusalOf(Submission work, Call call) {
        if (!engine.fallback.isEnabled()) {
            return work.completion.failure() == null ? null : work.takeRefusal();
        }
        if (!work.isIssued() && !work.completion.isDone() && mayBeRefused(call)) {
            try {
                watchdog().await(work.issued());
            } catch (GpuException e) {
                if (work.completion.cancel()) {
                    throw e;
                }
            }
        }
        return work.takeRefusal();
    }

    private boolean mayBeRefused(Call call) {
        @Nullable Object[] arrays = call.arrays();
        if (call.scalarSources() != null || Arrays.stream(arrays).anyMatch(ResultArray.class::isInstance)) {
            // The stage before may also give it a row that it has from elsewhere too.
            return call.program().mayRefuse() || call.takesRows();
        }
        if (!call.program().mayRefuse()) {
            return false;
        }
        IdentityHashMap<Object, Integer> numbers = new IdentityHashMap<>();
        int[] identities = new int[arrays.length];
        int[] lengths = new int[arrays.length];
        for (int at = 0; at < arrays.length; at++) {
            Object array = arrays[at];
            if (array instanceof DeviceArray declared) {
                DeviceArray resident = declared.resolve();
                if (resident.contents() == Absent.NOT_GIVEN) {
                    return true;
                }
                identities[at] = numbers.computeIfAbsent(resident, unused -> numbers.size());
                lengths[identities[at]] = resident.length();
            } else if (array != null) {
                identities[at] = numbers.computeIfAbsent(PackedArray.sourceOf(array), unused -> numbers.size());
                lengths[identities[at]] = PackedArray.lengthOf(array);
            } else {
                identities[at] = -1;
            }
        }
        try {
            long program = call.program().handle();
            return Native.mayBeRefused(device.context.handle, program, call.scalars(), identities, lengths);
        } finally {
            Reference.reachabilityFence(call);
        }
    }

    /** Runs refused work on this thread after the stream's earlier work, or throws the refusal. */
    <T> GpuFuture<T> fallBack(Source source, GpuException refusal) {
        if (!engine.fallback.isEnabled()) {
            throw refusal;
        }
        synchronize();
        return ValueFuture.of(this, engine.fallback.run(source, refusal, this));
    }

    /** Returns this stream, or once it is closed the executor's, which then waits for what is left of this one. */
    DeviceRoute forLaterStages() {
        DeviceRoute heir = engine.defaultRoute();
        if (!isClosed() || heir == this) {
            return this;
        }
        if (!released.isDone()) {
            Barrier.await(heir, released);
        }
        return heir;
    }

    @Override
    public GpuFuture<Void> copy(ByteBuffer host, GpuArray<?> array, boolean toDevice) {
        prepareToQueue();
        ByteBuffer view = PageLockedCopy.view(host, array, toDevice);
        if (!view.isDirect() || !Native.isPageLocked(view)) {
            throw new IllegalArgumentException("the buffer is not page-locked; get one from allocatePageLocked");
        }
        StreamTask work = new PageLockedCopy(this, view, ArrayHandle.stateOf(array), toDevice);
        work.awaitRoom();
        work.schedule();
        return new ValueFuture<>(this, work.completion, () -> null);
    }

    @Override
    public void synchronize() {
        JvmRun.releaseArrays();
        watchdog().require(Barrier.mark(this));
    }

    @Override
    public void waitFor(GpuFuture<?> future) {
        if (!(future instanceof AbstractFuture<?> ours)) {
            throw new IllegalArgumentException("not a GpuFuture of Cortado's making: " + future.getClass().getName());
        }
        prepareToQueue();
        watchdog().backlog.awaitRoom(List.of());
        AbstractFuture<?> ordered = ours.awaitOrdered();
        int ordinal = device.context.ordinal;
        if (ordered instanceof WorkFuture<?> other && other.work.stream.device.context.ordinal == ordinal) {
            Barrier.follow(this, other.work);
        } else {
            Barrier.await(this, ordered.completion);
        }
    }

    @Override
    public long handle() {
        requireOpen();
        return Native.streamHandle(handle);
    }

    @Override
    public void closeStream() {
        beginClosing();
        if (!awaitWhileMoving(released)) {
            failures().flush();
        }
    }

    @Override
    public void closeStreamAfter(Object user) {
        Cleanup.watchUntil(released, user, this::beginClosing);
    }

    @Override
    public void cancelOnClose(Completion submitted) {
        engine.cancelOnClose(submitted);
    }

    @Override
    public boolean isProfiling() {
        return device.isProfiling;
    }
}
