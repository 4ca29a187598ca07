package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A refusal leads with the user's own line, and asks for no change to code in someone else's jar. */
class BlameTest extends DeviceTest {
    private static final String LIBRARY_ADVICE = "That is library code. Call it before submitting and pass its result"
            + " in, call it on the result, or do the same work in code of your own.";

    private final int[] a = in.ints(N);

    @TempDir
    Path directory;

    /** Returns an instance of a copy of the class, loaded from a jar of its own. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private <T> T fromAJar(Class<?> type) throws IOException, ReflectiveOperationException {
        Path jar = directory.resolve(type.getSimpleName() + ".jar");
        String entry = type.getName().replace('.', '/') + ".class";
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar));
                InputStream file = type.getResourceAsStream("/" + entry)) {
            out.putNextEntry(new JarEntry(entry));
            file.transferTo(out);
        }
        ClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, type.getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                Class<?> known = findLoadedClass(name);
                return known != null ? known : name.equals(type.getName()) ? findClass(name) : type.getClassLoader()
                        .loadClass(name);
            }
        };
        return (T) loader.loadClass(type.getName()).getConstructor().newInstance();
    }

    /** Returns the first line of the refusal, with this file's line numbers left out. */
    private String refusalOf(GpuSupplier<?> work) {
        String message = assertThrows(GpuException.class, () -> gpu.submit(work).get()).getMessage();
        assertTrue(gpu.explain(work).toString().endsWith(message), message);
        return message.lines().findFirst().orElseThrow().replaceAll("BlameTest.java:\\d+", "BlameTest.java");
    }

    @Test
    void aLibrarysObstacleIsPutDownToTheCall() throws Exception {
        Vendor.Api library = fromAJar(Vendor.Library.class);
        assertEquals(
                "BlameTest.java: within Library.depthOf, at Vendor.java:31, Library.depth is recursive, and no parallel"
                        + " loop is around it or inside it. Call it from a loop over many inputs, or rewrite the"
                        + " recursion as a loop.",
                refusalOf(() -> library.depthOf(a)));
    }

    @Test
    void theSameCodeInTheUsersOwnDirectoryIsToBeRewritten() {
        assertEquals(
                "Vendor.java:31: Library.depth is recursive, and no parallel loop is around it or inside it. Call it"
                        + " from a loop over many inputs, or rewrite the recursion as a loop.",
                refusalOf(() -> new Vendor.Library().depthOf(a)));
    }

    @Test
    void theUsersLambdaWithinALibrarysLoopIsTheUsers() throws Exception {
        Vendor.Api library = fromAJar(Vendor.Library.class);
        String refusal = refusalOf(() -> library.sum(N, i -> (int) System.nanoTime()));
        assertTrue(refusal.matches("BlameTest.java: System.nanoTime cannot .* Call it before .*"), refusal);
        GpuSupplier<Integer> sum = () -> library.sum(N, i -> a[i]);
        String report = gpu.explain(sum).toString();
        assertTrue(report.matches("(?s).*kernel \\S+ at BlameTest.java:\\d+ \\(in Library.sum.*"), report);
    }

    @Test
    void adviceAboutTheArgumentsIsStillGiven() throws Exception {
        Vendor.Api library = fromAJar(Vendor.Library.class);
        int[] same = a;
        String refusal = refusalOf(() -> {
            library.shift(a, same);
            return null;
        });
        assertTrue(refusal.matches("BlameTest.java: within Library.shift, .* Pass separate arrays."), refusal);
    }

    @Test
    void theJdkIsALibrary() {
        String refusal = refusalOf(() -> {
            Arrays.setAll(a, i -> i == 0 ? 1 : a[i - 1] * a[i - 1] + 1);
            return null;
        });
        assertTrue(refusal.startsWith("BlameTest.java: within Arrays.setAll, at Arrays.java:"), refusal);
        assertTrue(refusal.endsWith(LIBRARY_ADVICE), refusal);
    }

    @Test
    void arraycopyIsRefusedForItsArguments() {
        String refusal = refusalOf(() -> {
            System.arraycopy(a, 0, new long[3], a[0] & 1, a[1] & 1);
            return null;
        });
        assertTrue(refusal.matches("BlameTest.java: a value of type int.* Pass a value .*"), refusal);
    }

    @Test
    void theJarOfTheSubmittedWorkIsTheUsersEvenBehindAWrapper() throws Exception {
        Vendor.Api library = fromAJar(Vendor.Library.class);
        Supplier<GpuSupplier<Integer>> application = fromAJar(Vendor.Application.class);
        String expected = "Vendor.java:61: the device cannot lock an object that other threads can see. Remove";
        assertTrue(refusalOf(application.get()).startsWith(expected));
        assertTrue(refusalOf(library.wrap(application.get())).startsWith(expected));
    }

    @Test
    void everyLoopThatIsRefusedIsListed() {
        String message = refused(GpuException.Reason.LOOP_DEPENDENCE, () -> {
            int hash = 1;
            for (int value : a) hash = hash * hash + value;
            int other = 2;
            for (int value : a) other = other * other ^ value;
            return hash + other;
        }).getMessage();
        String expected = "(?s)BlameTest.java:\\d+: [^\n]*`hash`.*\nAlso BlameTest.java:\\d+: .*`other`.*";
        assertTrue(message.matches(expected), message);
    }

    @Test
    void aRefusalOfWhatIsCapturedHasTheWorksLine() {
        int[][] twice = {a, a};
        ToIntFunction<int[][]> clear = rows -> {
            for (int[] row : rows) Arrays.fill(row, 0);
            return 0;
        };
        String refusal = refusalOf(() -> clear.applyAsInt(twice));
        assertTrue(refusal.startsWith("BlameTest.java: a row of the int[][]"), refusal);
    }
}
