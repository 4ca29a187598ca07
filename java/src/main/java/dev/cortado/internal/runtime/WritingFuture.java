package dev.cortado.internal.runtime;

import dev.cortado.internal.runtime.stream.FieldWrites;
import java.util.List;

/** The future of work that writes to objects outside it. It is done when those writes have been made. */
final class WritingFuture<T> extends BasicFuture<T> {
    private final FieldWrites writes;

    WritingFuture(Route route, FieldWrites writes, List<?> roots) {
        super(route, writes.completion, writes::result, roots);
        this.writes = writes;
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
