package dev.cortado.internal.runtime.future;

import dev.cortado.GpuException;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Origin;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Waiter;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The future of a {@code thenApplyAsync} stage. */
final class HostStage<T, R> extends AbstractFuture<R> {
    private final Throwable origin = new Throwable();

    /** Null once it has begun, so that it runs once and what it captures can go. */
    private @Nullable Function<? super T, ? extends R> function;

    private @Nullable R value;
    private @Nullable Throwable thrown;

    HostStage(@Nullable StageRunner runner, Function<? super T, ? extends R> function) {
        super(runner, new Completion());
        this.function = function;
    }

    /** Has {@code executor} run the stage, unless it is cancelled first. */
    void on(Executor executor, T argument) {
        Action stage = Action.of(Daemons.CALLBACKS, () -> run(argument));
        try {
            executor.execute(stage);
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    private void run(T argument) {
        Function<? super T, ? extends R> stage = function;
        function = null;
        try {
            if (stage != null && completion.begin()) {
                value = stage.apply(argument);
                completion.end(null);
            }
        } catch (Throwable e) {
            thrown = e;
        }
        if (thrown != null) {
            fail(thrown);
        }
    }

    /** The failure of other work stays as it is. */
    private void fail(Throwable cause) {
        GpuException failure = Failures.thrownBy("a thenApplyAsync stage", cause);
        completion.end(failureOf(cause instanceof GpuException ? failure : Origin.show(failure, origin)));
    }

    /** The value is null only where the function returned null. */
    @Override
    @SuppressWarnings("NullAway")
    protected R value(Waiter waiter) {
        return value;
    }

    @Override
    protected boolean isOnHost() {
        return true;
    }

    @Override
    public Waiter waiter() {
        return hostWaiter();
    }

    @Override
    public AbstractFuture<?> awaitOrdered() {
        waiter().await(completion);
        return this;
    }
}
