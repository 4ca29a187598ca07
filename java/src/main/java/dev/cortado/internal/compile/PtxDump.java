package dev.cortado.internal.compile;

import dev.cortado.internal.Log;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** Has each kernel's PTX written to the directory that {@code -Dcortado.dump} names, before its first launch. */
final class PtxDump {
    private PtxDump() {}

    static void startIfAsked() {
        String directory = System.getProperty("cortado.dump");
        if (directory == null) {
            return;
        }
        try {
            String root = Files.createDirectories(Path.of(directory)).toAbsolutePath().toString();
            NativeCompiler.dumpTo(new Wire.Writer().text(root).finish());
        } catch (IOException | InvalidPathException e) {
            Log.LOGGER.log(Level.WARNING, "cannot write PTX to " + directory, e);
        }
    }
}
