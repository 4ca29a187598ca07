package dev.cortado.agent.internal;

import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a step returned or threw, on its way from the thread that ran it to the one that waits. */
final class Outcome<T> {
    private final Signal ended = new Signal();
    private @Nullable T value;
    private @Nullable Throwable failure;

    void produce(Supplier<T> step) {
        try {
            value = step.get();
        } catch (RuntimeException | Error e) {
            failure = e;
        } finally {
            ended.give();
        }
    }

    T await() {
        ended.await(Long.MAX_VALUE);
        if (failure instanceof RuntimeException e) {
            throw e;
        }
        if (failure instanceof Error e) {
            throw e;
        }
        return Objects.requireNonNull(value);
    }
}
