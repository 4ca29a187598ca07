package dev.cortado.internal.runtime;

import dev.cortado.GpuException;
import dev.cortado.GpuException.Kind;
import dev.cortado.internal.Failures;
import dev.cortado.internal.NativeLibrary;
import dev.cortado.internal.runtime.jni.Native;
import dev.cortado.internal.runtime.memory.Context;
import dev.cortado.internal.runtime.schedule.Failure;
import dev.cortado.internal.runtime.schedule.Watchdog;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The devices, driver and libraries that this process can use. */
public final class Devices {
    /** The simulator's ordinal. */
    public static final int SIMULATOR = -1;

    private Devices() {}

    /** What {@code GpuDevice} shows. */
    public record Description(int ordinal, String name, long memoryBytes, String computeCapability) {}

    /** Returns the GPUs, or none if anything that they need is missing. */
    public static List<Description> list() {
        try {
            requireEnabled();
            return IntStream.range(0, Native.deviceCount()).mapToObj(Devices::describe).toList();
        } catch (GpuException e) {
            return List.of();
        }
    }

    /** Returns why {@link #list()} is empty, if it is. */
    public static Optional<String> whyNone() {
        try {
            requireEnabled();
            Native.deviceCount();
            return Optional.empty();
        } catch (GpuException e) {
            return Optional.of(String.valueOf(missing(e).getMessage()));
        }
    }

    /** Describes the simulator, even where it cannot be loaded: opening it then says why. */
    public static Description simulator() {
        return NativeLibrary.problem() == null
                ? describe(SIMULATOR)
                : new Description(SIMULATOR, "Cortado simulator", 0, "0.0");
    }

    /** Returns the ordinal that stands for GPU {@code ordinal}, given {@code -Dcortado.device}. */
    public static int resolve(int ordinal) {
        return setting().equals("simulator") && ordinal == 0 ? SIMULATOR : ordinal;
    }

    /** Opens a device. If it is not there, the engine fails all work with the reason. */
    public static Engine open(int ordinal, Engine.Options options) {
        Context context = null;
        try {
            if (ordinal == SIMULATOR) {
                NativeLibrary.load();
            } else {
                requireEnabled();
            }
            // A class that failed to initialise for want of heap or stack would be lost for good, so that is done now.
            Failure.expected(Watchdog.stillStuck());
            context = new Context(ordinal, options.memoryLimit(), options.profiling(), libraryPath());
            return new Engine(options, context, null);
        } catch (GpuException e) {
            if (context != null) {
                context.release();
            }
            return new Engine(options, null, missing(e));
        }
    }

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
    private static @Nullable String libraryPath() {
        return System.getProperty("cortado.cuda.path");
    }

    private static Throwable missing(GpuException failure) {
        Throwable cause = failure.getCause();
        return failure.getKind() == Kind.NO_DEVICE && cause != null ? cause : failure;
    }

    private static Description describe(int ordinal) {
        long[] properties = Native.deviceProperties(ordinal);
        return new Description(ordinal, Native.deviceName(ordinal), properties[0], properties[1] + "." + properties[2]);
    }

    private static void requireEnabled() {
        if (setting().equals("none")) {
            throw Failures.of(Kind.NO_DEVICE, "GPUs are turned off by -Dcortado.device=none");
        }
        NativeLibrary.load();
    }

    private static String setting() {
        String setting = System.getProperty("cortado.device", "");
        if (!Set.of("", "cuda", "simulator", "none").contains(setting)) {
            throw new IllegalArgumentException("cortado.device is '" + setting + "'; use cuda, simulator or none");
        }
        return setting;
    }
}
