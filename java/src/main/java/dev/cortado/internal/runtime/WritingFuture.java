package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.runtime.schedule.Waiter;
import dev.cortado.internal.runtime.stream.FieldWrites;
import java.util.List;

/** The future of work that writes to objects outside it. It is done when those writes have been made. */
final class WritingFuture<T> extends BasicFuture<T> {
    private final FieldWrites writes;
    private volatile boolean mayBeOutOfDate;

    WritingFuture(Route route, FieldWrites writes, List<?> roots, boolean mayReturnKeptArray) {
        super(route, writes.completion, writes::result, roots);
        this.writes = writes;
        mayBeOutOfDate = mayReturnKeptArray || writes.mayReturnKeptObject;
    }

    @Override
    T value(Waiter waiter) {
        T value = super.value(waiter);
        if (mayBeOutOfDate) {
            Residency.bringBack(value, requireNonNull(route).engine, waiter);
            mayBeOutOfDate = false;
        }
        return value;
    }

    @Override
    boolean isOnHost() {
        return !mayBeOutOfDate;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        boolean wasInTime = writes.workDone().cancel();
        if (wasInTime) {
            completion.end(writes.workDone().failure());
        }
        return wasInTime;
    }

    @Override
    public boolean isCancelled() {
        return writes.workDone().isCancelled();
    }
}
