package dev.cortado.internal.runtime.future;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuFunction;
import dev.cortado.GpuFuture;
import dev.cortado.GpuProfile;
import dev.cortado.internal.Failures;
import dev.cortado.internal.runtime.fallback.Captures;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.Transfers;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Waiter;
import dev.cortado.internal.runtime.schedule.Watchdog;
import dev.cortado.internal.runtime.stream.Profiles;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What every {@link GpuFuture} does alike. A future is done when its work is, and its value may be fetched later. */
public abstract class AbstractFuture<T> implements GpuFuture<T> {
    public final Completion completion;

    /** Where later stages go; null for a copy of an array that no executor has used. */
    final @Nullable StageRunner runner;

    protected AbstractFuture(@Nullable StageRunner runner, Completion completion) {
        this.runner = runner;
        this.completion = completion;
    }

    /** Returns the value of work that has succeeded, downloading it if need be. */
    protected abstract T value(Waiter waiter);

    /** Returns whether {@link #value} has nothing to download. */
    protected abstract boolean isOnHost();

    /**
     * Returns a future that ends with this one, and whose work has joined its queues. A stream must not wait for any
     * other kind, which may yet have to queue on that very stream.
     */
    public AbstractFuture<?> awaitOrdered() {
        return this;
    }

    /** Returns the limit on a wait that the application has not limited. */
    public Waiter waiter() {
        return runner == null ? hostWaiter() : runner.watchdog();
    }

    /** As long, for a wait that includes the application's code and so says nothing about the device. */
    final Waiter hostWaiter() {
        return Waiter.within(runner == null ? Watchdog.DEFAULT_TIMEOUT_NANOS : runner.watchdog().timeoutNanos);
    }

    /** Has the arrays that a stage would have written report that it is not going to run. */
    protected static void skipStage(Object function, Failure failure) {
        if (ArrayHandle.anyExists() && !failure.wasDeliveredBy(Failure.now())) {
            Transfers.skip(Captures.writtenByStage(function), failure);
        }
    }

    /** Returns a failure of this future's own. */
    final Failure failureOf(GpuException exception) {
        return runner == null ? new Failure(exception) : runner.failures().add(exception);
    }

    @Override
    public final T get() {
        return get(waiter());
    }

    @Override
    public final T get(long timeout, TimeUnit unit) {
        return get(Waiter.within(unit.toNanos(timeout)));
    }

    private T get(Waiter waiter) {
        waiter.require(completion);
        return value(waiter);
    }

    /** As {@link #get()}, for a later stage: a failure is thrown as {@link Failure.Inherited}, and is not delivered. */
    public final T getForStage() {
        return get(waiter().inheriting());
    }

    @Override
    public final Optional<T> getNow() {
        return isDone() && completion.failure() == null ? Optional.ofNullable(get()) : Optional.empty();
    }

    @Override
    public final boolean isDone() {
        return completion.poll();
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return completion.cancel();
    }

    @Override
    public boolean isCancelled() {
        return completion.isCancelled();
    }

    @Override
    public <R> GpuFuture<R> thenApplyGpu(GpuFunction<? super T, ? extends R> function) {
        requireNonNull(function, "function");
        return DeferredFuture.after(this, completion, isOnHost(), function, () -> {
            if (runner == null) {
                throw Failures.of(Kind.NO_DEVICE, "no executor has used this array, so there is none to run the stage");
            }
            return runner.submitStage(new Source.Applied<>(function, getForStage()));
        });
    }

    @Override
    public final <R> GpuFuture<R> thenApplyAsync(Function<? super T, ? extends R> function) {
        return thenApplyAsync(function, Daemons.HOST_STAGES);
    }

    @Override
    public final <R> GpuFuture<R> thenApplyAsync(Function<? super T, ? extends R> function, Executor executor) {
        requireNonNull(function, "function");
        requireNonNull(executor, "executor");
        HostStage<T, R> next = new HostStage<>(runner, function);
        if (executor == Daemons.HOST_STAGES) {
            if (runner != null) {
                runner.watchdog().backlog.addHostStage(next.completion);
            }
            handOver(executor, value -> next.on(Daemons.AT_ONCE, value), next.completion::end);
        } else {
            handOver(Daemons.CALLBACKS, value -> next.on(executor, value), next.completion::end);
        }
        return next;
    }

    @Override
    public final CompletableFuture<T> toCompletableFuture() {
        ConvertedFuture<T> future = new ConvertedFuture<>(this);
        if (completion.isDone() && completion.failure() == null && isOnHost()) {
            future.complete(get());
        } else {
            handOver(Daemons.CALLBACKS, future::complete, future::fail);
        }
        return future;
    }

    @Override
    public GpuArray<T> toGpuArray() {
        T value = get();
        if (value == null || !value.getClass().isArray() || !value.getClass().getComponentType().isPrimitive()) {
            throw new IllegalStateException("the result is not a primitive array");
        }
        return ArrayHandle.wrap(value);
    }

    @Override
    public GpuProfile profile() {
        waiter().require(completion);
        if (runner == null || !runner.isProfiling()) {
            throw new IllegalStateException("profiling is off; switch it on in the executor's builder");
        }
        return requireNonNullElse(completion.profile, Profiles.EMPTY);
    }

    /** Hands over the outcome on one of {@code threads}, or at once if it is a failure already. */
    private void handOver(Executor threads, Consumer<T> onValue, Consumer<Failure> onFailure) {
        Failure failure = completion.failure();
        if (failure != null) {
            onFailure.accept(failure);
            return;
        }
        Native.requireStack();
        completion.onDone(Action.of(threads, () -> {
            T value;
            try {
                value = getForStage();
            } catch (Failure.Inherited e) {
                onFailure.accept(e.failure);
                return;
            } catch (RuntimeException | Error e) {
                onFailure.accept(failureOf(Failures.thrownBy("handing over the result", e)));
                return;
            }
            onValue.accept(value);
        }));
    }
}
