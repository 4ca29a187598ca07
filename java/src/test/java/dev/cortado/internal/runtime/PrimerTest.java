package dev.cortado.internal.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** The primer only logs its failures, so this is what notices if its work stops compiling. */
class PrimerTest extends DeviceTest {
    @Test
    void itsWorkLaunchesKernelsAndReadsResultsBack() {
        Primer.exercise(gpu, 3);
        assertEquals(3 * 5, gpu.stats().kernelLaunches());
        assertEquals(3 * 2 * 16, gpu.stats().bytesToHost());
        assertEquals(3L * Primer.LARGE_LENGTH * Integer.BYTES, gpu.stats().bytesToDevice());
    }
}
