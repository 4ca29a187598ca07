package dev.cortado.packaging;

import static dev.cortado.packaging.Artifacts.JAR;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The ways of starting a Java program, on each JDK. */
class LaunchTest {
    private static final String SUCCESS = "The main job gave the JVM's answers.";

    @TempDir
    static Path folder;

    private static String path;

    /** The module neither exports nor opens its package. */
    @BeforeAll
    static void compileTheMainJob() throws IOException {
        Path source = Artifacts.unpack("com/example/MainJob.java", folder);
        Path crossed = Artifacts.unpack("CrossedArrays.java", folder);
        Path module = Files.writeString(folder.resolve("module-info.java"), "module job { requires dev.cortado; }");
        Path classes = folder.resolve("classes");
        String[] arguments = {"-source", "17", "-target", "17", "-Xlint:-options", "-p", JAR.toString(),
            "-d", classes.toString(), source.toString(), crossed.toString(), module.toString()};
        assertEquals(0, ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, arguments));
        path = JAR + File.pathSeparator + classes;
    }

    @ParameterizedTest
    @EnumSource
    void onTheClassPathWithNoOption(Jdk jdk) {
        jdk.java().with("-cp", path, "com.example.MainJob").prints(SUCCESS);
    }

    @ParameterizedTest
    @EnumSource
    void onTheModulePathWithOnlyJavaBaseAndNoWarning(Jdk jdk) {
        String output = jdk.java()
                .with("--enable-native-access=dev.cortado", "--limit-modules", "job")
                .with("-p", path, "-m", "job/com.example.MainJob")
                .prints(SUCCESS);
        assertFalse(output.contains("WARNING"), output);
    }

    @ParameterizedTest
    @EnumSource
    void onTheModulePathWorkThatFallsBackTakesItsTurnsAtSubmit(Jdk jdk) {
        jdk.java()
                .with("-Dcortado.device=none", "-p", path, "-m", "job/com.example.CrossedArrays")
                .prints("counted 600 and 600");
    }

    @ParameterizedTest
    @EnumSource
    void fromTheSourceLauncher(Jdk jdk, @TempDir Path root) throws IOException {
        Path file = Artifacts.unpack("com/example/MainJob.java", root.resolve("com/example"));
        jdk.java().with("-cp", JAR, file).prints(SUCCESS);
    }

    @ParameterizedTest
    @CsvSource({"JDK_17, false", "JDK_17, true", "JDK_25, false", "JDK_25, true"})
    void fromJShell(Jdk jdk, boolean local, @TempDir Path home) throws IOException {
        Command jshell = jdk.tool("jshell").with("-J-Djava.util.prefs.userRoot=" + home, "--class-path", JAR);
        if (local) {
            // JShell 17 does not give its own class path to the local engine.
            List<String> path = jdk == Jdk.JDK_17 ? List.of("-J-Djava.class.path=" + JAR) : List.of();
            jshell.with("--execution", "local", "-J" + Jdk.deviceOption()).with(path.toArray());
        } else {
            jshell.with("-R" + Jdk.deviceOption());
        }
        jshell.with(Artifacts.unpack("session.jsh", home)).prints(
                "a method: 4999 + 4999 = 9998",
                "an inline loop and a record: Total[sum=24995000]",
                "a fault: java.lang.ArithmeticException: / by zero",
                "unchanged code is compiled once: true",
                "a method entered again gives the JVM's answer: true",
                "the device ran: true");
    }
}
