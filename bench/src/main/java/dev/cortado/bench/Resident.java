package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuStream;
import dev.cortado.GpuSupplier;

/** Runs work that returns an array, and leaves that array on the device. */
final class Resident implements AutoCloseable {
    private final GpuStream stream;

    Resident(GpuExecutor gpu) {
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
