package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuFunction;
import dev.cortado.GpuFuture;
import dev.cortado.GpuProfile;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Origin;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A device stage that can be submitted only once a host stage has given its value. It then stands for that work. */
final class DeferredFuture<T> extends AbstractFuture<T> {
    /** Ends when the stage has been submitted, or never will be. */
    private final Completion submitted = new Completion();

    private volatile @Nullable AbstractFuture<T> delegate;

    private DeferredFuture(@Nullable Route route) {
        super(route, new Completion());
        submitted.onFailure(completion);
    }

    /** Submits a stage once {@code trigger} has ended: on this thread if it has already and that is {@code quick}. */
    static <T> GpuFuture<T> after(
            AbstractFuture<?> earlier, Completion trigger, boolean quick, Supplier<GpuFuture<T>> submit) {
        GpuException failure = trigger.failure();
        if (failure != null) {
            return ValueFuture.failed(earlier.route, failure);
        }
        DeferredFuture<T> future = new DeferredFuture<>(earlier.route);
        DeviceEngine engine = earlier.engine();
        if (engine != null) {
            engine.continuations.add(future.submitted);
            future.submitted.onDone(() -> engine.continuations.remove(future.submitted));
            if (engine.isClosed()) {
                future.submitted.cancel(DeviceEngine.CLOSED_BEFORE_ISSUE);
            }
        }
        if (quick && trigger.isDone()) {
            future.submit(trigger, submit);
        } else {
            Throwable origin = Origin.or(new Throwable());
            trigger.onDone(() -> Daemons.CALLBACKS.execute(
                    () -> Origin.submitFor(origin, () -> future.submit(trigger, submit))));
        }
        return future;
    }

    static <T> GpuFuture<T> cancelledByClose(Route route) {
        DeferredFuture<T> future = new DeferredFuture<>(route);
        future.submitted.cancel(DeviceEngine.CLOSED_BEFORE_ISSUE);
        return future;
    }

    private void submit(Completion trigger, Supplier<GpuFuture<T>> submit) {
        if (!submitted.begin()) {
            return;
        }
        try {
            trigger.throwIfFailed();
            AbstractFuture<T> work = (AbstractFuture<T>) submit.get();
            delegate = work;
            submitted.end(null);
            work.completion.onDone(() -> completion.end(work.completion.failure()));
        } catch (IllegalStateException closed) {
            String message = "the stage was not issued: " + closed.getMessage();
            submitted.end(Failures.of(Kind.CANCELLED, message, null, null, closed));
        } catch (RuntimeException | Error e) {
            submitted.end(Failures.from(e));
        }
    }

    @Override
    T value(Deadline deadline) {
        return requireNonNull(delegate).value(deadline);
    }

    @Override
    boolean isOnHost() {
        AbstractFuture<T> work = delegate;
        return work != null && work.isOnHost();
    }

    @Override
    Deadline deadline() {
        AbstractFuture<T> work = delegate;
        return work == null ? Deadline.onHost(engine()) : work.deadline();
    }

    @Override
    AbstractFuture<?> awaitOrdered() {
        deadline().await(submitted);
        AbstractFuture<T> work = delegate;
        return work == null ? this : work.awaitOrdered();
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        AbstractFuture<T> work = delegate;
        return work == null ? submitted.cancel("the work was cancelled") : work.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        AbstractFuture<T> work = delegate;
        return work == null ? submitted.isCancelled() : work.isCancelled();
    }

    @Override
    public <R> GpuFuture<R> thenApplyGpu(GpuFunction<? super T, ? extends R> function) {
        requireNonNull(function, "function");
        return after(this, submitted, true, () -> requireNonNull(delegate).thenApplyGpu(function));
    }

    @Override
    public GpuProfile profile() {
        deadline().require(submitted);
        return requireNonNull(delegate).profile();
    }

    @Override
    public GpuArray<T> toGpuArray() {
        deadline().require(submitted);
        return requireNonNull(delegate).toGpuArray();
    }
}
