package dev.cortado;

import dev.cortado.internal.compile.Schedules;
import dev.cortado.internal.runtime.Simulation;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** A test that holds streams or injects failures, and so runs on the simulator even where there is a GPU. */
@Timeout(120)
abstract class SimulatorTest {
    static final int N = 257;

    GpuExecutor gpu;
    Simulation device;

    @BeforeEach
    final void open() {
        gpu = GpuExecutor.open(GpuDevice.simulator());
        device = new Simulation(gpu.engine());
    }

    @AfterEach
    final void close() {
        Schedules.release();
        device.resume();
        gpu.close();
    }

    /** Returns work that is issued only in part while kernels are held, so that what follows it has to queue. */
    GpuFuture<Integer> blocker(GpuStream stream) {
        int[] values = Kernels.ramp(N, 0);
        return stream.submit(() -> Kernels.sumOfSome(values));
    }

    void awaitLaunches(long count) {
        Checks.eventually(count + " kernels were launched", () -> gpu.stats().kernelLaunches() >= count);
    }
}
