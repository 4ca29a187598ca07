package dev.cortado.packaging;

import static dev.cortado.packaging.Artifacts.CLASS_PATH;
import static dev.cortado.packaging.Artifacts.JAR;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The math libraries that are chosen are ones that both the driver and the card can run. All are fakes. */
class LibraryGenerationTest {
    private static final List<String> CUDNN_PARTS =
            List.of("graph", "ops", "cnn", "heuristic", "engines_precompiled", "engines_runtime_compiled");

    private Path folder;

    @BeforeEach
    void useTheRealPath(@TempDir Path temporary) throws IOException {
        folder = temporary.toRealPath();
    }

    private Path toolkit(int cuda, int cudnn) throws IOException {
        Path toolkit = folder.resolve("cuda-" + cuda + "-cudnn-" + cudnn);
        Path fake = toolkit.resolve("fake.so");
        FakeLibraries.mathLibrary(fake, "CUDA=" + cuda * 1000, "CUDNN=" + cudnn);
        Stream<String> names = Stream.of("libcublas.so." + cuda, "libcublasLt.so." + cuda, "libcufft.so." + (cuda - 1),
                "libcusparse.so.12", "libcudnn.so.9");
        Stream<String> parts = CUDNN_PARTS.stream().map(part -> "libcudnn_" + part + ".so.9");
        for (String name : Stream.concat(names, parts).toList()) {
            Files.copy(fake, toolkit.resolve(name));
        }
        return toolkit;
    }

    private Command java(int driverVersion, int capability, Path... toolkits) throws IOException {
        String path = Stream.of(toolkits).map(Path::toString).collect(Collectors.joining(File.pathSeparator));
        return FakeLibraries.javaWithDriver(folder, "VERSION=" + driverVersion, "CAPABILITY=" + capability)
                .with("-Dcortado.cuda.path=" + path);
    }

    /** The report names the first mapped file of each name, so a refused one must have been unloaded. */
    private static void reports(Command java, String... rows) {
        // The self-test fails, since the fake runs no kernel.
        java.with("-jar", JAR).exitsWith(1, rows);
    }

    @ParameterizedTest
    @CsvSource({"13000, 90, 12, 13", "13000, 75, 13, 13", "13000, 70, 13, 12", "12080, 90, 13, 12"})
    void theNewestThatCanRunIsChosen(int driver, int capability, int firstOnPath, int chosen) throws IOException {
        Path first = toolkit(firstOnPath, 91_002);
        Path second = toolkit(firstOnPath == 13 ? 12 : 13, 91_002);
        Path expected = chosen == firstOnPath ? first : second;
        reports(java(driver, capability, first, second),
                "cuBLAS          " + expected.resolve("libcublas.so." + chosen),
                "cuFFT           " + expected.resolve("libcufft.so." + (chosen - 1)),
                "cuSPARSE        " + expected.resolve("libcusparse.so.12"),
                "cuDNN           " + expected.resolve("libcudnn.so.9"));
    }

    @Test
    void aVoltaCardPassesOverACudnnThatDroppedIt() throws IOException {
        Path older = toolkit(12, 91_002);
        reports(java(13_000, 70, toolkit(12, 91_100), older), "cuDNN           " + older.resolve("libcudnn.so.9"));
    }

    @Test
    void aVoltaCardWithOnlyCuda13IsToldWhatItNeeds() throws IOException {
        Path toolkit = toolkit(13, 91_300);
        reports(java(13_000, 70, toolkit), "cuBLAS          not found", "cuSPARSE        not found");
        java(13_000, 70, toolkit).with("-cp", CLASS_PATH, MatrixProduct.class.getName()).prints(
                "LIBRARY_MISSING", "A Volta card needs CUDA 12's libraries", "libcublas.so.12");
    }
}
