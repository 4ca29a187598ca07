package dev.cortado.internal.runtime;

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
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A device stage that can be submitted only once a host stage has given its value. It then stands for that work. */
final class DeferredFuture<T> extends BasicFuture<T> {
    /** Ends when the stage has been submitted, or never will be. */
    private final Completion submitted = new Completion();

    private volatile @Nullable BasicFuture<T> delegate;

    /** Later stages keep the reference and not its contents, so that a chain lets go of the stages that are done. */
    private final AtomicReference<@Nullable Object> roots;

    private DeferredFuture(BasicFuture<?> earlier, Object function) {
        super(earlier.route, new Completion());
        roots = new AtomicReference<>(Arrays.asList(function, earlier.roots()));
        submitted.onDone(Action.of(Daemons.AT_ONCE, () -> {
            Failure failure = submitted.failure();
            if (failure != null) {
                earlier.skipStage(function, failure);
                completion.end(failure);
            }
        }));
    }

    /** Submits a stage once {@code trigger} has ended: on this thread if it has already and that is {@code quick}. */
    static <T> GpuFuture<T> after(
            BasicFuture<?> earlier, Completion trigger, boolean quick, Object function,
            Supplier<GpuFuture<T>> submit) {
        Native.requireStack();
        DeferredFuture<T> future = new DeferredFuture<>(earlier, function);
        if (trigger.failure() == null && earlier.route != null && earlier.route.stream != null) {
            earlier.route.stream.device.cancelOnClose(future.submitted);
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

    private void submit(Completion trigger, Supplier<GpuFuture<T>> submit) {
        if (!submitted.begin()) {
            return;
        }
        BasicFuture<T> work = delegate == null ? trySubmit(trigger, submit) : delegate;
        if (work != null) {
            delegate = work;
            roots.set(work.roots());
            work.completion.onDone(Action.of(Daemons.AT_ONCE, () -> completion.end(work.completion.failure())));
            submitted.end(null);
        }
    }

    private @Nullable BasicFuture<T> trySubmit(Completion trigger, Supplier<GpuFuture<T>> submit) {
        Failure failure = trigger.failure();
        try {
            if (failure == null) {
                return (BasicFuture<T>) submit.get();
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
    T value(Waiter waiter) {
        return requireNonNull(delegate).value(waiter);
    }

    @Override
    boolean isOnHost() {
        BasicFuture<T> work = delegate;
        return work != null && work.isOnHost();
    }

    @Override
    Object roots() {
        return roots;
    }

    @Override
    Waiter waiter() {
        BasicFuture<T> work = delegate;
        return work == null ? hostWaiter() : work.waiter();
    }

    @Override
    BasicFuture<?> awaitOrdered() {
        waiter().await(submitted);
        BasicFuture<T> work = delegate;
        return work == null ? this : work.awaitOrdered();
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        BasicFuture<T> work = delegate;
        return work == null ? submitted.cancel() : work.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        BasicFuture<T> work = delegate;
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
