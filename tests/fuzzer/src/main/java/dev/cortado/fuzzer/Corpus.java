package dev.cortado.fuzzer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** Programs compiled ahead into a zip file, so that a GPU host spends no time in javac. */
final class Corpus {
    private Corpus() {}

    static void write(Path file, long first, int count) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file))) {
            for (long[] seeds : Campaign.batches(first, count)) {
                for (Map.Entry<String, byte[]> entry : Campaign.compile(seeds).entrySet()) {
                    zip.putNextEntry(new ZipEntry(entry.getKey()));
                    zip.write(entry.getValue());
                }
            }
        }
    }

    static Map<String, byte[]> read(Path file) throws IOException {
        Map<String, byte[]> classes = new HashMap<>();
        try (ZipInputStream zip = new ZipInputStream(Files.newInputStream(file))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                classes.put(entry.getName(), zip.readAllBytes());
            }
        }
        if (classes.isEmpty()) {
            throw new IOException(file + " holds no programs");
        }
        return classes;
    }
}
