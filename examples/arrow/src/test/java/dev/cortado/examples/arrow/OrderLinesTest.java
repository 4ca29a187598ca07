package dev.cortado.examples.arrow;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.testing.DeviceTest;
import java.nio.Buffer;
import org.junit.jupiter.api.Test;

class OrderLinesTest extends DeviceTest {
    @Test
    void nullsAndTheTotalAreAsThroughArrowsAccessors() {
        assumeTrue(Buffer.class.getModule().isOpen("java.nio", getClass().getModule()), "Arrow needs --add-opens");
        OrderLines.Total total = OrderLines.run(gpu, 10 * N);
        assertEquals(0.9 * 0.95, total.lines() / (10.0 * N), 0.02);
        assertTrue(gpu.stats().kernelLaunches() >= 2, "kernels ran");
    }
}
