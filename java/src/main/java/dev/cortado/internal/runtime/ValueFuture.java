package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Origin;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A future whose value is on the host when it is done: a copy, a host stage, or something settled from the start. */
final class ValueFuture<T> extends AbstractFuture<T> {
    /** Whether the work has taken its turns, as opposed to being user code that has yet to run. */
    private final boolean ordered;

    private volatile @Nullable Object value;

    ValueFuture(@Nullable Route route, Completion completion, boolean ordered) {
        super(route, completion);
        this.ordered = ordered;
    }

    static <T> ValueFuture<T> of(@Nullable Route route, @Nullable Object value) {
        ValueFuture<T> future = new ValueFuture<>(route, new Completion(), true);
        future.set(value);
        future.completion.end(null);
        return future;
    }

    static <T> ValueFuture<T> failed(@Nullable Route route, GpuException failure) {
        return new ValueFuture<>(route, Completion.failed(failure), true);
    }

    void set(@Nullable Object result) {
        value = result;
    }

    /** Runs a host stage, unless it has been cancelled. */
    void compute(Supplier<?> stage, Throwable origin) {
        if (completion.begin()) {
            try {
                set(stage.get());
                completion.end(null);
            } catch (Throwable e) {
                fail(e, origin);
            }
        }
    }

    /** Ends a host stage that threw, or whose executor did. The failure of other work stays as it is. */
    void fail(Throwable thrown, Throwable origin) {
        GpuException failure = Failures.thrownBy("a thenApplyAsync stage", thrown);
        completion.end(thrown instanceof GpuException ? failure : Origin.show(failure, origin));
    }

    /** The value is null only where {@code T} allows that, as {@code Void} does. */
    @Override
    @SuppressWarnings({"unchecked", "NullAway"})
    T value(Deadline deadline) {
        return (T) value;
    }

    @Override
    boolean isOnHost() {
        return true;
    }

    @Override
    Deadline deadline() {
        return ordered ? super.deadline() : Deadline.onHost(engine());
    }

    @Override
    AbstractFuture<?> awaitOrdered() {
        if (!ordered) {
            deadline().await(completion);
        }
        return this;
    }
}
