package dev.cortado.packaging;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Where the native library is unpacked, and that nothing stays there. */
class ExtractionTest {
    @TempDir
    Path folder;

    private Process paused;

    @AfterEach
    void endThePausedJvm() {
        if (paused != null) {
            paused.destroyForcibly();
        }
    }

    @Test
    void manyJvmsStartTogetherAndLeaveNothing() throws IOException {
        List<CompletableFuture<Void>> jvms = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            jvms.add(CompletableFuture.runAsync(
                    () -> start("-Djava.io.tmpdir=" + folder), jvm -> new Thread(jvm).start()));
        }
        jvms.forEach(CompletableFuture::join);
        assertEquals(Set.of(), entriesOf(folder));
    }

    @Test
    void theChosenFolderIsMadeIfNeedBe() throws IOException {
        Path chosen = folder.resolve("new/place");
        start("-Djava.io.tmpdir=/proc", "-Dcortado.tmpdir=" + chosen);
        assertEquals(Set.of(), entriesOf(chosen));
    }

    @Test
    void aCopyIsPrivateAndStaysUntilItsProcessIsKilled() throws IOException, InterruptedException {
        Path copy = pauseWhileUnpacking();
        assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(copy)));
        start("-Dcortado.tmpdir=" + folder);
        paused.destroyForcibly().waitFor();
        assertTrue(Files.size(copy.resolve("libcortado.so")) > 0);
        start("-Dcortado.tmpdir=" + folder);
        assertEquals(Set.of(), entriesOf(folder));
    }

    @Test
    void anOldCopyIsSweptThoughItsProcessIdIsInUseAndItsOwnerStartsAgain() throws IOException {
        Files.setLastModifiedTime(pauseWhileUnpacking(), FileTime.from(Instant.now().minus(Duration.ofHours(1))));
        start("-Dcortado.tmpdir=" + folder);
        assertEquals(Set.of(), entriesOf(folder));
        paused.getOutputStream().close();
        assertTrue(paused.inputReader().lines().anyMatch("available: true"::equals));
        assertEquals(Set.of(), entriesOf(folder));
    }

    @Test
    void theSweepTouchesNothingElse(@TempDir Path elsewhere) throws IOException {
        String dead = "cortado-native-999999999-";
        Path linked = Files.createFile(elsewhere.resolve("libcortado.so"));
        Files.createSymbolicLink(folder.resolve(dead + 1), elsewhere);
        Path notes = Files.createFile(Files.createDirectory(folder.resolve(dead + 2)).resolve("notes.txt"));
        Files.createDirectory(folder.resolve("cortado-native-builds"));
        Set<Path> before = entriesOf(folder);
        start("-Dcortado.tmpdir=" + folder);
        assertEquals(before, entriesOf(folder));
        assertTrue(Files.exists(linked) && Files.exists(notes));
    }

    private static void start(Object... options) {
        Jdk.simulated().with(options).with("-cp", Artifacts.CLASS_PATH, Probe.class.getName()).prints("ran: [0, 1, 4");
    }

    /** Returns the folder that is being unpacked into. */
    private Path pauseWhileUnpacking() throws IOException {
        paused = Jdk.simulated()
                .with("-Dcortado.tmpdir=" + folder, "-cp", Artifacts.SCENARIOS)
                .with(PausedStart.class.getName(), Artifacts.JAR)
                .start();
        BufferedReader output = paused.inputReader();
        assertTrue(output.lines().anyMatch("unpacking"::equals));
        assertEquals(1, entriesOf(folder).size());
        return entriesOf(folder).iterator().next();
    }

    private static Set<Path> entriesOf(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.collect(Collectors.toSet());
        }
    }
}
