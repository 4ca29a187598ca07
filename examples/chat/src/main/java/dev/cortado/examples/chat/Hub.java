package dev.cortado.examples.chat;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** Fetches the files of a public model from a Hugging Face hub, unless a folder has them already. */
record Hub(URI model, Path folder, PrintStream progress) {
    private static final int TIMEOUT_MILLIS = 60_000;
    private static final int MEGABYTE = 1_000_000;

    /** {@code name} is such as {@code HuggingFaceTB/SmolLM2-135M-Instruct}. Returns its folder within {@code cache}. */
    static Path fetch(String endpoint, String name, Path cache, PrintStream progress) {
        Hub hub = new Hub(URI.create(endpoint + "/" + name + "/resolve/main/"), cache.resolve(name), progress);
        // The weights come last, so that having them means having all.
        if (!hub.has(Safetensors.SINGLE) && !hub.has(Safetensors.INDEX)) {
            hub.require("config.json");
            Config.read(hub.folder.resolve("config.json"));
            List.of("tokenizer.json", "tokenizer_config.json").forEach(hub::require);
            hub.fetch("chat_template.jinja");
            if (!hub.fetch(Safetensors.SINGLE)) {
                hub.require(Safetensors.INDEX);
            }
        }
        if (hub.has(Safetensors.INDEX)) {
            Safetensors.shards(hub.folder.resolve(Safetensors.INDEX)).forEach(hub::require);
        }
        return hub.folder;
    }

    private boolean has(String name) {
        return Files.exists(folder.resolve(name));
    }

    private void require(String name) {
        if (!fetch(name)) {
            throw new BadModel("there is no " + model.resolve(name));
        }
    }

    /** Returns false if the model has no such file. A file gets its name only once it is whole. */
    private boolean fetch(String name) {
        Path file = folder.resolve(name);
        if (Files.exists(file)) {
            return true;
        }
        try {
            HttpURLConnection connection = (HttpURLConnection) model.resolve(name).toURL().openConnection();
            connection.setConnectTimeout(TIMEOUT_MILLIS);
            connection.setReadTimeout(TIMEOUT_MILLIS);
            int status = connection.getResponseCode();
            if (status == HttpURLConnection.HTTP_NOT_FOUND) {
                return false;
            } else if (status != HttpURLConnection.HTTP_OK) {
                throw new IOException("the answer was " + status + "; the model may not exist, or need a login");
            }
            Files.createDirectories(folder);
            Path part = Files.createTempFile(folder, name, ".part");
            try {
                save(connection, name, part);
                Files.move(part, file, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(part);
            }
            return true;
        } catch (IOException e) {
            throw new BadModel("could not fetch " + model.resolve(name) + ": " + e, e);
        }
    }

    private void save(HttpURLConnection connection, String name, Path file) throws IOException {
        long size = connection.getContentLengthLong();
        long saved = 0;
        try (InputStream in = connection.getInputStream(); OutputStream out = Files.newOutputStream(file)) {
            for (byte[] chunk = in.readNBytes(MEGABYTE); chunk.length > 0; chunk = in.readNBytes(MEGABYTE)) {
                out.write(chunk);
                saved += chunk.length;
                progress.printf("\r%s: %.1f of %.1f MB", name, saved / 1e6, Math.max(size, saved) / 1e6);
                progress.flush();
            }
        } finally {
            progress.println();
        }
        if (saved < size) {
            throw new IOException("the connection ended after " + saved + " of " + size + " bytes");
        }
    }
}
