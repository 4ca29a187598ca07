package dev.cortado;

import dev.cortado.testing.TestDevice;
import org.junit.jupiter.api.AfterEach;

/** Executors that fall back to the JVM, with the test device and with none, and what they log. */
abstract class FallbackFixture {
    static final int N = 100;

    final Logs logs = new Logs();
    final GpuExecutor gpu = GpuExecutor.builder().device(TestDevice.get()).fallbackToJvm(true).open();

    @AfterEach
    final void close() {
        gpu.close();
        logs.close();
    }

    static GpuExecutor absent() {
        return NoDeviceTest.openWithoutDevice(GpuExecutor.builder().fallbackToJvm(true));
    }
}
