package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.internal.Failures;
import dev.cortado.internal.Origin;
import dev.cortado.internal.runtime.schedule.Action;
import dev.cortado.internal.runtime.schedule.Completion;
import dev.cortado.internal.runtime.schedule.Daemons;
import dev.cortado.internal.runtime.schedule.Waiter;
import java.util.Arrays;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The future of a {@code thenApplyAsync} stage. */
final class HostStage<T, R> extends BasicFuture<R> {
    private final Throwable origin = new Throwable();

    /** Null once it has begun, so that it runs once. */
    private @Nullable Function<? super T, ? extends R> function;

    /** What the stage starts from, and once it has succeeded its value. */
    private final AtomicReference<@Nullable Object> content;

    private @Nullable Throwable thrown;

    HostStage(BasicFuture<T> earlier, Function<? super T, ? extends R> function) {
        super(earlier.route, new Completion());
        content = new AtomicReference<>(Arrays.asList(function, earlier.roots()));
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
                content.set(stage.apply(argument));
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

    @Override
    @SuppressWarnings({"unchecked", "NullAway"})
    R value(Waiter waiter) {
        return (R) content.get();
    }

    /** Later stages keep the reference and not its contents, so that a chain lets go of the stages that are done. */
    @Override
    Object roots() {
        return content;
    }

    @Override
    Waiter waiter() {
        return hostWaiter();
    }

    @Override
    BasicFuture<?> awaitOrdered() {
        waiter().await(completion);
        return this;
    }
}
