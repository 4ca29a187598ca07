package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuFunction;
import dev.cortado.GpuFuture;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Changes;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.memory.Adoption;
import dev.cortado.internal.runtime.memory.KeptElsewhere;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Waiter;
import dev.cortado.internal.runtime.stream.Submission;
import org.jspecify.annotations.Nullable;

/** The future of a {@link Submission}. Its arrays stay on the device until its value is asked for. */
final class WorkFuture<T> extends BasicFuture<T> {
    final Submission work;

    private final boolean writesOnlyKeptFields;
    private volatile boolean isCurrent;

    // Guarded by this.
    private boolean hasValue;
    private @Nullable Object value;
    private @Nullable GpuArray<T> adopted;

    /** {@code call} is the work's. */
    WorkFuture(Route route, Submission work, Call call) {
        super(route, work.completion);
        this.work = work;
        writesOnlyKeptFields = call.program().writesObjects() && !call.writesObjects();
    }

    @Override
    T value(Waiter waiter) {
        T result = built(waiter);
        if (!isCurrent && (work.mayReturnKeptArray() || work.results.program().mayReturnKeptObject())) {
            Residency.bringBack(result, requireNonNull(route).engine, waiter);
        }
        isCurrent = true;
        return result;
    }

    /** The value is null only where the work returned null or nothing. Its kept arrays may be out of date. */
    @SuppressWarnings({"unchecked", "NullAway"})
    private T built(Waiter waiter) {
        Object built = hasValue() ? null : work.results.value(waiter);
        if (built instanceof Changes changes && writesOnlyKeptFields) {
            built = changes.commit();
        }
        synchronized (this) {
            value = hasValue ? value : built;
            hasValue = true;
            return (T) value;
        }
    }

    /** A stage finds a kept array on the device, so that need not come back first. */
    private T argumentOfStage() {
        waiter().requireOrInherit(completion);
        return built(waiter());
    }

    @Override
    void wantValue() {
        work.results.want();
    }

    private synchronized boolean hasValue() {
        return hasValue;
    }

    @Override
    boolean isOnHost() {
        return isCurrent || (work.results.needsNoDownload() && !work.results.program().mayReturnKeptObject());
    }

    @Override
    synchronized @Nullable Object roots() {
        return hasValue ? value : work.results.passedObjects();
    }

    @Override
    @Nullable Call compileStage(Object function) {
        return isHeapObject() ? super.compileStage(function) : Call.then(work.results, function);
    }

    @Override
    public <R> GpuFuture<R> thenApplyGpu(GpuFunction<? super T, ? extends R> function) {
        requireNonNull(function, "function");
        Failure failure = completion.failure();
        if (failure != null) {
            return skipStage(function, failure);
        }
        Route target = requireNonNull(route);
        try {
            target = target.forLaterStages();
            GpuFuture<R> next = isHeapObject() ? null : onDevice(target, function);
            // This waits, if the result shares objects with another that the application has and is not done itself.
            return next == null ? target.submit(Source.applied(function, argumentOfStage())) : next;
        } catch (Failure.Inherited e) {
            return skipStage(function, e.failure);
        } catch (GpuException e) {
            if (e.getKind() != Kind.REJECTED) {
                throw e;
            }
            return skipStage(function, target.failures().add(e));
        } catch (IllegalStateException e) {
            if (!work.stream.device.isClosed()) {
                throw e;
            }
            // Closing cancels every stage that is deferred.
            return super.thenApplyGpu(function);
        }
    }

    /** Returns whether the application may have the result, in a form that is not the device's. */
    private boolean isHeapObject() {
        synchronized (this) {
            if (hasValue && adopted != null) {
                return true;
            }
        }
        return work.results.program().resultNeedsHeap() || work.results.isOnHeapAlready() || work.mayReturnKeptArray();
    }

    /** Returns null if the result has just become a heap object, or the stage needs it to be one. */
    private <R> @Nullable GpuFuture<R> onDevice(Route target, GpuFunction<? super T, ? extends R> function) {
        target.prepareToQueue();
        work.results.requireOpen();
        GpuException refusal;
        try {
            Call call = target.compile(math -> Call.then(work.results, function));
            if (call.writesObjects()) {
                return null;
            }
            Submission next = target.newSubmission(call, work, null);
            if (!work.results.enrolOnDevice(next)) {
                return null;
            }
            next.start();
            refusal = target.refusalOf(next, call);
            if (refusal == null) {
                return new WorkFuture<>(target, next, call);
            }
        } catch (Refusal e) {
            refusal = e.asFailure();
        } catch (KeptElsewhere e) {
            return null;
        }
        if (!target.fallsBack()) {
            throw refusal;
        }
        return target.fallBack(Source.applied(function, getForStage()), refusal);
    }

    @Override
    public GpuArray<T> toGpuArray() {
        Class<?> type = work.results.arrayType();
        if (type == null || work.mayReturnKeptArray()) {
            return super.toGpuArray();
        }
        synchronized (this) {
            if (adopted == null && !hasValue) {
                Adoption adoption = work.results.adopt(Primitive.ofArray(type));
                adopted = new ArrayHandle<>(adoption.handle, adoption.completion);
            }
            if (adopted != null) {
                return adopted;
            }
        }
        return super.toGpuArray();
    }
}
