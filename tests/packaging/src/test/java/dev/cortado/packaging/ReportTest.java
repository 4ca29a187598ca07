package dev.cortado.packaging;

import static dev.cortado.packaging.Artifacts.JAR;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code java -jar cortado.jar}. */
class ReportTest {
    @ParameterizedTest
    @EnumSource
    void listsWhatIsInstalledAndTestsTheDevice(Jdk jdk) {
        String verdict = TestDevice.isGpu() ? "Self-test passed." : "Self-test passed on the simulator; no GPU ran it.";
        String output = jdk.java().with("-jar", JAR).prints(
                "Driver ", "Device", "cuBLAS ", "cuDNN ", "Self-test on " + TestDevice.get().name(), verdict);
        assertEquals(5, output.lines().filter(line -> line.endsWith(" ok")).count(), output);
        assertFalse(output.contains("WARNING") || output.contains("unknown version"), output);
    }

    @Test
    void namesTheDriverAndTheLibrariesThatItFinds(@TempDir Path folder) throws IOException {
        FakeLibraries.driver(folder.resolve("libcuda.so.1"), "VERSION=11080");
        FakeLibraries.mathLibrary(folder.resolve("libcufft.so.11"));
        Path real = folder.toRealPath();
        Command java = Jdk.simulated().environment("LD_LIBRARY_PATH", folder);
        java.with("-Dcortado.cuda.path=" + folder, "-jar", JAR).prints(
                "Driver          CUDA 11.8, " + real.resolve("libcuda.so.1"),
                "Devices         none: NVIDIA's driver is too old",
                "cuBLAS          not found",
                "cuFFT           " + real.resolve("libcufft.so.11"));
    }

    @Test
    void theStatusSaysWhatFailed() {
        Jdk.simulated().with("-jar", JAR, "--require-gpu").exitsWith(1, "no GPU ran it");
        Jdk.simulated().with("-Dos.arch=riscv64", "-jar", JAR).exitsWith(1, "linux-riscv64", "Self-test FAILED.");
        Jdk.simulated().with("-Dcortado.device=gpu", "-jar", JAR).exitsWith(1, "use cuda, simulator or none");
        Jdk.simulated().with("-jar", JAR, "--what").exitsWith(2, "usage:");
    }
}
