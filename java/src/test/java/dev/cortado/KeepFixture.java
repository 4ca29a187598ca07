package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.testing.TestDevice;
import org.junit.jupiter.api.AfterEach;

/** An executor for the tests of {@link GpuResidency}, and a check that work ran without moving its data. */
abstract class KeepFixture {
    static final int N = 1000;

    /** What host code may read or write in passing, which is far less than any array in these tests. */
    private static final int INCIDENTAL_BYTES = 64;

    final GpuExecutor gpu = TestDevice.open();

    @AfterEach
    final void closeExecutor() {
        gpu.close();
        assertEquals(0, gpu.stats().deviceBytesInUse());
    }

    static GpuExecutor.Builder builder() {
        return GpuExecutor.builder().device(TestDevice.get());
    }

    final void movesNothing(Runnable work) {
        GpuStats before = gpu.stats();
        work.run();
        GpuStats after = gpu.stats();
        assertTrue(after.kernelLaunches() > before.kernelLaunches(), "no kernel ran");
        assertEquals(0, after.bytesToDevice() - before.bytesToDevice(), "bytes up");
        assertEquals(0, after.bytesToHost() - before.bytesToHost(), INCIDENTAL_BYTES, "bytes down");
    }

    final long bytesDown(Runnable action) {
        long before = gpu.stats().bytesToHost();
        action.run();
        return gpu.stats().bytesToHost() - before;
    }
}
