package dev.cortado.packaging;

import dev.cortado.GpuExecutor;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;

/** The files that the scenarios are made of. */
final class Artifacts {
    static final Path JAR = locationOf(GpuExecutor.class);
    static final Path SCENARIOS = locationOf(Probe.class);
    static final String CLASS_PATH = JAR + File.pathSeparator + SCENARIOS;

    private Artifacts() {}

    /** Copies a resource into a folder, and returns the file. */
    static Path unpack(String resource, Path folder) throws IOException {
        Path file = Files.createDirectories(folder).resolve(Path.of(resource).getFileName().toString());
        try (InputStream contents = Artifacts.class.getResourceAsStream("/" + resource)) {
            Files.copy(contents, file);
        }
        return file;
    }

    static Path unpackNativeLibrary(Path folder) throws IOException {
        String arch = System.getProperty("os.arch").replace("amd64", "x86_64");
        return unpack("dev/cortado/native/linux-" + arch + "/libcortado.so", folder);
    }

    private static Path locationOf(Class<?> type) {
        return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
    }
}
