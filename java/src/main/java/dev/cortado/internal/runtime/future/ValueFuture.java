package dev.cortado.internal.runtime.future;

import dev.cortado.internal.runtime.fallback.JvmRun;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Waiter;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A future whose value is on the host when it is done: a copy, or something that was known from the start. */
public final class ValueFuture<T> extends AbstractFuture<T> {
    private final Supplier<@Nullable Object> value;

    public ValueFuture(@Nullable StageRunner runner, Completion completion, Supplier<@Nullable Object> value) {
        super(runner, completion);
        this.value = value;
    }

    public static <T> ValueFuture<T> of(@Nullable StageRunner runner, @Nullable Object value) {
        return new ValueFuture<>(runner, Completion.ended(null), () -> value);
    }

    public static <T> ValueFuture<T> of(StageRunner runner, JvmRun.Outcome outcome) {
        return new ValueFuture<>(runner, Completion.ended(outcome.failure()), outcome::value);
    }

    public static <T> ValueFuture<T> failed(@Nullable StageRunner runner, Failure failure) {
        return new ValueFuture<>(runner, Completion.ended(failure), () -> null);
    }

    /** The value is null only where {@code T} allows that, as {@code Void} does. */
    @Override
    @SuppressWarnings({"unchecked", "NullAway"})
    protected T value(Waiter waiter) {
        return (T) value.get();
    }

    @Override
    protected boolean isOnHost() {
        return true;
    }
}
