package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuException.Reason;
import dev.cortado.internal.Failures;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.PackedArray;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.compile.ResultArray;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One run of a compiled program on a stream. */
final class Submission extends StreamWork {
    final Call call;
    final Results results;

    /** For each array parameter: null, a heap array, a {@link PackedArray} or a {@link DeviceArray}. */
    private final @Nullable Object[] arrays;

    /** The graph that runs the work, if one does, and whether to launch it or only to record it. */
    private final @Nullable GraphHandle graph;

    private final boolean launches;

    // What only issuing needs is dropped afterwards, so that a future keeps no earlier stage's results alive.
    private @Nullable Source source;
    private @Nullable Submission previous;
    private @Nullable Frame frame;
    private @Nullable Reply reply;

    private boolean mayFault;
    private boolean refusedAtOnce;
    private volatile @Nullable Value jvmResult;

    /** {@code previous} is the stage whose result {@code call} takes, if there is one. */
    Submission(DeviceStream stream, Call call, Source source, @Nullable Submission previous) {
        this(stream, call, source, null, true);
        this.previous = previous;
        if (previous != null) {
            resolveResults(previous);
        }
        if (call.compiledNow()) {
            stream.engine.compilations.increment();
        }
    }

    Submission(DeviceStream stream, Call call, Source source, @Nullable GraphHandle graph, boolean launches) {
        super(stream);
        this.call = call;
        this.source = source;
        this.graph = graph;
        this.launches = launches;
        results = new Results(this);
        arrays = call.arrays().clone();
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
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array) {
                array.requireUsableOn(stream);
            }
        }
        stream.append(this);
        await(previous == null ? null : previous.gate);
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (arrays[parameter] instanceof DeviceArray array && call.program().mayWrite(parameter)) {
                array.turns.write(this);
            }
        }
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array) {
                array.turns.read(this);
                array.usedOn(stream);
            }
        }
    }

    @Override
    long issue(boolean mayWait) {
        if (reply == null) {
            if (!completion.isDone() && !inputsAreReady(mayWait)) {
                return NOT_ISSUED;
            }
            if (!completion.begin()) {
                return NOTHING_QUEUED;
            }
            if (previous != null && previous.completion.failure() != null) {
                completion.end(previous.completion.failure());
                return NOTHING_QUEUED;
            }
            if (previous != null && previous.jvmResult != null && !previous.call.returnsArray()) {
                return mayWait ? runOnJvm(null) : NOT_ISSUED;
            }
            if (previous != null) {
                resolveResults(previous);
            }
            for (Object argument : arrays) {
                if (argument instanceof DeviceArray array && array.absence() != null) {
                    return inherit(array);
                }
            }
            reply = startJob(mayWait);
        }
        Reclaimer reclaimer = null;
        while (reply.status() == Reply.Status.WOULD_WAIT || reply.status() == Reply.Status.OUT_OF_MEMORY) {
            if (!mayWait) {
                return NOT_ISSUED;
            }
            if (reply.status() == Reply.Status.OUT_OF_MEMORY) {
                reclaimer = reclaimer == null ? new Reclaimer(stream) : reclaimer;
                if (!reclaimer.reclaim(reply.detail(1))) {
                    throw outOfMemory(reply);
                }
            }
            long job = reply.detail(0);
            reply = callNative(() -> Native.jobResume(job, requireNonNull(frame).heap()));
        }
        return conclude(reply, mayWait);
    }

    @Override
    void onIssued() {
        Arrays.fill(arrays, null);
        source = null;
        previous = null;
        frame = null;
        reply = null;
    }

    @Override
    @Nullable GpuException verdict() {
        long[] fault = mayFault ? Native.futureGetResult(stream.handle, ticket()) : null;
        return fault == null ? null : thrown(fault[0], fault[1], fault[2]);
    }

    @Override
    void settle(@Nullable GpuException streamFailure) {
        super.settle(streamFailure);
        if (streamFailure == null && completion.failure() != null) {
            results.arrays().forEach(ArrayTasks::discard);
        }
    }

    private void resolveResults(Submission from) {
        @Nullable Object[] declared = call.arrays();
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (declared[parameter] instanceof ResultArray result) {
                DeviceArray array = from.results.array(result.index());
                try {
                    arrays[parameter] = array.host() instanceof Object[] rows ? call.repack(parameter, rows) : array;
                } catch (Refusal refusal) {
                    throw refusal.asFailure();
                }
            }
        }
    }

    /** Work must not run on what a faulting kernel left behind: a loop over such data might never end. */
    private boolean inputsAreReady(boolean mayWait) {
        if (previous != null && previous.mayFault) {
            Completion earlier = previous.completion;
            if (!(mayWait ? earlier.awaitUninterruptibly(Long.MAX_VALUE) : earlier.poll())) {
                return false;
            }
        }
        for (Object argument : arrays) {
            boolean needsUpload = argument instanceof PackedArray
                    || (argument instanceof DeviceArray array && array.isOwned() && array.allocation() == null);
            if ((needsUpload && !mayWait) || (argument instanceof DeviceArray array && !array.settle(mayWait))) {
                return false;
            }
        }
        return true;
    }

    private Reply startJob(boolean mayWait) {
        long[] scalars = call.scalars();
        if (previous != null) {
            scalars = withResults(scalars, previous.results.scalars());
        }
        for (Object argument : arrays) {
            if (argument instanceof DeviceArray array && array.isOwned() && array.allocation() == null) {
                array.makeResident(stream, array.failure() == null);
            }
        }
        Frame words = new Frame(scalars, arrays);
        frame = words;
        long program = call.program().handle();
        if (graph != null) {
            long id = graph.id;
            return callNative(() -> Native.graphReplay(id, launches, program, words.words, words.heap(), mayWait));
        }
        return callNative(() -> Native.submitWithArgs(stream.handle, program, words.words, words.heap(), mayWait));
    }

    private long[] withResults(long[] scalars, long[] earlier) {
        int[] sources = call.scalarSources();
        if (sources == null) {
            return scalars;
        }
        return IntStream.range(0, scalars.length)
                .mapToLong(index -> sources[index] < 0 ? scalars[index] : earlier[sources[index]])
                .toArray();
    }

    /** After an error there is no telling how far the job got. */
    private Reply callNative(Supplier<long[]> entry) {
        try {
            return new Reply(entry.get(), arrays.length);
        } catch (RuntimeException | Error e) {
            // A graph is refused before any of it runs.
            if (graph == null || !(e instanceof GpuException failure && failure.getKind() == Kind.REJECTED)) {
                taint(call.program()::mayWrite);
            }
            throw e;
        }
    }

    private long conclude(Reply last, boolean mayWait) {
        switch (last.status()) {
            case RETURNED -> {
                return returned(last, requireNonNull(frame));
            }
            case THREW -> {
                taint(call.program()::mayWrite);
                throw thrown(last.detail(0), last.detail(1), last.detail(2));
            }
            case TAINTED -> {
                return inherit((DeviceArray) requireNonNull(arrays[(int) last.detail(0)]));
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

    private long returned(Reply last, Frame given) {
        mayFault = last.detail(1) != 0;
        if (mayFault) {
            onDeferred();
        }
        results.give(last, given, mayFault);
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            if (last.wrote(parameter) && arrays[parameter] instanceof DeviceArray array) {
                array.written(mayFault ? completion : null);
            } else if (last.wrote(parameter) && arrays[parameter] instanceof PackedArray packed) {
                packed.unpack(given.flat(parameter));
            }
        }
        return last.detail(0);
    }

    private long refused(Reply last, GpuException rejected, boolean mayWait) {
        boolean intact = IntStream.range(0, arrays.length)
                .noneMatch(parameter -> last.wrote(parameter) && isOnDevice(arrays[parameter]));
        if (intact && stream.engine.fallback.isEnabled()) {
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

    private GpuException outOfMemory(Reply last) {
        Native.jobDiscard(last.detail(0));
        taint(last::wrote);
        String sizes = "%d bytes requested, with %d of %d bytes in use";
        if (last.detail(1) <= last.detail(3) - last.detail(2)) {
            sizes += " by this executor; other users of the card hold the rest";
        }
        return Failures.of(
                Kind.OUT_OF_MEMORY,
                "out of device memory: " + sizes.formatted(last.detail(1), last.detail(2), last.detail(3)));
    }

    private GpuException thrown(long site, long first, long second) {
        Throwable cause = call.program().exception((int) site, (int) first, (int) second);
        if (cause instanceof Refusal refusal) {
            return refusal.asFailure();
        }
        return Failures.of(Kind.KERNEL_THREW, kernelName() + " threw " + cause, null, kernelName(), cause);
    }

    /** Makes the chosen arrays on the device report this work's failure until they are overwritten. */
    private void taint(IntPredicate chosen) {
        for (int parameter = 0; launches && parameter < arrays.length; parameter++) {
            if (chosen.test(parameter) && arrays[parameter] instanceof DeviceArray array
                    && (array.isOwned() || isOnDevice(array))) {
                array.written(completion);
            }
        }
    }

    private static boolean isOnDevice(@Nullable Object argument) {
        return argument instanceof DeviceArray array && array.allocation() != null;
    }
}
