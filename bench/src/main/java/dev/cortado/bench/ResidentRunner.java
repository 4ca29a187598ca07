package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuStream;
import dev.cortado.GpuSupplier;

/** Runs work that returns an array, and never downloads that array. */
final class ResidentRunner implements AutoCloseable {
    private final GpuStream stream;

    ResidentRunner(GpuExecutor gpu) {
        stream = gpu.newStream();
    }

    /** Waits for the work, and frees its result. */
    void run(GpuSupplier<?> work) {
        GpuArray<?> result = stream.submit(work).toGpuArray();
        stream.synchronize();
        result.close();
    }

    @Override
    public void close() {
        stream.close();
    }
}
