package dev.cortado.bench;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Base64;

/** Objects as lines of a worker's standard output, which the JVM and the driver may write to as well. */
final class Messages {
    private static final String PREFIX = "@";

    private Messages() {}

    static void send(Serializable message) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(message);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        System.out.println(PREFIX + Base64.getEncoder().encodeToString(bytes.toByteArray()));
    }

    /** The object that was sent, or the line itself if it is no message. */
    static Object read(String line) {
        if (!line.startsWith(PREFIX)) {
            return line;
        }
        try (ObjectInputStream in = new ObjectInputStream(
                new ByteArrayInputStream(Base64.getDecoder().decode(line.substring(PREFIX.length()))))) {
            return in.readObject();
        } catch (IOException | ClassNotFoundException | IllegalArgumentException cutShort) {
            return line;
        }
    }
}
