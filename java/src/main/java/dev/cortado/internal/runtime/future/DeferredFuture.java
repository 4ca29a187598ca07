package dev.cortado.internal.runtime.future;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuFunction;
import dev.cortado.GpuFuture;
import dev.cortado.GpuProfile;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Origin;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Waiter;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A device stage that can be submitted only once a host stage has given its value. It then stands for that work. */
public final class DeferredFuture<T> extends AbstractFuture<T> {
    /** Ends when the stage has been submitted, or never will be. */
    private final Completion submitted = new Completion();

    private volatile @Nullable AbstractFuture<T> delegate;

    private DeferredFuture(@Nullable StageRunner runner, Object function) {
        super(runner, new Completion());
        submitted.onDone(Action.of(Daemons.AT_ONCE, () -> {
            Failure failure = submitted.failure();
            if (failure != null) {
                skipStage(function, failure);
                completion.end(failure);
            }
        }));
    }

    /** Submits a stage once {@code trigger} has ended: on this thread if it has already and that is {@code quick}. */
    static <T> GpuFuture<T> after(
            AbstractFuture<?> earlier, Completion trigger, boolean quick, Object function,
            Supplier<GpuFuture<T>> submit) {
        Native.requireStack();
        DeferredFuture<T> future = new DeferredFuture<>(earlier.runner, function);
        if (trigger.failure() == null && earlier.runner != null) {
            earlier.runner.cancelOnClose(future.submitted);
        }
        if (trigger.isDone() && (quick || trigger.failure() != null)) {
            future.submit(trigger, submit);
        } else {
            Throwable origin = Origin.or(new Throwable());
            Runnable later = () -> Origin.submitFor(origin, () -> future.submit(trigger, submit));
            trigger.onDone(Action.of(Daemons.CALLBACKS, later));
        }
        return future;
    }

    /** Returns the future of a stage that was added to an executor which is closed. */
    public static <T> GpuFuture<T> cancelledByClose(StageRunner runner, Object function) {
        DeferredFuture<T> future = new DeferredFuture<>(runner, function);
        runner.cancelOnClose(future.submitted);
        return future;
    }

    private void submit(Completion trigger, Supplier<GpuFuture<T>> submit) {
        if (!submitted.begin()) {
            return;
        }
        AbstractFuture<T> work = delegate == null ? trySubmit(trigger, submit) : delegate;
        if (work != null) {
            delegate = work;
            work.completion.onDone(Action.of(Daemons.AT_ONCE, () -> completion.end(work.completion.failure())));
            submitted.end(null);
        }
    }

    private @Nullable AbstractFuture<T> trySubmit(Completion trigger, Supplier<GpuFuture<T>> submit) {
        Failure failure = trigger.failure();
        try {
            if (failure == null) {
                return (AbstractFuture<T>) submit.get();
            }
        } catch (Failure.Inherited e) {
            failure = e.failure;
        } catch (IllegalStateException closed) {
            String message = "the stage was not issued: " + closed.getMessage();
            failure = failureOf(Failures.of(Kind.CANCELLED, message, null, null, closed));
        } catch (RuntimeException | Error e) {
            failure = failureOf(Failures.from(e));
        }
        submitted.end(failure);
        return null;
    }

    @Override
    protected T value(Waiter waiter) {
        return requireNonNull(delegate).value(waiter);
    }

    @Override
    protected boolean isOnHost() {
        AbstractFuture<T> work = delegate;
        return work != null && work.isOnHost();
    }

    @Override
    public Waiter waiter() {
        AbstractFuture<T> work = delegate;
        return work == null ? hostWaiter() : work.waiter();
    }

    @Override
    public AbstractFuture<?> awaitOrdered() {
        waiter().await(submitted);
        AbstractFuture<T> work = delegate;
        return work == null ? this : work.awaitOrdered();
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        AbstractFuture<T> work = delegate;
        return work == null ? submitted.cancel() : work.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        AbstractFuture<T> work = delegate;
        return work == null ? submitted.isCancelled() : work.isCancelled();
    }

    @Override
    public <R> GpuFuture<R> thenApplyGpu(GpuFunction<? super T, ? extends R> function) {
        requireNonNull(function, "function");
        return after(this, submitted, true, function, () -> requireNonNull(delegate).thenApplyGpu(function));
    }

    @Override
    public GpuProfile profile() {
        waiter().require(submitted);
        return requireNonNull(delegate).profile();
    }

    @Override
    public GpuArray<T> toGpuArray() {
        waiter().require(submitted);
        return requireNonNull(delegate).toGpuArray();
    }
}
