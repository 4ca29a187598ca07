package dev.cortado.spark;

import static java.util.Objects.requireNonNull;

import dev.cortado.GpuFunction;
import org.apache.spark.api.java.JavaRDD;

/** Transformations of RDDs that run on GPUs. */
public final class GpuRdds {
    private GpuRdds() {}

    /**
     * Returns what {@code batches.map(kernel::apply)} would, with each call of the kernel submitted to the GPU of its
     * {@linkplain GpuTask task}. A kernel that is refused or throws fails the task with a {@code GpuException}.
     *
     * <p>The next batch is read while the device works on this one, so a source must not reuse a batch's arrays.
     *
     * @param batches {@link ColumnBatch}es, or anything else that a kernel can read, such as arrays or records of them
     */
    public static <B, R> JavaRDD<R> map(JavaRDD<B> batches, GpuFunction<? super B, ? extends R> kernel) {
        requireNonNull(kernel, "kernel");
        return batches.mapPartitions(partition -> new ResultIterator<B, R>(GpuTask.current(), partition, kernel));
    }
}
