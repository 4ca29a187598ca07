package dev.cortado.packaging;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.testing.TestDevice;
import java.nio.file.Path;
import java.util.List;

/** A JDK that Cortado is tried on: this one, or the one that {@code -Dcortado.test.jdkN} names. */
enum Jdk {
    JDK_17(17),
    JDK_25(25);

    /** These JVMs live for a second, and many run. */
    private static final List<String> QUICK = List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");

    private final int release;

    Jdk(int release) {
        this.release = release;
    }

    /** The JVM that runs the tests, on the simulator: for what has nothing to do with the device. */
    static Command simulated() {
        return plainJava(Path.of(System.getProperty("java.home"))).with("-Dcortado.device=simulator");
    }

    /** The JVM that runs the tests, on their device. */
    static Command current() {
        return plainJava(Path.of(System.getProperty("java.home"))).with(deviceOption());
    }

    static String deviceOption() {
        return "-Dcortado.device=" + (TestDevice.isGpu() ? "cuda" : "simulator");
    }

    Command java() {
        return plainJava(home()).with(deviceOption());
    }

    Command tool(String name) {
        return new Command(home().resolve("bin").resolve(name)).with(QUICK.stream().map("-J"::concat).toArray());
    }

    private static Command plainJava(Path home) {
        return new Command(home.resolve("bin/java")).with(QUICK.toArray());
    }

    private Path home() {
        boolean isCurrent = Runtime.version().feature() == release;
        String home = System.getProperty(isCurrent ? "java.home" : "cortado.test.jdk" + release);
        assumeTrue(home != null, "JDK " + release + " is not installed");
        return Path.of(home);
    }
}
