package dev.cortado.packaging;

import static dev.cortado.packaging.Artifacts.CLASS_PATH;
import static dev.cortado.packaging.Artifacts.JAR;
import static dev.cortado.packaging.FakeLibraries.javaWithDriver;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A card works with the driver's memory pools or without them. {@code rust/cuda/tests} checks the order of reuse. */
class MemoryPoolTest {
    private static final String SETTING = "CORTADO_MEMORY_POOLS";

    @TempDir
    Path folder;

    private static Command roundTrips(Command java) {
        return java.with("-cp", CLASS_PATH, RoundTrips.class.getName());
    }

    private static void works(Command java) {
        roundTrips(java).prints("intact: true", "past the limit: OUT_OF_MEMORY", "afterwards: true");
    }

    /** The last says that it has pools, and then makes none. The card holds far less than is moved in all. */
    @ParameterizedTest
    @ValueSource(strings = {"POOLS=1", "POOLS=0", "POOL_STATUS=801"})
    void arraysSurviveAndTheLimitHolds(String card) throws IOException {
        works(javaWithDriver(folder, card, "MEMORY_MIB=16"));
    }

    @Test
    void poolsThatAreTurnedOffAreNotTouched() throws IOException {
        String broken = "POOL_STATUS=1";
        roundTrips(javaWithDriver(folder, broken)).environment(SETTING, "on").exitsWith(1, "cuMemPoolCreate failed");
        works(javaWithDriver(folder, broken).environment(SETTING, "off"));
    }

    @Test
    void aMisspeltSettingIsRefused() throws IOException {
        roundTrips(javaWithDriver(folder)).environment(SETTING, "no").exitsWith(1, SETTING + " is 'no'; use on or off");
    }

    @Test
    void aRealCardWorksWithPoolsTurnedOff() {
        assumeTrue(TestDevice.isGpu(), "there is no GPU");
        works(Jdk.current().environment(SETTING, "off"));
        Jdk.current().environment(SETTING, "off").with("-jar", JAR, "--require-gpu").prints("Self-test passed.");
    }
}
