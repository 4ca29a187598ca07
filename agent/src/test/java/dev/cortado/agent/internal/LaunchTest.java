package dev.cortado.agent.internal;

import static dev.cortado.agent.internal.ChildJvm.CLASS_PATH;
import static dev.cortado.agent.internal.ChildJvm.PROGRAMS;
import static dev.cortado.agent.internal.ChildJvm.agent;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuExecutor;
import dev.cortado.agent.programs.Annotated;
import dev.cortado.agent.programs.Isolated;
import dev.cortado.agent.programs.Overflow;
import dev.cortado.agent.programs.Pace;
import dev.cortado.agent.programs.Redefiner;
import dev.cortado.agent.programs.Rounding;
import dev.cortado.agent.programs.Versions;
import dev.cortado.testing.NeedsGpu;
import dev.cortado.testing.Shard;
import dev.cortado.testing.TestDevice;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.spi.ToolProvider;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The ways in which a JVM is started with the agent. */
class LaunchTest {
    private static final String LIBRARY = ChildJvm.locationOf(GpuExecutor.class);
    private static final String SQUARES = "[0, 1, 4, 9] 30\n";

    @TempDir
    Path directory;

    @Test
    void withoutPackagesOnlyMarkedMethodsAreTaken() throws IOException {
        Path file = directory.resolve("report.txt");
        ChildJvm child = ChildJvm.program(Annotated.class, agent("force,report=" + file));
        assertEquals(new ChildJvm(0, SQUARES, ""), child);
        ChildJvm report = new ChildJvm(0, "", Files.readString(file));
        report.assertReports("Annotated.marked", 1, "offloaded");
        report.assertReports("Annotated.instance", 1, "offloaded");
        report.assertReports("Annotated.locked", 0, "it is synchronized");
        assertFalse(report.err().contains("unmarked"));
    }

    @Test
    void aLoaderThatSharesNothingIsServedAndCanBeUnloaded() {
        ChildJvm child = ChildJvm.program(Isolated.class, agent("force,report"));
        assertEquals(SQUARES + "unloaded true\n", child.out());
        child.assertReports("Annotated.marked", 1, "offloaded");
    }

    @Test
    void optInsLetRoundingDifferBesideTheLibraryOnTheClassPath() {
        String[] classPath = {"-cp", CLASS_PATH + File.pathSeparator + LIBRARY};
        String options = "force,report,allow=regrouping:transcendentals:fastMath:libraries,packages=" + PROGRAMS;
        ChildJvm child = ChildJvm.program(Rounding.class, classPath[0], classPath[1], agent(options));
        assertEquals(ChildJvm.program(Rounding.class, classPath).out(), child.out());
        for (String method : List.of("Kernels.sum", "Kernels.fastSum", "Kernels.scatter", "Kernels.sines")) {
            child.assertReports(method, 1, "offloaded");
        }
        // A machine with a GPU need not have cuBLAS.
        assertTrue(child.offloaded("Rounding.product") == 1
                || (TestDevice.isGpu() && child.reportOn("Rounding.product").contains("failed: cuBLAS")), child.err());
    }

    @Test
    void aNamedModuleIsServedBesideItsOwnExecutor() throws IOException {
        Path module = Files.writeString(directory.resolve("module-info.java"), "module app { requires dev.cortado; }");
        Path main = Files.writeString(directory.resolve("Main.java"), """
                package app;
                import dev.cortado.*;
                import dev.cortado.ops.Blas;
                public class Main {
                    private static final int[] OFFSETS = {10, 20};
                    private static int[] ramp(int n) {
                        int[] out = new int[n];
                        for (int i = 0; i < n; i++) out[i] = i + OFFSETS[i % 2];
                        return out;
                    }
                    @GpuKernel static void grid(int[] a) { Grid.of(32).block(32).run(ctx -> a[ctx.globalIdx] = 1); }
                    @GpuKernel static void blas(float[] a) { Blas.sgemv(1, 1, 1, a, a, 0, new float[1]); }
                    public static void main(String[] args) {
                        grid(new int[32]);
                        blas(new float[1]);
                        try (GpuExecutor gpu = GpuExecutor.open()) {
                            System.out.println(ramp(4)[3] + " " + gpu.submit(() -> ramp(4)).get()[2]
                                    + " " + gpu.stats().kernelLaunches());
                        }
                    }
                }
                """);
        String classes = directory.resolve("classes").toString();
        assertEquals(0, ToolProvider.findFirst("javac").orElseThrow()
                .run(System.out, System.err, "-p", LIBRARY, "-d", classes, module.toString(), main.toString()));
        ChildJvm child = ChildJvm.java(agent("force,report,packages=app"), "--enable-native-access=dev.cortado",
                "-p", LIBRARY + File.pathSeparator + classes, "-m", "app/app.Main").succeeded();
        assertEquals("23 12 1\n", child.out());
        child.assertReports("Main.ramp", 1, "offloaded");
        child.assertReports("Main.grid", 0, "belongs in submitted work");
        child.assertReports("Main.blas", 0, "allow=libraries");
    }

