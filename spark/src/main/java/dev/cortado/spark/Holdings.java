package dev.cortado.spark;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.GpuStream;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What one task holds on its device. The executor outlives the task, so all this is given back when it ends. */
final class Holdings {
    private final GpuStream stream;
    private final List<GpuArray<?>> arrays = new ArrayList<>();
    private final Set<GpuFuture<?>> futures = new LinkedHashSet<>();
    private boolean released;

    Holdings(GpuStream stream) {
        this.stream = stream;
    }

    GpuStream stream() {
        return stream;
    }

    synchronized void add(GpuArray<?> array) {
        arrays.add(requireNonNull(array, "array"));
        requireNotReleased();
    }

    synchronized void add(GpuFuture<?> future) {
        futures.add(requireNonNull(future, "future"));
        requireNotReleased();
    }

    synchronized void remove(GpuFuture<?> future) {
        futures.remove(future);
    }

    /** Cancels what has not begun, waits for the rest, and frees everything. May be called twice. */
    synchronized void release() {
        released = true;
        futures.forEach(future -> future.cancel(false));
        arrays.forEach(GpuArray::close);
        arrays.clear();
        // This wait ignores interrupts, of which a killed task gets one.
        stream.close();
        futures.forEach(Holdings::discard);
        futures.clear();
    }

    private void requireNotReleased() {
        if (released) {
            release();
            throw new IllegalStateException("the task has ended");
        }
    }

    /** Reading a result is what frees it. */
    private static void discard(GpuFuture<?> future) {
        boolean interrupted = Thread.interrupted();
        try {
            future.getNow();
        } catch (GpuException | IllegalStateException nothingToRead) {
            // The device has failed, or the result became a GpuArray that is closed. Neither fails the task.
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
