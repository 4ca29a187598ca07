package dev.cortado.internal.report;

import dev.cortado.GpuDevice;
import dev.cortado.GpuException;
import dev.cortado.internal.NativeLibrary;
import dev.cortado.internal.runtime.Devices;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Prints what was found, and for what was not, the remedy. */
final class Inventory {
    private final PrintStream out;

    private Inventory(PrintStream out) {
        this.out = out;
    }

    static void print(List<GpuDevice> gpus, PrintStream out) {
        Inventory inventory = new Inventory(out);
        inventory.row("Cortado", NativeLibrary.expectedVersion());
        inventory.row("Java", Runtime.version() + ", " + System.getProperty("java.vendor"));
        inventory.row("Platform", NativeLibrary.platform());
        Throwable problem = NativeLibrary.problem();
        inventory.row("Native library", problem == null ? "loaded" : "not loaded: " + problem.getMessage());
        if (problem == null) {
            inventory.driver();
            inventory.devices(gpus);
            inventory.libraries();
        }
    }

    private void driver() {
        try {
            String cuda = Devices.driverCudaVersion();
            row("Driver", "CUDA " + cuda + ", " + loadedFile("libcuda.so"));
        } catch (GpuException e) {
            row("Driver", "not found");
        }
    }

    private void devices(List<GpuDevice> gpus) {
        Devices.whyNone().ifPresent(why -> row("Devices", "none: " + why));
        for (int ordinal = 0; ordinal < gpus.size(); ordinal++) {
            GpuDevice gpu = gpus.get(ordinal);
            row("Device " + ordinal, String.format(Locale.ROOT, "%s, compute capability %s, %.1f GiB",
                    gpu.name(), gpu.computeCapability(), gpu.memoryBytes() / (double) (1 << 30)));
        }
    }

    private void libraries() {
        Map<String, Optional<String>> libraries = Devices.libraries();
        libraries.forEach((name, file) -> row(name, file.map(Inventory::loadedFile).orElse("not found")));
        if (libraries.containsValue(Optional.<String>empty())) {
            row("", "Only library calls need these. Name their folder in -Dcortado.cuda.path, or set CUDA_HOME.");
        }
    }

    /** Asks Linux which file a library came from, since its full name holds the release. */
    private static String loadedFile(String library) {
        String name = "/" + Path.of(library).getFileName();
        try {
            return Files.readAllLines(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1).stream()
                    .filter(mapping -> mapping.contains(name))
                    .map(mapping -> mapping.substring(mapping.indexOf('/')))
                    .findFirst()
                    .orElse(library);
        } catch (IOException e) {
            return library;
        }
    }

    private void row(String subject, String finding) {
        out.printf("%-15s %s%n", subject, finding);
    }
}
