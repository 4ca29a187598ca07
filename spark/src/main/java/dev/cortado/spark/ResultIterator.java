package dev.cortado.spark;

import dev.cortado.GpuFunction;
import dev.cortado.GpuFuture;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;

/**
 * A kernel's results over one partition. It reads the next batch while the device works, but submits it only when its
 * result is asked for: the kernel may write an array that the last result is still being read from.
 */
final class ResultIterator<B, R> implements Iterator<R> {
    private final GpuTask task;
    private final Iterator<B> batches;
    private final GpuFunction<? super B, ? extends R> kernel;
    /** At most one batch, which may be null. */
    private final List<B> ahead = new ArrayList<>(1);

    ResultIterator(GpuTask task, Iterator<B> batches, GpuFunction<? super B, ? extends R> kernel) {
        this.task = task;
        this.batches = batches;
        this.kernel = kernel;
    }

    @Override
    public boolean hasNext() {
        return !ahead.isEmpty() || batches.hasNext();
    }

    @Override
    public R next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        task.stopIfKilled();
        GpuFuture<R> current = submit(kernel, ahead.isEmpty() ? batches.next() : ahead.remove(0));
        if (batches.hasNext()) {
            ahead.add(batches.next());
        }
        R result = current.get();
        task.disown(current);
        return result;
    }

    /** Takes the kernel as an argument, so that the work captures it and not this iterator. */
    private GpuFuture<R> submit(GpuFunction<? super B, ? extends R> function, B batch) {
        return task.own(task.stream().submit(() -> function.apply(batch)));
    }
}
