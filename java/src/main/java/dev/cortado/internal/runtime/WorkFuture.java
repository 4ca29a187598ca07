package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuFunction;
import dev.cortado.GpuFuture;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.Refusal;
import dev.cortado.internal.runtime.fallback.Captures;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.future.AbstractFuture;
import dev.cortado.internal.runtime.future.ArrayHandle;
import dev.cortado.internal.runtime.future.DeferredFuture;
import dev.cortado.internal.runtime.future.ValueFuture;
import dev.cortado.internal.runtime.memory.Adoption;
import dev.cortado.internal.runtime.memory.Transfers;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Waiter;
import dev.cortado.internal.runtime.stream.Submission;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The future of a {@link Submission}. Its arrays stay on the device until its value is asked for. */
final class WorkFuture<T> extends AbstractFuture<T> {
    final Submission work;

    private final DeviceRoute route;

    // Guarded by this.
    private boolean hasValue;
    private @Nullable Object value;
    private @Nullable GpuArray<T> adopted;

    WorkFuture(DeviceRoute route, Submission work) {
        super(route, work.completion);
        this.route = route;
        this.work = work;
    }

    /** The value is null only where the work returned null or nothing. */
    @Override
    @SuppressWarnings({"unchecked", "NullAway"})
    protected T value(Waiter waiter) {
        Object built = hasValue() ? null : work.results.value(waiter);
        synchronized (this) {
            value = hasValue ? value : built;
            hasValue = true;
            return (T) value;
        }
    }

    private synchronized boolean hasValue() {
        return hasValue;
    }

    @Override
    protected boolean isOnHost() {
        return hasValue() || work.results.needsNoDownload();
    }

    @Override
    public <R> GpuFuture<R> thenApplyGpu(GpuFunction<? super T, ? extends R> function) {
        requireNonNull(function, "function");
        try {
            DeviceRoute target = route.forLaterStages();
            Failure failure = completion.failure();
            if (failure != null) {
                return skip(target, function, failure);
            }
            GpuFuture<R> next = isHeapObject() ? null : onDevice(target, function);
            return next == null ? onHeap(target, function) : next;
        } catch (Failure.Inherited e) {
            return skip(route, function, e.failure);
        } catch (IllegalStateException e) {
            if (!route.engine.isClosed()) {
                throw e;
            }
            return DeferredFuture.cancelledByClose(route, function);
        }
    }

    /** Returns whether the application may have the result, in a form that is not the device's. */
    private boolean isHeapObject() {
        synchronized (this) {
            if (hasValue && adopted != null) {
                return true;
            }
        }
        return work.results.isOnHeapAlready();
    }

    /** Returns null if the result has just become a heap object. */
    private <R> @Nullable GpuFuture<R> onDevice(DeviceRoute target, GpuFunction<? super T, ? extends R> function) {
        target.prepareToQueue();
        work.results.requireOpen();
        GpuException refusal;
        try {
            Call call = target.counted(Call.then(work.results, function));
            Submission next = target.newSubmission(call, work, null);
            if (!work.results.enrolOnDevice(next)) {
                return null;
            }
            next.start();
            refusal = target.refusalOf(next, call);
            if (refusal == null) {
                return new WorkFuture<>(target, next);
            }
        } catch (Refusal e) {
            refusal = e.asFailure();
        }
        return target.engine.fallback.isEnabled()
                ? target.fallBack(new Source.Applied<>(function, getForStage()), refusal)
                : refused(target, function, refusal);
    }

    /** This waits, if the result shares objects with another that the application has and is not done itself. */
    private <R> GpuFuture<R> onHeap(DeviceRoute target, GpuFunction<? super T, ? extends R> function) {
        Source stage = new Source.Applied<>(function, getForStage());
        try {
            return target.submit(stage);
        } catch (GpuException e) {
            if (e.getKind() != Kind.REJECTED) {
                throw e;
            }
            return refused(target, function, e);
        }
    }

    private static <R> GpuFuture<R> refused(DeviceRoute target, Object function, GpuException refusal) {
        Failure failure = target.failures().add(refusal);
        skipStage(function, failure);
        return ValueFuture.failed(target, failure);
    }

    private <R> GpuFuture<R> skip(DeviceRoute target, Object function, Failure failure) {
        if (!failure.wasDeliveredBy(Failure.now())) {
            Transfers.skip(Captures.writtenBy(() -> Call.then(work.results, function), List.of(function)), failure);
        }
        return ValueFuture.failed(target, failure);
    }

    @Override
    public GpuArray<T> toGpuArray() {
        Class<?> type = work.results.arrayType();
        if (type == null) {
            return super.toGpuArray();
        }
        synchronized (this) {
            if (adopted == null && !hasValue) {
                Adoption adoption = work.results.adopt(Primitive.ofArray(type), route, route.device.context.ordinal);
                adopted = new ArrayHandle<>(adoption.handle, adoption.completion);
            }
            if (adopted != null) {
                return adopted;
            }
        }
        return super.toGpuArray();
    }
}
