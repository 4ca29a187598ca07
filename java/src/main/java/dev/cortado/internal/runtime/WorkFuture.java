package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuFunction;
import dev.cortado.GpuFuture;
import dev.cortado.internal.compile.Call;
import dev.cortado.internal.compile.Primitive;
import dev.cortado.internal.compile.Refusal;
import org.jspecify.annotations.Nullable;

/** The future of a {@link Submission}. Its arrays stay on the device until its value is asked for. */
final class WorkFuture<T> extends AbstractFuture<T> {
    final Submission work;

    private volatile @Nullable Value value;
    private @Nullable GpuArray<T> adopted;

    WorkFuture(Submission work) {
        super(work.stream, work.completion);
        this.work = work;
    }

    /** The value is null only where the work returned null or nothing. */
    @Override
    @SuppressWarnings({"unchecked", "NullAway"})
    T value(Deadline deadline) {
        if (value == null) {
            Value built = new Value(work.result(array -> onHost(array, deadline)));
            synchronized (this) {
                value = value == null ? built : value;
            }
        }
        return (T) value.object();
    }

    @Override
    boolean isOnHost() {
        return value != null || work.results.arrays().isEmpty();
    }

    @Override
    AbstractFuture<?> awaitOrdered() {
        return this;
    }

    @Override
    public <R> GpuFuture<R> thenApplyGpu(GpuFunction<? super T, ? extends R> function) {
        requireNonNull(function, "function");
        DeviceStream stream = work.stream.orDefault();
        GpuException failure = completion.failure();
        if (failure != null || stream.engine.isStuck()) {
            return ValueFuture.failed(stream, failure == null ? DeviceEngine.stillStuck() : failure);
        }
        try {
            Submission next = new Submission(stream, Call.then(work.call, function), new Stage<>(function), work);
            next.schedule();
            return new WorkFuture<>(next);
        } catch (Refusal refusal) {
            return stream.engine.fallback.isEnabled()
                    ? super.thenApplyGpu(function)
                    : ValueFuture.failed(stream, refusal.asFailure());
        } catch (IllegalStateException e) {
            if (!stream.engine.isClosed()) {
                throw e;
            }
            return DeferredFuture.cancelledByClose(stream);
        }
    }

    @Override
    public GpuArray<T> toGpuArray() {
        if (!work.call.returnsArray()) {
            return super.toGpuArray();
        }
        DeviceArray array = work.results.array(0);
        synchronized (this) {
            if (adopted == null && array.adopt(Primitive.ofArray(work.call.resultArrayType()))) {
                adopted = new ArrayHandle<>(array);
            }
            if (adopted != null) {
                return adopted;
            }
        }
        DeviceArray copy = work.results.copyOnceWrittenBack();
        return copy == null ? super.toGpuArray() : new ArrayHandle<>(copy);
    }

    private static @Nullable Object onHost(DeviceArray array, Deadline deadline) {
        if (!array.isOwned() && array.allocation() != null) {
            deadline.require(ArrayTasks.evict(array));
        }
        if (array.isOwned()) {
            return ArrayTasks.download(array, null).get(deadline);
        }
        array.throwIfFailed();
        return array.host();
    }

    /** A later stage, should it have to run on the JVM when its turn comes. */
    private final class Stage<R> implements Source {
        private final GpuFunction<? super T, R> function;

        Stage(GpuFunction<? super T, R> function) {
            this.function = function;
        }

        @Override
        public Call compile() {
            return Call.then(work.call, function);
        }

        @Override
        @SuppressWarnings({"unchecked", "NullAway"})
        public @Nullable Object runOnJvm() {
            JvmRun run = requireNonNull(JvmRun.current());
            Object argument = work.result(array -> {
                boolean onHeap = !array.isOwned() && array.allocation() == null;
                return onHeap ? array.host() : run.borrow(array);
            });
            return function.apply((T) argument);
        }
    }
}
