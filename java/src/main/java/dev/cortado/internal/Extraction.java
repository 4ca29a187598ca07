package dev.cortado.internal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One copy of the native library, in a new folder that only this user can enter. It lasts until the library is loaded,
 * since that stays mapped. The folder is named after its process, so that the next can sweep up after one that was
 * killed meanwhile.
 */
final class Extraction implements AutoCloseable {
    private static final String PREFIX = "cortado-native-";

    /** Process ids are reused, in containers at every start. */
    private static final Duration LONGEST_LIFE = Duration.ofMinutes(1);

    private final Path folder;
    private final String fileName;

    private Extraction(Path folder, String fileName) {
        this.folder = folder;
        this.fileName = fileName;
    }

    static Extraction in(Path parent, String fileName) throws IOException {
        if (!Files.isDirectory(parent)) {
            Files.createDirectories(parent);
        }
        Path folder = Files.createTempDirectory(parent.toAbsolutePath(), PREFIX + ProcessHandle.current().pid() + "-");
        Extraction extraction = new Extraction(folder, fileName);
        extraction.sweep(parent.toAbsolutePath());
        return extraction;
    }

    Path file() {
        return folder.resolve(fileName);
    }

    void write(InputStream contents) throws IOException {
        Files.copy(contents, file());
        // Loading does not need this. It lets a noexec mount be told from other failures.
        file().toFile().setExecutable(true);
    }

    @Override
    public void close() {
        try {
            Files.deleteIfExists(file());
            Files.deleteIfExists(folder);
        } catch (IOException inUse) {
            // Some systems keep a loaded library's file. A later sweep takes it.
        }
    }

    private void sweep(Path parent) {
        try (DirectoryStream<Path> entries =
                Files.newDirectoryStream(parent, entry -> entry.getFileName().toString().startsWith(PREFIX))) {
            for (Path other : entries) {
                if (!other.equals(folder) && isAbandoned(other, Files.getOwner(folder))) {
                    new Extraction(other, fileName).close();
                }
            }
        } catch (IOException | DirectoryIteratorException unlistable) {
            // A folder may be writable without being readable, and loading needs no sweep.
        }
    }

    private static boolean isAbandoned(Path other, UserPrincipal user) {
        Matcher name = Pattern.compile(PREFIX + "(\\d{1,18})-\\d+").matcher(other.getFileName().toString());
        try {
            // Only its owner could swap a folder for a link between this test and the deletion.
            if (!name.matches()
                    || !Files.getOwner(other, NOFOLLOW_LINKS).equals(user)
                    || !Files.isDirectory(other, NOFOLLOW_LINKS)) {
                return false;
            }
            return ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()
                    || Files.getLastModifiedTime(other).toInstant().plus(LONGEST_LIFE).isBefore(Instant.now());
        } catch (IOException goneMeanwhile) {
            return false;
        }
    }
}
