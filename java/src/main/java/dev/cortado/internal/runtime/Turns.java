package dev.cortado.internal.runtime;

import org.jspecify.annotations.Nullable;

/** The order of tasks on one stream or array: readers go together, and a writer alone. Guarded by the order lock. */
final class Turns {
    private Task.@Nullable Gate writer;
    private Task.@Nullable Gate readers;

    /** Tells a {@link Reservation} that is waiting whether those ahead of it are moving. */
    long reservationsEnded;

    Turns() {}

    /** Turns that start once {@code first} has opened. */
    Turns(Task.Gate first) {
        writer = first;
    }

    /** A task that both reads and writes must take its turn to write first. */
    void read(Task task) {
        if (writer != task.gate) {
            task.await(writer);
            if (readers == null) {
                readers = new Task.Gate();
            }
            task.hold(readers);
        }
    }

    void write(Task task) {
        if (writer != task.gate) {
            task.await(writer);
            task.await(readers);
            writer = task.gate;
            readers = null;
        }
    }

    /** Returns whether a new turn to write would have to wait for {@code task}, however indirectly. */
    boolean awaits(Task task) {
        return !isFree() && task.gatesBehind().stream().anyMatch(gate -> gate == writer || gate == readers);
    }

    boolean isFree() {
        return (writer == null || writer.isOpen()) && (readers == null || readers.isOpen());
    }
}
