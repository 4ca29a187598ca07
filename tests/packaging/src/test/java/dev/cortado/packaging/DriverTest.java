package dev.cortado.packaging;

import static dev.cortado.packaging.Artifacts.CLASS_PATH;
import static dev.cortado.packaging.Artifacts.JAR;
import static dev.cortado.packaging.FakeLibraries.javaOnPath;
import static dev.cortado.packaging.FakeLibraries.javaWithDriver;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which driver is loaded, and what comes of its statuses, against a fake driver. */
class DriverTest {
    private static final String STUB = "VERSION_STATUS=34";

    @TempDir
    Path folder;

    private static Command launchTwice(Command java) {
        return java.with("-cp", CLASS_PATH, TwoLaunches.class.getName());
    }

    /** The first few are newer than CUDA 12.0, 999 has no stated meaning, and no header has the last two. */
    @ParameterizedTest
    @ValueSource(ints = {225, 402, 916, 999, 12_345, -1})
    void aRefusedLaunchFailsAloneWhateverItsStatus(int status) throws IOException {
        launchTwice(javaWithDriver(folder, "LAUNCH_STATUS=" + status)).prints(
                "first: DRIVER", "cuLaunchKernel failed with an unknown status (" + Integer.toUnsignedString(status),
                "second: ran");
    }

    /** The fake returns these only once, so it is the number that tells. */
    @ParameterizedTest
    @ValueSource(ints = {226, 721, 810, 911})
    void aStatusThatIsDocumentedAsFatalLosesTheDevice(int status) throws IOException {
        launchTwice(javaWithDriver(folder, "LAUNCH_STATUS=" + status)).prints("first: DEVICE_LOST", "(" + status + ")");
    }

    @ParameterizedTest
    @ValueSource(ints = {700, 999, 12_345})
    void aStatusThatEveryLaterCallReturnsLosesTheDevice(int status) throws IOException {
        launchTwice(javaWithDriver(folder, "KERNEL_STATUS=" + status))
                .prints("first: DEVICE_LOST", "(" + status + ")", "second: DEVICE_LOST");
    }

    @Test
    void aKernelThatTheOptimiserFailsOnIsLoadedUnoptimised() throws IOException {
        launchTwice(javaWithDriver(folder, "FAILING_LEVEL=1")).prints("first: ran", "second: ran");
    }

    @Test
    void aKernelThatCompilesAtNoLevelFailsWithTheFirstLog() throws IOException {
        launchTwice(javaWithDriver(folder, "FAILING_LEVEL=0")).prints("first: DRIVER", "ptxas failed at level 4");
    }

    @Test
    void aKernelThatTheWatchdogEndsHasARemedy() throws IOException {
        launchTwice(javaWithDriver(folder, "KERNEL_STATUS=702")).prints(
                "first: DEVICE_LOST", "CUDA_ERROR_LAUNCH_TIMEOUT (702)", "watchdog", "shorter submissions");
    }

    @ParameterizedTest
    @ValueSource(strings = {"libcuda.so", "libcuda.so.1"})
    void theToolkitsStubIsPassedOver(String name) throws IOException {
        Path stubs = folder.resolve("stubs");
        Path driver = folder.resolve("driver/libcuda.so.1");
        FakeLibraries.driver(stubs.resolve(name), STUB);
        FakeLibraries.driver(driver, "VERSION=12080");
        String path = stubs + File.pathSeparator + driver.getParent();
        launchTwice(javaOnPath(path)).prints("first: ran");
        // The report names the first libcuda that is mapped. Its self-test fails, since the fake runs no kernel.
        javaOnPath(path).with("-jar", JAR).exitsWith(1, "CUDA 12.8, " + driver.toRealPath(), "Fake card");
    }

    @Test
    void anEmptyFileThatAContainerRuntimeLeftIsPassedOver() throws IOException {
        Files.createFile(folder.resolve("libcuda.so.1"));
        FakeLibraries.driver(folder.resolve("driver/libcuda.so.1"));
        launchTwice(javaOnPath(folder + File.pathSeparator + folder.resolve("driver"))).prints("first: ran");
    }

    @Test
    void aStubAloneOnThePathLeavesTheMachinesOwnDriverOrIsNamed() throws IOException {
        String usual = Jdk.simulated().with("-jar", JAR).prints();
        String driverRow = usual.lines().filter(line -> line.startsWith("Driver ")).findFirst().orElseThrow();
        FakeLibraries.driver(folder.resolve("libcuda.so.1"), STUB);
        String path = folder + File.pathSeparator + System.getenv().getOrDefault("LD_LIBRARY_PATH", "");
        Command report = Jdk.simulated().environment("LD_LIBRARY_PATH", path).with("-jar", JAR);
        if (driverRow.endsWith("not found")) {
            report.prints("is not installed", folder.resolve("libcuda.so.1") + ": it is the CUDA toolkit's stub");
        } else {
            assertFalse(report.prints(driverRow).contains("stub"));
        }
    }
}
