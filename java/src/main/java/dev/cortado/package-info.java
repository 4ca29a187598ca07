/** Runs ordinary Java asynchronously on NVIDIA GPUs. Start from {@link dev.cortado.GpuExecutor}. */
@NullMarked
package dev.cortado;

import org.jspecify.annotations.NullMarked;
