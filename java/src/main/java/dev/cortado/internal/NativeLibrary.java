package dev.cortado.internal;

import dev.cortado.GpuException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Loads the native library from the class path, or from the file that {@code -Dcortado.library} names. */
public final class NativeLibrary {
    // Loading is tried once, so its failure is kept as the cause of every later one.
    @SuppressWarnings("StaticAssignmentOfThrowable")
    private static final @Nullable Throwable PROBLEM = tryLoad();

    private NativeLibrary() {}

    /**
     * Makes sure that the library is loaded.
     *
     * @throws GpuException of kind {@code NO_DEVICE}, with a cause that says why it cannot be
     */
    public static void load() {
        if (PROBLEM != null) {
            throw Failures.of(GpuException.Kind.NO_DEVICE, "no CUDA device available", null, null, PROBLEM);
        }
    }

    /** Returns why the library cannot be loaded, or null once it is. */
    public static @Nullable Throwable problem() {
        return PROBLEM;
    }

    private static @Nullable Throwable tryLoad() {
        try {
            String override = System.getProperty("cortado.library");
            if (override == null) {
                loadFromClassPath();
            } else {
                System.load(Path.of(override).toAbsolutePath().toString());
            }
            return null;
        } catch (IllegalCallerException e) {
            Module module = NativeLibrary.class.getModule();
            String name = module.isNamed() ? module.getName() : "ALL-UNNAMED";
            return new IllegalStateException("native access is denied; run with --enable-native-access=" + name, e);
        } catch (IOException | UnsatisfiedLinkError | RuntimeException e) {
            return e;
        }
    }

    /** A library file can belong to one class loader only, so each loader extracts a copy of its own. */
    private static void loadFromClassPath() throws IOException {
        String name = System.mapLibraryName("cortado");
        String resource = "/dev/cortado/native/" + platform() + "/" + name;
        try (InputStream library = NativeLibrary.class.getResourceAsStream(resource)) {
            if (library == null) {
                throw new FileNotFoundException("Cortado has no native library for " + platform());
            }
            Path directory = Files.createTempDirectory("cortado");
            Path file = directory.resolve(name);
            try {
                Files.copy(library, file);
                System.load(file.toAbsolutePath().toString());
            } finally {
                // A loaded library stays mapped after its file is gone.
                Files.deleteIfExists(file);
                Files.delete(directory);
            }
        }
    }

    private static String platform() {
        String os = System.getProperty("os.name", "unknown").toLowerCase(Locale.ROOT).split(" ", 2)[0];
        String arch = System.getProperty("os.arch", "unknown");
        return os + "-" + (arch.equals("amd64") ? "x86_64" : arch);
    }
}
