package dev.cortado.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cortado.GpuException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Loads the native library from {@code dev/cortado/native/OS-ARCH/} on the class path, or from the file that {@code
 * -Dcortado.library} names. Every failure says what to do about it.
 */
public final class NativeLibrary {
    private static final String FILE_NAME = System.mapLibraryName("cortado");
    private static final String BUILD_ONE =
            "Build it from source on this machine, and name the file in -Dcortado.library";
    private static final String MOVE_IT =
            "Name a folder that is writable and not mounted noexec in -Dcortado.tmpdir, or unpack " + FILE_NAME
                    + " from the jar and name it in -Dcortado.library";

    /** A process in another container cannot tell that our copy is in use, and may sweep it away. */
    private static final int ATTEMPTS = 5;

    // Loading is tried once, so its failure is kept as the cause of every later one.
    @SuppressWarnings("StaticAssignmentOfThrowable")
    private static final @Nullable Throwable PROBLEM = tryLoad();

    private NativeLibrary() {}

    private interface Contents {
        InputStream open() throws IOException;
    }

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

    /** Returns the name of this platform's folder, such as {@code linux-x86_64}. */
    public static String platform() {
        String os = System.getProperty("os.name", "unknown").toLowerCase(Locale.ROOT).split(" ", 2)[0];
        String arch = System.getProperty("os.arch", "unknown");
        return os + "-" + (arch.equals("amd64") ? "x86_64" : arch);
    }

    private static @Nullable Throwable tryLoad() {
        try {
            String override = System.getProperty("cortado.library");
            if (override == null) {
                loadCopy(NativeLibrary::openResource);
            } else {
                loadOverride(Path.of(override).toAbsolutePath());
                requireOurVersion(override);
            }
            return null;
        } catch (IllegalCallerException e) {
            Module module = NativeLibrary.class.getModule();
            String name = module.isNamed() ? module.getName() : "ALL-UNNAMED";
            return new IllegalStateException("native access is denied. Run with --enable-native-access=" + name, e);
        } catch (UnsatisfiedLinkError | RuntimeException e) {
            return e;
        }
    }

    private static InputStream openResource() {
        InputStream library =
                NativeLibrary.class.getResourceAsStream("/dev/cortado/native/" + platform() + "/" + FILE_NAME);
        if (library == null) {
            throw failure("Cortado has no native library for " + platform(), BUILD_ONE, null);
        }
        return library;
    }

    /** A library file can belong to one class loader only, so any other takes a copy. */
    private static void loadOverride(Path file) {
        if (!Files.isRegularFile(file)) {
            throw failure("-Dcortado.library names no file: " + file, "Correct it or leave it out", null);
        }
        try {
            System.load(file.toString());
        } catch (UnsatisfiedLinkError e) {
            if (!String.valueOf(e.getMessage()).contains("another classloader")) {
                throw failure("cannot load " + e.getMessage(), "Keep it off noexec mounts. " + BUILD_ONE, e);
            }
            loadCopy(() -> Files.newInputStream(file));
        }
    }

    /** Entry points and messages change between versions, and a mismatch could crash the JVM. */
    private static void requireOurVersion(String file) {
        String remedy = "Unpack " + FILE_NAME + " from this jar again";
        String theirs;
        try {
            theirs = version();
        } catch (UnsatisfiedLinkError e) {
            throw failure("-Dcortado.library names " + file + ", which is not Cortado's library", remedy, e);
        }
        String ours = expectedVersion();
        if (!theirs.equals(ours)) {
            throw failure(file + " is from Cortado " + theirs + ", and the classes are from " + ours, remedy, null);
        }
    }

    private static native String version();

    /** Returns the classes' version. It is a resource, since a fat jar keeps neither manifest nor module descriptor. */
    public static String expectedVersion() {
        try (InputStream text = NativeLibrary.class.getResourceAsStream("version.txt")) {
            return new String(Objects.requireNonNull(text, "the jar lacks version.txt").readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void loadCopy(Contents contents) {
        Path parent = Path.of(System.getProperty("cortado.tmpdir", System.getProperty("java.io.tmpdir")));
        for (int attempt = 1; ; attempt++) {
            try (InputStream library = contents.open(); Extraction copy = Extraction.in(parent, FILE_NAME)) {
                copy.write(library);
                link(copy.file(), parent);
                return;
            } catch (IOException e) {
                if (!(e instanceof NoSuchFileException) || attempt == ATTEMPTS) {
                    throw failure("the native library cannot be unpacked in " + parent + " (" + e + ")", MOVE_IT, e);
                }
            }
        }
    }

    private static void link(Path file, Path parent) throws NoSuchFileException {
        try {
            System.load(file.toString());
        } catch (UnsatisfiedLinkError e) {
            boolean mayRun = Files.isExecutable(file);
            if (!Files.exists(file)) {
                throw new NoSuchFileException(file.toString());
            }
            if (!mayRun) {
                throw failure("the native library cannot run from " + parent + ", which is noexec", MOVE_IT, e);
            }
            String detail = Objects.toString(e.getMessage(), "").replace(file + ": ", "");
            throw failure("the native library does not suit this system (" + detail + ")",
                    "The packaged one needs glibc 2.28 or later. " + BUILD_ONE, e);
        }
    }

    private static UnsatisfiedLinkError failure(String problem, String remedy, @Nullable Throwable cause) {
        UnsatisfiedLinkError failure = new UnsatisfiedLinkError(problem + ". " + remedy);
        failure.initCause(cause);
        return failure;
    }
}
