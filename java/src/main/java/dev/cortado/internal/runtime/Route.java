package dev.cortado.internal.runtime;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.KeptData;
import dev.cortado.internal.compile.MathMode;
import dev.cortado.internal.compile.Mirror;
import dev.cortado.internal.compile.MirrorUse;
import dev.cortado.internal.compile.Mirrors;
import dev.cortado.internal.compile.PackedArray;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.compile.Resident;
import dev.cortado.internal.compile.ResultArray;
import dev.cortado.internal.compile.Selection;
import dev.cortado.internal.runtime.fallback.Captures;
import dev.cortado.internal.runtime.fallback.JvmRun;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.DeviceArray;
import dev.cortado.internal.runtime.memory.DeviceArray.Absent;
import dev.cortado.internal.runtime.memory.KeptArray;
import dev.cortado.internal.runtime.memory.KeptElsewhere;
import dev.cortado.internal.runtime.memory.Owner;
import dev.cortado.internal.runtime.memory.Transfers;
import dev.cortado.internal.runtime.schedule.Cleanup;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Watchdog;
import dev.cortado.internal.runtime.stream.Barrier;
import dev.cortado.internal.runtime.stream.FieldWrites;
import dev.cortado.internal.runtime.stream.PageLockedCopy;
import dev.cortado.internal.runtime.stream.Stream;
import dev.cortado.internal.runtime.stream.StreamTask;
import dev.cortado.internal.runtime.stream.Submission;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The state behind a {@code GpuStream}. Each call becomes a task on the device's stream, or runs on the JVM. */
public final class Route implements Owner {
    final Engine engine;

    /** Null if there is no device. Nothing is then ever outstanding, and closing stops no work. */
    final @Nullable Stream stream;

    Route(Engine engine) {
        this.engine = engine;
        stream = engine.device == null ? null : new Stream(engine.device, this);
    }

    /** Submits work, or throws its refusal. */
    public <T> GpuFuture<T> submit(Source source) {
        if (stream == null) {
            return fallsBack()
                    ? fallBack(source, engine.noDevice())
                    : withoutDevice(source::compileInAnyMode, source.roots());
        }
        try {
            return submitNow(source);
        } catch (KeptElsewhere | Failure.Inherited e) {
            return withKeptData(e, source, () -> submitNow(source));
        }
    }

    /** Goes on with a call that has found kept data elsewhere, or whose kept data reports a failure. */
    <T> GpuFuture<T> withKeptData(RuntimeException obstacle, Source source, Supplier<GpuFuture<T>> call) {
        try {
            if (obstacle instanceof KeptElsewhere elsewhere) {
                return Loan.retry(elsewhere, engine, call);
            }
            throw obstacle;
        } catch (Failure.Inherited e) {
            Captures.reportSkipped(source::compileInAnyMode, source.roots(), e.failure);
            return BasicFuture.failed(this, e.failure, source.roots());
        }
    }

    private <T> GpuFuture<T> submitNow(Source source) {
        prepareToQueue();
        Call call;
        try {
            call = compile(source::compile);
        } catch (Refusal refusal) {
            return fallBack(source, refusal.asFailure());
        }
        Submission work = newSubmission(call, null, null);
        work.schedule();
        GpuException refusal = refusalOf(work, call);
        if (refusal != null) {
            return fallBack(source, refusal);
        }
        if (!call.writesObjects() || source.isCompiled()) {
            return new WorkFuture<>(this, work, call);
        }
        FieldWrites writes = new FieldWrites(work, call);
        writes.schedule();
        stream().fieldWrites.add(writes);
        Loan.outlast(writes.completion, watchdog());
        return new WritingFuture<>(this, writes, source.roots(), work.mayReturnKeptArray());
    }

    /** Makes a call that has read its fields as the stream's earlier work leaves them, or throws its refusal. */
    Call compile(Function<MathMode, Call> compiler) {
        Call call = afterFieldWrites(compiler);
        MirrorUse use = call.kept();
        if (use == null) {
            return call;
        }
        checkOnSimulator(use);
        if (use.neededOnHeap.isEmpty() && use.readOnHeap.stream().anyMatch(it -> KeptArray.of(it).mayBeNewer())) {
            watchdog().requireOrInherit(Residency.download(() -> Selection.ofMirrors(use.readOnHeap), engine));
            call = afterFieldWrites(compiler);
        }
        MirrorUse last = call.kept();
        if (last != null) {
            last.readOnHeap.forEach(KeptElsewhere::requireOnDevice);
            if (!last.neededOnHeap.isEmpty()) {
                throw new KeptElsewhere(last);
            }
        }
        return call;
    }

