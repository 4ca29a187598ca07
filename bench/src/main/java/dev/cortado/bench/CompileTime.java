package dev.cortado.bench;

import dev.cortado.GpuSupplier;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.spi.ToolProvider;

/** Cortado's own time from bytecode to PTX, for a kernel of the usual size and for one ten times as long. */
final class CompileTime {
    private static final int USUAL_STATEMENTS = 30;
    private static final int SAMPLES = 7;

    /** Arithmetic, a branch, a checked load and an inner loop, in turn. Each takes a constant of its own. */
    private static final String[] STATEMENTS = {
        "x = x * %d + (y >>> 3);",
        "if ((x & 7) < (y & 7)) y ^= x + %d; else y -= x;",
        "y += table[(x + %d) & 255];",
        "f = f * 0.5f + (x %% %d);",
        "for (int k = 0; k < (y & 3); k++) x += k ^ %d;",
    };

    private CompileTime() {}

    static void run(Bench bench) {
        double usual = medianSeconds(bench, USUAL_STATEMENTS);
        double large = medianSeconds(bench, 10 * USUAL_STATEMENTS);
        bench.duration("bytecode to PTX, " + USUAL_STATEMENTS + " statements", usual, "", Double.NaN);
        bench.duration("bytecode to PTX, " + 10 * USUAL_STATEMENTS + " statements", large, "the row above", usual);
    }

    private static double medianSeconds(Bench bench, int statements) {
        try {
            Path directory = Files.createDirectories(Path.of("build", "compile-time", Integer.toString(statements)));
            Path source = Files.writeString(directory.resolve("Generated.java"), source(statements));
            String[] arguments = {"-g", "-proc:none", "-cp", System.getProperty("java.class.path"), source.toString()};
            if (ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, arguments) != 0) {
                throw new IllegalStateException("javac rejected " + source);
            }
            URL[] classPath = {directory.toUri().toURL()};
            double[] samples = new double[SAMPLES];
            Arrays.setAll(samples, i -> compileAfresh(bench, classPath));
            return Bench.median(samples);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A new class loader makes a new call site, which no cache has seen. */
    private static double compileAfresh(Bench bench, URL[] classPath) {
        try (URLClassLoader loader = new URLClassLoader(classPath, CompileTime.class.getClassLoader())) {
            GpuSupplier<?> work = (GpuSupplier<?>) loader.loadClass("Generated").getMethod("work").invoke(null);
            return Bench.seconds(() -> Bench.check(bench.gpu().explain(work).ptx().contains(".entry"), "no kernel"));
        } catch (IOException | ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String source(int statements) {
        StringBuilder body = new StringBuilder();
        for (int s = 0; s < statements; s++) {
            body.append(String.format(STATEMENTS[s % STATEMENTS.length], 2 * s + 3)).append('\n');
        }
        return """
                public class Generated {
                    public static dev.cortado.GpuSupplier<int[]> work() {
                        int[] a = new int[1024], table = new int[256];
                        return () -> kernel(a, table);
                    }

                    static int[] kernel(int[] a, int[] table) {
                        int[] out = new int[a.length];
                        for (int i = 0; i < a.length; i++) {
                            int x = a[i], y = i;
                            float f = x;
                            %s
                            out[i] = x + y + (int) f;
                        }
                        return out;
                    }
                }
                """.formatted(body);
    }
}