    @Test
    void codeThatIsRedefinedIsNoLongerOffloaded() throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", Redefiner.class.getName());
        manifest.getMainAttributes().putValue("Can-Redefine-Classes", "true");
        Path jar = directory.resolve("redefiner.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        ChildJvm child = ChildJvm.program(
                Redefiner.class, agent("force,report,packages=" + PROGRAMS), "-javaagent:" + jar);
        assertEquals("[0, 1, 1, 1]\n[1, 1, 2, 3]\n", child.out());
        child.assertReports("Redefiner.picks", 1, "Callee has been redefined");
    }

    @Test
    void aClassFileThatIsNotTheLoadedOneIsNotCompiled() {
        ChildJvm child = ChildJvm.program(Versions.class, agent("force,report,packages=" + PROGRAMS));
        assertEquals("7\n", child.out());
        child.assertReports("Caller.total", 0, "Callee is not the one that it was loaded from");
    }

    @Test
    void callsOnAFullStackLeaveTheAgentWorking() {
        // The agent's check of the stack asks for least once C2 has compiled it, which these flags make sure of.
        ChildJvm child = ChildJvm.program(Overflow.class, "-Xbatch", "-XX:-TieredCompilation",
                agent("force,report,packages=" + PROGRAMS + ".Kernels"));
        assertEquals("2100 2100\n", child.out());
        assertTrue(child.err().startsWith("cortado-agent report"), child.err());
        int offloaded = child.offloaded("Kernels.increment");
        assertTrue(offloaded > 0 && offloaded < 700, child.err());
        child.assertReports("Kernels.triple", 1, "offloaded");
    }

    @Test
    void tinyAndCopyBoundCallsStayOnTheCpu() {
        ChildJvm child = ChildJvm.program(Pace.class, agent("report,packages=" + PROGRAMS));
        assertEquals("28 true\n", child.out());
        child.assertReports("Kernels.hot", 0, "too brief");
        child.assertReports("Kernels.increment", 0, "on the CPU");
    }

    @Test
    @NeedsGpu
    @Tag(Shard.WHOLE_CARD) // The agent times the card, and keeps to the CPU when others crowd it.
    void longCallsGoToTheGpuUnforced() {
        ChildJvm child = ChildJvm.start(List.of(agent("report,packages=" + PROGRAMS)), Pace.class, "20000");
        assertEquals(ChildJvm.start(List.of(), Pace.class, "20000").succeeded().out(), child.succeeded().out());
        assertTrue(child.offloaded("Kernels.gravitate") > 0, child.err());
    }

    @Test
    void aMistakeStopsTheJvmWithOneLine() {
        assertStopped("unknown option 'froce'", agent("froce"));
        assertStopped("the report cannot be written to", agent("report=" + directory.resolve("missing/report.txt")));
        assertStopped("the agent is given more than once", agent(""), agent("force"));
    }

    private static void assertStopped(String message, String... agents) {
        ChildJvm child = ChildJvm.start(List.of(agents), Annotated.class);
        assertEquals(new ChildJvm(1, "", child.err().lines().findFirst().orElse("") + "\n"), child);
        assertTrue(child.err().startsWith("cortado-agent: " + message), child.err());
    }

    @Test
    void theJarShowsTheApplicationOnlyItsOwnPackage() throws IOException {
        try (JarFile jar = new JarFile(ChildJvm.locationOf(Agent.class))) {
            List<String> files = jar.stream().filter(entry -> !entry.isDirectory()).map(ZipEntry::getName).toList();
            assertTrue(files.contains("dev/cortado/agent/internal/asm/ClassReader.class"));
            files.forEach(name -> assertTrue(name.matches("(META-INF|dev/cortado/agent)/.*"), name));
        }
    }
}
