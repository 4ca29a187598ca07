package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.internal.NativeLibrary;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What of NVIDIA's is installed. Each query throws a {@link GpuException} if there is no native library to ask. */
public final class Installation {
    private Installation() {}

    /** Returns the newest CUDA that the driver supports, such as {@code 12.8}, or throws if there is no driver. */
    public static String driverCudaVersion() {
        NativeLibrary.load();
        int version = Native.driverVersion();
        return version / 1000 + "." + version % 1000 / 10;
    }

    /** Loads each math library as its first call would, and returns their files by their names. */
    public static Map<String, Optional<String>> libraries() {
        NativeLibrary.load();
        Map<String, Optional<String>> files = new LinkedHashMap<>();
        Native.findLibraries(libraryPath()).lines().map(line -> line.split(" ", 2)).forEach(
                parts -> files.put(parts[0], Optional.of(parts[1]).filter(file -> !file.isEmpty())));
        return files;
    }

    /** Returns the only directories in which to seek the libraries, or null for the usual ones. */
    static @Nullable String libraryPath() {
        return System.getProperty("cortado.cuda.path");
    }
}
