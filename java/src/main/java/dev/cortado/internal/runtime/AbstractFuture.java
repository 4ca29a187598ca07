package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.GpuFunction;
import dev.cortado.GpuFuture;
import dev.cortado.GpuProfile;
import dev.cortado.internal.Failures;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What every {@link GpuFuture} does alike. A future is done when its work is, and its value may be fetched later. */
abstract class AbstractFuture<T> implements GpuFuture<T> {
    final Completion completion;

    /** Where later stages go; null for a copy of an array that no executor has used. */
    final @Nullable Route route;

    AbstractFuture(@Nullable Route route, Completion completion) {
        this.route = route;
        this.completion = completion;
    }

    /** Returns the value of work that has succeeded, downloading it if need be. */
    abstract T value(Deadline deadline);

    /** Returns whether {@link #value} has nothing to download. */
    abstract boolean isOnHost();

    /**
     * Returns a future that ends with this one, and whose work has taken its turns. A stream must not wait for any
     * other kind, which may yet need a turn on that very stream.
     */
    abstract AbstractFuture<?> awaitOrdered();

    /** Returns the limit on a wait that the application has not limited. */
    Deadline deadline() {
        return Deadline.of(engine());
    }

    final @Nullable DeviceEngine engine() {
        return route instanceof DeviceStream stream ? stream.engine : null;
    }

    @Override
    public final T get() {
        return get(deadline());
    }

    @Override
    public final T get(long timeout, TimeUnit unit) {
        return get(Deadline.after(unit.toNanos(timeout)));
    }

    final T get(Deadline deadline) {
        deadline.require(completion);
        return value(deadline);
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
        return completion.cancel("the work was cancelled");
    }

    @Override
    public boolean isCancelled() {
        return completion.isCancelled();
    }

    @Override
    public <R> GpuFuture<R> thenApplyGpu(GpuFunction<? super T, ? extends R> function) {
        requireNonNull(function, "function");
        return DeferredFuture.after(this, completion, isOnHost(), () -> applyToValue(function));
    }

    /** Submits a function of the value that this future has now. */
    final <R> GpuFuture<R> applyToValue(GpuFunction<? super T, ? extends R> function) {
        T value = get();
        if (route == null) {
            throw Failures.of(Kind.NO_DEVICE, "no executor has used this array, so there is none to run the stage");
        }
        Route target = route instanceof DeviceStream stream ? stream.orDefault() : route;
        return target.submit(new Source.Applied<>(function, value));
    }

    @Override
    public final <R> GpuFuture<R> thenApplyAsync(Function<? super T, ? extends R> function) {
        return thenApplyAsync(function, Daemons.HOST_STAGES);
    }

    @Override
    public final <R> GpuFuture<R> thenApplyAsync(Function<? super T, ? extends R> function, Executor executor) {
        requireNonNull(function, "function");
        requireNonNull(executor, "executor");
        ValueFuture<R> next = new ValueFuture<>(route, new Completion(), false);
        Throwable origin = new Throwable();
        Consumer<T> stage = value -> next.compute(() -> function.apply(value), origin);
        Consumer<T> elsewhere = value -> {
            try {
                executor.execute(() -> stage.accept(value));
            } catch (RuntimeException | Error e) {
                next.fail(e, origin);
            }
        };
        if (executor == Daemons.HOST_STAGES) {
            deliver(executor, stage, next.completion::end);
        } else {
            deliver(Daemons.CALLBACKS, elsewhere, next.completion::end);
        }
        return next;
    }

    @Override
    public final CompletableFuture<T> toCompletableFuture() {
        CompletableFuture<T> future = new CompletableFuture<>() {
            @Override
            public boolean cancel(boolean mayInterruptIfRunning) {
                boolean cancelled = super.cancel(mayInterruptIfRunning);
                AbstractFuture.this.cancel(mayInterruptIfRunning);
                return cancelled;
            }
        };
        if (completion.isDone() && completion.failure() == null && isOnHost()) {
            future.complete(get());
        } else {
            deliver(Daemons.CALLBACKS, future::complete, future::completeExceptionally);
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
        DeviceEngine engine = engine();
        deadline().require(completion);
        if (engine == null || !engine.options.profiling()) {
            throw new IllegalStateException("profiling is off; switch it on in the executor's builder");
        }
        return requireNonNullElse(completion.profile, Profiles.EMPTY);
    }

    /** Hands over the outcome on one of {@code threads}, or at once if it is a failure already. */
    private void deliver(Executor threads, Consumer<T> onValue, Consumer<GpuException> onFailure) {
        GpuException failure = completion.failure();
        if (failure != null) {
            onFailure.accept(failure);
            return;
        }
        completion.onDone(() -> threads.execute(() -> {
            try {
                onValue.accept(get());
            } catch (RuntimeException | Error e) {
                onFailure.accept(Failures.thrownBy("handing over the result", e));
            }
        }));
    }
}
