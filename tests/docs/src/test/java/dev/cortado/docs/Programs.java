package dev.cortado.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuExecutor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Compiled snippets, ready to run. */
final class Programs {
    private final ClassLoader loader;

    Programs(List<Program> programs, Path classes) throws IOException {
        Javac.compile(programs, classes);
        loader = new URLClassLoader(new URL[] {classes.toUri().toURL()}, getClass().getClassLoader());
    }

    /** Runs the snippet's statements, main method or tests, and compares what they print with the page. */
    void run(Program program) throws Throwable {
        Thread thread = Thread.currentThread();
        ClassLoader outerLoader = thread.getContextClassLoader();
        PrintStream outerOutput = System.out;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        // Spark finds a task's classes through this loader.
        thread.setContextClassLoader(loader);
        System.setOut(new PrintStream(printed, true, UTF_8));
        try {
            run(loader.loadClass(program.className()), Line.join(program.snippet().lines()).contains("@Test"));
        } catch (InvocationTargetException e) {
            throw e.getCause();
        } finally {
            System.setOut(outerOutput);
            thread.setContextClassLoader(outerLoader);
        }
        String expected = program.snippet().output();
        if (expected != null) {
            assertEquals(withoutPlaces(expected), withoutPlaces(printed.toString(UTF_8)), "what the snippet prints");
        }
    }

    private static void run(Class<?> type, boolean hasTests) throws Exception {
        try (GpuExecutor gpu = GpuExecutor.open()) {
            Fragment.gpu = gpu;
            if (hasTests) {
                runTests(type);
            }
            if (Fragment.class.isAssignableFrom(type)) {
                ((Fragment) type.getConstructor().newInstance()).runSnippet();
            } else if (!hasTests) {
                type.getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            }
        }
    }

    private static void runTests(Class<?> type) {
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
        Stream.concat(Stream.of(type), Arrays.stream(type.getDeclaredClasses()))
                .forEach(candidate -> request.selectors(DiscoverySelectors.selectClass(candidate)));
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        LauncherFactory.create().execute(request.build(), listener);
        TestExecutionSummary summary = listener.getSummary();
        for (TestExecutionSummary.Failure failure : summary.getFailures()) {
            throw new AssertionError(failure.getTestIdentifier().getDisplayName() + " failed", failure.getException());
        }
        assertTrue(summary.getTestsSucceededCount() > 0, "none of the snippet's tests ran");
    }

    /** A fragment's class, file and lines depend on where the reader puts it. */
    private static String withoutPlaces(String text) {
        return text.replaceAll("(?m)^\\s+in \\S+\\(\\w+\\.java:\\d+\\)\n?", "")
                .replaceAll("\\w+\\.java:\\d+", "FILE:LINE")
                .replaceAll("\\b(Snippet\\d+|Tutorial)\\.", "CLASS.")
                .strip();
    }
}
