package dev.cortado.spark;

import dev.cortado.GpuFunction;
import dev.cortado.GpuFuture;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** A kernel's results over one partition. It keeps one batch ahead, so that reading overlaps the device's work. */
final class ResultIterator<B, R> implements Iterator<R> {
    private final GpuTask task;
    private final Iterator<B> batches;
    private final GpuFunction<? super B, ? extends R> kernel;
    private @Nullable GpuFuture<R> ahead;

    ResultIterator(GpuTask task, Iterator<B> batches, GpuFunction<? super B, ? extends R> kernel) {
        this.task = task;
        this.batches = batches;
        this.kernel = kernel;
    }

    @Override
    public boolean hasNext() {
        return ahead != null || batches.hasNext();
    }

    @Override
    public R next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        task.stopIfKilled();
        GpuFuture<R> current = ahead != null ? ahead : submit(kernel, batches.next());
        ahead = batches.hasNext() ? submit(kernel, batches.next()) : null;
        R result = current.get();
        task.disown(current);
        return result;
    }

    /** Takes the kernel as an argument, so that the work captures it and not this iterator. */
    private GpuFuture<R> submit(GpuFunction<? super B, ? extends R> function, B batch) {
        return task.own(task.stream().submit(() -> function.apply(batch)));
    }
}
