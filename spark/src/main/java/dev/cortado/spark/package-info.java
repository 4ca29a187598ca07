/**
 * Runs kernels over the partitions of a Spark RDD, on the GPUs that Spark assigns to its tasks.
 *
 * <p>{@link dev.cortado.spark.Batcher} turns rows into column batches, {@link dev.cortado.spark.GpuRdds} maps a kernel
 * over them, and {@link dev.cortado.spark.GpuTask} gives any other code in a task its GPU.
 */
@NullMarked
package dev.cortado.spark;

import org.jspecify.annotations.NullMarked;
