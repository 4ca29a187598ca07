package dev.cortado.fuzzer;

import dev.cortado.GpuSupplier;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.StringWriter;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** Compiles programs in memory. An instance serves one thread. */
final class Javac {
    /** Javac rejected the source: a fault of the generator, or a step too far in shrinking. */
    static final class Rejected extends RuntimeException {
        private static final long serialVersionUID = 1;

        Rejected(String diagnostics) {
            super(diagnostics);
        }
    }

    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    private final JavaFileManager files = compiler.getStandardFileManager(null, null, null);

    /** The class files, by name. */
    Map<String, byte[]> compile(List<Program> programs) {
        Map<String, byte[]> classes = new TreeMap<>();
        StringWriter diagnostics = new StringWriter();
        List<String> options = List.of("-g", "-parameters", "-proc:none", "-nowarn", "-classpath", library());
        List<JavaFileObject> sources = programs.stream().map(Javac::source).toList();
        if (!compiler.getTask(diagnostics, writingTo(classes), null, options, null, sources).call()) {
            throw new Rejected(diagnostics.toString());
        }
        return classes;
    }

    private static String library() {
        try {
            return Path.of(GpuSupplier.class.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    private static JavaFileObject source(Program program) {
        URI uri = URI.create("memory:/" + Program.className(program.seed()) + ".java");
        return new SimpleJavaFileObject(uri, JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                return program.source();
            }
        };
    }

    private JavaFileManager writingTo(Map<String, byte[]> classes) {
        return new ForwardingJavaFileManager<>(files) {
            @Override
            public JavaFileObject getJavaFileForOutput(
                    Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                return output(name + kind.extension, classes);
            }
        };
    }

    private static JavaFileObject output(String name, Map<String, byte[]> classes) {
        return new SimpleJavaFileObject(URI.create("memory:/" + name), JavaFileObject.Kind.CLASS) {
            @Override
            public OutputStream openOutputStream() {
                return new ByteArrayOutputStream() {
                    @Override
                    public void close() {
                        classes.put(name, toByteArray());
                    }
                };
            }
        };
    }
}
