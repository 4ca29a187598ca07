package dev.cortado.packaging;

import static dev.cortado.packaging.Artifacts.CLASS_PATH;
import static dev.cortado.packaging.Artifacts.JAR;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whatever keeps Cortado from starting leaves the stand-in executor, with a remedy that works. */
class RemedyTest {
    private static final String RAN = "ran: [0, 1, 4, 9]";

    @TempDir
    Path folder;

    private static Command probe(Command java) {
        return java.with("-cp", CLASS_PATH, Probe.class.getName());
    }

    private static void standsIn(Command probe, String problem, String remedy) {
        probe.prints("NO_DEVICE: no CUDA device available", problem, remedy, "fell back: [0, 1, 4, 9]");
    }

    @ParameterizedTest
    @CsvSource({"noexec, 'which is noexec'", "ro, cannot be unpacked in"})
    void aTemporaryFolderThatIsMounted(String option, String problem, @TempDir Path other) throws IOException {
        // The mount is seen only by the process that it is made for.
        Object[] mounted = {"unshare", "--map-root-user", "--mount", "sh", "-c",
            "mount -t tmpfs -o " + option + " tmpfs \"$0\" && exec \"$@\"", folder};
        assumeTrue(new Command("true").under(mounted).works(), "this user cannot make a mount namespace");
        String temporary = "-Djava.io.tmpdir=" + folder;
        standsIn(probe(Jdk.simulated().with(temporary)).under(mounted), problem, "-Dcortado.tmpdir");
        probe(Jdk.simulated().with(temporary, "-Dcortado.tmpdir=" + other)).under(mounted).prints(RAN);
        String unpacked = "-Dcortado.library=" + Artifacts.unpackNativeLibrary(other);
        probe(Jdk.simulated().with(temporary, unpacked)).under(mounted).prints(RAN);
    }

    @Test
    void aFolderThatCannotBeMade() throws IOException {
        Path belowAFile = Files.createFile(folder.resolve("file")).resolve("folder");
        Command java = Jdk.simulated().with("-Dcortado.tmpdir=" + belowAFile);
        standsIn(probe(java), "unpacked in " + belowAFile, "writable");
    }

    @Test
    void deniedNativeAccess() {
        String deny = "--illegal-native-access=deny";
        String remedy = "--enable-native-access=ALL-UNNAMED";
        standsIn(probe(Jdk.JDK_25.java().with(deny)), "native access is denied", remedy);
        probe(Jdk.JDK_25.java().with(deny, remedy)).prints(RAN);
        Jdk.JDK_25.java().with(deny, "-p", JAR, "-m", "dev.cortado").exitsWith(1, "--enable-native-access=dev.cortado");
    }

    @ParameterizedTest
    @CsvSource({
        "VERSION=11080,   'too old: it supports CUDA 11.8',  Install driver 525 or later",
        "NO_GRAPHS,       has no cuStreamBeginCapture_v2,    Install driver 525 or later",
        "INIT_STATUS=803, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, Reboot",
        "INIT_STATUS=100, CUDA_ERROR_NO_DEVICE,              CUDA_VISIBLE_DEVICES",
        "INIT_STATUS=987, cuInit failed,                     an unknown status (987)",
    })
    void aDriverThatCannotServe(String setting, String problem, String remedy) throws IOException {
        standsIn(probe(FakeLibraries.javaWithDriver(folder, setting)), problem, remedy);
    }

    @Test
    void aNamedLibraryMustBeOfTheSameVersion() throws IOException {
        Command java = Jdk.simulated().with("-Dcortado.library=" + Artifacts.unpackNativeLibrary(folder));
        Path newer = Files.createDirectories(folder.resolve("dev/cortado/internal"));
        Files.writeString(newer.resolve("version.txt"), "99.0.0");
        standsIn(java.with("-cp", folder + File.pathSeparator + CLASS_PATH, Probe.class.getName()),
                "the classes are from 99.0.0", "from this jar again");
        Path foreign = Path.of(System.getProperty("java.home"), "lib", System.mapLibraryName("management"));
        standsIn(probe(Jdk.simulated().with("-Dcortado.library=" + foreign)), "not Cortado's library", "Unpack");
    }

    @Test
    void aPlatformWithNoLibrary() {
        standsIn(probe(Jdk.simulated().with("-Dos.arch=riscv64")), "no native library for linux-riscv64", "Build it");
    }

    @Test
    void anotherPlatformsLibraryIsFoundOnTheClassPathAndMustSuit() throws IOException {
        Path library = Artifacts.unpackNativeLibrary(folder.resolve("dev/cortado/native/linux-riscv64"));
        Command probe = Jdk.simulated()
                .with("-Dos.arch=riscv64", "-cp", CLASS_PATH + File.pathSeparator + folder, Probe.class.getName());
        probe.prints(RAN);
        Files.writeString(library, "not a library");
        standsIn(probe, "does not suit this system", "glibc 2.28");
    }
}
