package dev.cortado.packaging;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Builds fakes of NVIDIA's libraries. A setting is {@code NAME=VALUE}, for a macro that the C source describes. */
final class FakeLibraries {
    private FakeLibraries() {}

    /** Builds a driver in the folder, and returns a JVM that finds it first. */
    static Command javaWithDriver(Path folder, String... settings) throws IOException {
        driver(folder.resolve("libcuda.so.1"), settings);
        return javaOnPath(folder);
    }

    static Command javaOnPath(Object libraryPath) {
        return Jdk.current().with("-Dcortado.device=cuda").environment("LD_LIBRARY_PATH", libraryPath);
    }

    /** Whatever the file is called, its soname is the real driver's, as that of the toolkit's stub is. */
    static void driver(Path file, String... settings) throws IOException {
        compiler("driver.c", file, settings).with("-Wl,-soname,libcuda.so.1").prints();
    }

    static void mathLibrary(Path file, String... settings) throws IOException {
        compiler("library.c", file, settings).prints();
    }

    private static Command compiler(String resource, Path file, String... settings) throws IOException {
        assumeTrue(new Command("cc", "--version").works(), "there is no C compiler");
        Path folder = Files.createDirectories(file.getParent());
        Path source = Artifacts.unpack(resource, Files.createTempDirectory(folder, "source"));
        return new Command("cc", "-shared", "-fPIC", "-pthread", "-o", file, source)
                .with(Stream.of(settings).map("-D"::concat).toArray());
    }
}
