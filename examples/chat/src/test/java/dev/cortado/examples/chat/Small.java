package dev.cortado.examples.chat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A seeded model that the simulator runs quickly. It has shared keys, stretched rotations and its own classifier. */
final class Small {
    static final Config CONFIG =
            new Config(32, 64, 2, 4, 2, 16, 96, 64, 1e-5f, 1000, new Config.Stretch(8, 1, 4, 32), false);

    private Small() {}

    static Path write(Path parent, String type, int shards) throws IOException {
        Path folder = Files.createTempDirectory(parent, type);
        new SeededModel(CONFIG, type, shards).write(folder);
        return folder;
    }

    /** Writes the folder from which {@code small.json} is made. */
    public static void main(String[] args) throws IOException {
        System.out.println(write(Path.of(args[0]), "BF16", 3));
    }
}