    /** A GPU cannot afford to look at each submission for changes on the heap, so the simulator does. */
    void checkOnSimulator(@Nullable MirrorUse use) {
        if (use != null && stream().ordinal() == Devices.SIMULATOR) {
            Residency.requireUnchanged(Selection.of(use.onDevice.stream()
                    .flatMap(mirror -> Residency.keeping(mirror.data).stream())
                    .distinct()
                    .flatMap(residency -> residency.all().stream())
                    .filter(KeptData::isOnDevice)
                    .toList()));
        }
    }

    private Call afterFieldWrites(Function<MathMode, Call> compiler) {
        List<FieldWrites> pending = stream().fieldWrites.now();
        if (!pending.isEmpty()) {
            try {
                Call call = counted(compiler.apply(engine.options.math()));
                if (pending.stream().noneMatch(writes -> writes.affects(call))) {
                    return call;
                }
            } catch (RuntimeException mayComeOfAnOldValue) {
                // If it does not, it comes again.
            }
            pending.forEach(writes -> watchdog().await(writes.completion));
        }
        return counted(compiler.apply(engine.options.math()));
    }

    /** Comes first in every call that adds work. Returns the device's stream. */
    Stream prepareToQueue() {
        stream().requireOpen();
        JvmRun.releaseArrays();
        return stream();
    }

    private Call counted(Call call) {
        if (call.compiledNow()) {
            engine.compilations.increment();
        }
        if (fallsBack()) {
            // The JVM could not take over from that.
            call.refuseIfItMayStopHalfway();
        }
        return call;
    }

    Submission newSubmission(Call call, @Nullable Submission before, Submission.@Nullable Graph graph) {
        Submission work = new Submission(stream(), call, before, graph, fallsBack());
        work.awaitRoom();
        return work;
    }

