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
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.runtime.fallback.Captures;
import dev.cortado.internal.runtime.fallback.Source;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Waiter;
import dev.cortado.internal.runtime.schedule.Watchdog;
import dev.cortado.internal.runtime.stream.Profiles;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A future whose value is on the host once its work is done, as that of a copy is. The subclasses are those whose value
 * is fetched or computed later.
 */
class BasicFuture<T> implements GpuFuture<T> {
    final Completion completion;

    /** Where later stages go; null for a copy of an array that no executor has used. */
    final @Nullable Route route;

    private final Supplier<@Nullable Object> value;
    private final @Nullable Object roots;

    BasicFuture(
            @Nullable Route route, Completion completion, Supplier<@Nullable Object> value, @Nullable Object roots) {
        this.route = route;
        this.completion = completion;
        this.value = value;
        this.roots = roots;
    }

    BasicFuture(@Nullable Route route, Completion completion) {
        this(route, completion, () -> null, null);
    }

    static <T> BasicFuture<T> of(@Nullable Route route, @Nullable Object value) {
        return new BasicFuture<>(route, Completion.ended(null), () -> value, value);
    }

    /** {@code roots} are the objects that the work started from. */
    static <T> BasicFuture<T> failed(@Nullable Route route, Failure failure, List<?> roots) {
        return new BasicFuture<>(route, Completion.ended(failure), () -> null, roots);
    }

    /** Returns the value of work that has succeeded. It is null only where {@code T} allows that. */
    @SuppressWarnings({"unchecked", "NullAway"})
    T value(Waiter waiter) {
        return (T) value.get();
    }

    /** Called by whoever is going to ask for the value, before waiting for the work. */
    void wantValue() {}

    /** Returns whether {@link #value} has nothing to download. */
    boolean isOnHost() {
        return true;
    }

    /** Returns where to search for each {@code GpuArray} that the value holds, or would have held. */
    @Nullable Object roots() {
        return roots;
    }

    /** Compiles a stage without the value, to learn what it writes. Returns null if that depends on the value. */
    @Nullable Call compileStage(Object function) {
        return Call.onPlaceholder(function);
    }

    /** Has the arrays that a stage of this future would have written report that it is not going to run. */
    final <R> BasicFuture<R> skipStage(Object function, Failure failure) {
        List<?> stageRoots = Arrays.asList(function, roots());
        Captures.reportSkipped(() -> compileStage(function), stageRoots, failure);
        return failed(route, failure, stageRoots);
    }

    /**
     * Returns a future that ends with this one, and whose work has joined its queues. A stream must not wait for any
     * other kind, which may yet have to queue on that very stream.
     */
    BasicFuture<?> awaitOrdered() {
        return this;
    }

    /** Returns the limit on a wait that the application has not limited. */
    Waiter waiter() {
        return route == null ? hostWaiter() : route.watchdog();
    }

    /** As long, for a wait that includes the application's code and so says nothing about the device. */
    final Waiter hostWaiter() {
        return Waiter.within(route == null ? Watchdog.DEFAULT_TIMEOUT_NANOS : route.watchdog().timeoutNanos);
    }

    /** Returns a failure of this future's own. */
    final Failure failureOf(GpuException exception) {
        return route == null ? new Failure(exception) : route.failures().add(exception);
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
        try {
            return getForStage(waiter);
        } catch (Failure.Inherited e) {
            throw e.failure.deliver();
        }
    }

    /** As {@link #get()}, for a later stage: a failure is thrown as {@link Failure.Inherited}, and is not delivered. */
    final T getForStage() {
        return getForStage(waiter());
    }

    private T getForStage(Waiter waiter) {
        wantValue();
        waiter.requireOrInherit(completion);
        return value(waiter);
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
            if (route == null) {
                throw Failures.of(Kind.NO_DEVICE, "no executor has used this array, so there is none to run the stage");
            }
            return route.forLaterStages().submit(Source.applied(function, getForStage()));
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
        HostStage<T, R> next = new HostStage<>(this, function);
        if (executor == Daemons.HOST_STAGES) {
            if (route != null) {
                route.watchdog().backlog.addHostStage(next.completion);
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
        if (route == null || !route.engine.options.profiling()) {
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
        wantValue();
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
