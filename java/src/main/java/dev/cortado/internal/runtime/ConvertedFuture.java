package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuFuture;
import dev.cortado.internal.runtime.schedule.Failure;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What {@code toCompletableFuture} returns, and each future that depends on that. The work's failure counts as
 * retrieved only once one of them has thrown it, or passed it to a function of the application's. A future that is made
 * elsewhere, as by {@code allOf}, cannot be watched, so a failure that is retrieved only there is logged all the same.
 */
final class ConvertedFuture<T> extends CompletableFuture<T> {
    /** Null in a dependent future, since cancelling that does not cancel the work. */
    private final @Nullable GpuFuture<T> original;

    /** Shared with the dependent futures. */
    private final AtomicReference<@Nullable Failure> failure;

    ConvertedFuture(GpuFuture<T> original) {
        this(original, new AtomicReference<>());
    }

    private ConvertedFuture(@Nullable GpuFuture<T> original, AtomicReference<@Nullable Failure> failure) {
        this.original = original;
        this.failure = failure;
    }

    void fail(Failure reason) {
        failure.set(reason);
        completeExceptionally(reason.exception());
    }

    /** Notes that the application is being given {@code thrown}. */
    @SuppressWarnings("ReferenceEquality")
    private <E extends @Nullable Throwable> E given(E thrown) {
        Failure known = failure.get();
        if (known != null && thrown != null
                && (thrown == known.exception() || thrown.getCause() == known.exception())) {
            known.deliver();
        }
        return thrown;
    }

    private <U> BiFunction<T, Throwable, U> handler(BiFunction<? super T, Throwable, ? extends U> action) {
        requireNonNull(action);
        return (value, thrown) -> action.apply(value, given(thrown));
    }

    private BiConsumer<T, Throwable> watcher(BiConsumer<? super T, ? super Throwable> action) {
        requireNonNull(action);
        return (value, thrown) -> action.accept(value, given(thrown));
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new ConvertedFuture<>(null, failure);
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        boolean cancelled = super.cancel(mayInterruptIfRunning);
        if (original != null) {
            original.cancel(mayInterruptIfRunning);
        }
        return cancelled;
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        try {
            return super.get();
        } catch (ExecutionException e) {
            throw given(e);
        }
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        try {
            return super.get(timeout, unit);
        } catch (ExecutionException e) {
            throw given(e);
        }
    }

    @Override
    public T join() {
        try {
            return super.join();
        } catch (CompletionException e) {
            throw given(e);
        }
    }

    @Override
    public T getNow(T valueIfAbsent) {
        return isDone() ? join() : valueIfAbsent;
    }

    @Override
    public <U> CompletableFuture<U> handle(BiFunction<? super T, Throwable, ? extends U> action) {
        return super.handle(handler(action));
    }

    @Override
    public <U> CompletableFuture<U> handleAsync(BiFunction<? super T, Throwable, ? extends U> action) {
        return super.handleAsync(handler(action));
    }

    @Override
    public <U> CompletableFuture<U> handleAsync(
            BiFunction<? super T, Throwable, ? extends U> action, Executor executor) {
        return super.handleAsync(handler(action), executor);
    }

    @Override
    public CompletableFuture<T> whenComplete(BiConsumer<? super T, ? super Throwable> action) {
        return super.whenComplete(watcher(action));
    }

    @Override
    public CompletableFuture<T> whenCompleteAsync(BiConsumer<? super T, ? super Throwable> action) {
        return super.whenCompleteAsync(watcher(action));
    }

    @Override
    public CompletableFuture<T> whenCompleteAsync(BiConsumer<? super T, ? super Throwable> action, Executor executor) {
        return super.whenCompleteAsync(watcher(action), executor);
    }

    @Override
    public CompletableFuture<T> exceptionally(Function<Throwable, ? extends T> action) {
        return super.exceptionally(action.compose(this::given));
    }

    @Override
    public CompletableFuture<T> exceptionallyAsync(Function<Throwable, ? extends T> action) {
        return super.exceptionallyAsync(action.compose(this::given));
    }

    @Override
    public CompletableFuture<T> exceptionallyAsync(Function<Throwable, ? extends T> action, Executor executor) {
        return super.exceptionallyAsync(action.compose(this::given), executor);
    }

    @Override
    public CompletableFuture<T> exceptionallyCompose(Function<Throwable, ? extends CompletionStage<T>> action) {
        return super.exceptionallyCompose(action.compose(this::given));
    }

    @Override
    public CompletableFuture<T> exceptionallyComposeAsync(Function<Throwable, ? extends CompletionStage<T>> action) {
        return super.exceptionallyComposeAsync(action.compose(this::given));
    }

    @Override
    public CompletableFuture<T> exceptionallyComposeAsync(
            Function<Throwable, ? extends CompletionStage<T>> action, Executor executor) {
        return super.exceptionallyComposeAsync(action.compose(this::given), executor);
    }
}