    /**
     * Returns the refusal of started work's values, if the caller is to deal with it. Work that falls back runs on the
     * caller's thread, where the fields that it reads are still as they were submitted. So with fallback, this waits
     * for work that may be refused until it is known whether it is.
     */
    @Nullable GpuException refusalOf(Submission work, Call call) {
        Loan.outlast(work.completion, watchdog());
        if (!fallsBack()) {
            return work.completion.failure() == null ? null : work.takeRefusal();
        }
        boolean hasCuts = call.program().hasCuts();
        if (!work.completion.isDone() && (hasCuts || (!work.isIssued() && mayBeRefused(call)))) {
            try {
                watchdog().await(hasCuts ? work.completion : work.issued());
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
            if (arrays[at] instanceof Mirror.Part part) {
                Resident.Placement placement = part.placement();
                identities[at] = numbers.computeIfAbsent(placement.array(), unused -> numbers.size());
                lengths[identities[at]] = (int) Math.min(placement.length(), Integer.MAX_VALUE);
            } else if (array instanceof DeviceArray declared) {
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
            return Native.mayBeRefused(stream().device.context.handle, program, call.scalars(), identities, lengths);
        } finally {
            Reference.reachabilityFence(call);
        }
    }

    boolean fallsBack() {
        return engine.options.fallbackToJvm();
    }

    /** Runs work on this thread after the stream's earlier work, or throws {@code reason} if there is no fallback. */
    <T> GpuFuture<T> fallBack(Source source, GpuException reason) {
        if (!fallsBack()) {
            throw reason;
        }
        synchronize();
        engine.noteFallback(reason);
        try {
            return BasicFuture.of(this, Mirrors.isEmpty() ? JvmRun.run(source, this) : runWithKeptData(source));
        } catch (Failure.Inherited e) {
            return BasicFuture.failed(this, e.failure, source.roots());
        }
    }

    /** Nothing says which kept data such work uses, so it borrows all. It fails only for what it has captured. */
    private @Nullable Object runWithKeptData(Source source) {
        Set<KeptData> captured = Selection.reachedFrom(source.roots()).data();
        Supplier<Optional<Object>> run = () -> Optional.ofNullable(JvmRun.run(source, this));
        List<KeptData> all = Mirrors.all();
        return Loan.onHeap(all, all, captured::contains, watchdog().timeoutNanos, run).orElse(null);
    }

    private <T> GpuFuture<T> withoutDevice(Supplier<@Nullable Call> compiler, List<?> roots) {
        Failure failure = engine.failForNoDevice();
        Captures.reportSkipped(compiler, roots, failure);
        return BasicFuture.failed(this, failure, roots);
    }

    /** Returns this stream, or once it is closed the executor's, which then waits for what is left of this one. */
    Route forLaterStages() {
        Route heir = engine.defaultRoute();
        if (heir == this || !stream().isClosed()) {
            return this;
        }
        if (!stream().released.isDone()) {
            Barrier.await(heir.stream(), stream().released);
        }
        return heir;
    }

    /** Copies between page-locked memory and all of an array. */
    public GpuFuture<Void> copy(ByteBuffer host, GpuArray<?> array, boolean toDevice) {
        if (stream == null) {
            return copyOnJvm(PageLockedCopy.view(host, array, toDevice), array, toDevice);
        }
        prepareToQueue();
        ByteBuffer view = PageLockedCopy.view(host, array, toDevice);
        if (!view.isDirect() || !Native.isPageLocked(view)) {
            throw new IllegalArgumentException("the buffer is not page-locked; get one from allocatePageLocked");
        }
        StreamTask work = new PageLockedCopy(stream, view, ArrayHandle.stateOf(array), toDevice);
        work.awaitRoom();
        work.schedule();
        return new BasicFuture<>(this, work.completion);
    }

    private GpuFuture<Void> copyOnJvm(ByteBuffer view, GpuArray<?> array, boolean toDevice) {
        if (!fallsBack()) {
            return withoutDevice(() -> null, toDevice ? List.of(array) : List.of());
        }
        JvmRun.releaseArrays();
        DeviceArray state = ArrayHandle.stateOf(array);
        state.usedOnJvm(this);
        if (toDevice) {
            Object contents = state.elements().newArray(state.length());
            Primitive.read(view, contents);
            Transfers.overwrite(state, contents);
        } else {
            Primitive.write(array.toHost().get(), view);
        }
        return BasicFuture.of(this, null);
    }

    /** Waits for the work submitted so far. */
    public void synchronize() {
        if (stream != null) {
            JvmRun.releaseArrays();
            watchdog().require(Barrier.mark(stream));
        }
    }

    /** Holds later work until {@code future} is done. */
    public void waitFor(GpuFuture<?> future) {
        if (!(future instanceof BasicFuture<?> ours)) {
            throw new IllegalArgumentException("not a GpuFuture of Cortado's making: " + future.getClass().getName());
        }
        if (stream == null) {
            if (fallsBack()) {
                ours.waiter().await(ours.completion);
            }
            return;
        }
        prepareToQueue();
        watchdog().backlog.awaitRoom(List.of());
        BasicFuture<?> ordered = ours.awaitOrdered();
        if (ordered.route != null && ordered.route.stream != null && ordered.route != this) {
            stream.fieldWrites.addAll(ordered.route.stream.fieldWrites);
        }
        if (ordered instanceof WorkFuture<?> other && other.work.stream.ordinal() == stream.ordinal()) {
            Barrier.follow(stream, other.work);
        } else {
            Barrier.await(stream, ordered.completion);
        }
    }

    /** Returns the driver's name for the stream. */
    public long handle() {
        stream().requireOpen();
        return Native.streamHandle(stream().handle);
    }

    /** Takes no more work, and waits until its work is done and the stream is released, unless the device is stuck. */
    public void close() {
        if (stream != null) {
            stream.beginClosing();
        }
        if (stream == null || !stream.awaitWhileMoving(stream.released)) {
            failures().flush();
        }
    }

    /** Closes the stream once {@code user} is unreachable. */
    public void closeAfter(Object user) {
        if (stream != null) {
            Cleanup.watchUntil(stream.released, user, stream::beginClosing);
        }
    }

    @Override
    public Watchdog watchdog() {
        return engine.watchdog;
    }

    @Override
    public Failure.Unretrieved failures() {
        return stream == null ? engine.failures : stream.failures();
    }

    Stream stream() {
        if (stream == null) {
            throw engine.noDevice();
        }
        return stream;
    }
}
