package dev.cortado.internal.compile;

import dev.cortado.internal.Log;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;

/** Writes each kernel's PTX to the directory that {@code -Dcortado.dump} names. */
final class PtxDump {
    private PtxDump() {}

    static void writeIfAsked(Program program) {
        String directory = System.getProperty("cortado.dump");
        if (directory == null) {
            return;
        }
        try {
            Path root = Files.createDirectories(Path.of(directory));
            for (Map.Entry<String, String> module : program.modules().entrySet()) {
                String hash = HexFormat.of().toHexDigits(module.getValue().hashCode());
                Files.writeString(root.resolve(module.getKey() + "-" + hash + ".ptx"), module.getValue());
            }
        } catch (IOException | InvalidPathException e) {
            Log.LOGGER.log(Level.WARNING, "cannot write PTX to " + directory, e);
        }
    }
}
