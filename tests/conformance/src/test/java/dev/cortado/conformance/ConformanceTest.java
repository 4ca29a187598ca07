package dev.cortado.conformance;

import dev.cortado.GpuExecutor;
import dev.cortado.testing.DeviceTest;

/** Its executor is profiling, so that each kernel that {@code explain} names is held against those that run. */
abstract class ConformanceTest extends DeviceTest {
    @Override
    protected GpuExecutor.Builder settings() {
        return super.settings().profiling(true);
    }
}
