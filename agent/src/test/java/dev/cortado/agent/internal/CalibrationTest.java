package dev.cortado.agent.internal;

import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.internal.runtime.Devices;
import dev.cortado.internal.runtime.Engine;
import dev.cortado.internal.runtime.jni.Protocol;
import dev.cortado.testing.TestDevice;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class CalibrationTest {
    @Test
    void everyCostIsMeasuredFromKernelsThatRan() {
        int ordinal = TestDevice.isGpu() ? 0 : Devices.SIMULATOR;
        Engine engine = Devices.open(ordinal, Engine.Options.DEFAULT);
        try {
            Machine it = new Calibration(new Streams(engine)).measure();
            assertNotEquals(Machine.HOPED_FOR, it);
            DoubleStream costs =
                    DoubleStream.of(it.call(), it.command(), it.readByte(), it.writtenByte(), it.kernelSecond());
            assertTrue(costs.allMatch(cost -> cost > 0 && Double.isFinite(cost)), it::toString);
            assertTrue(engine.stats()[Protocol.STAT_KERNEL_LAUNCHES] > 20);
        } finally {
            engine.close();
        }
    }
}
