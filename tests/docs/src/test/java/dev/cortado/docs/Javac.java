package dev.cortado.docs;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Compiles programs against the tests' class path, and reports errors at their lines on the pages. */
final class Javac {
    private Javac() {}

    private static final class Source extends SimpleJavaFileObject {
        final Program program;

        Source(Program program) {
            super(URI.create("snippet:///" + program.className().replace('.', '/') + ".java"), Kind.SOURCE);
            this.program = program;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return Line.join(program.source());
        }
    }

    static void compile(List<Program> programs, Path classes) throws IOException {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        List<String> options = List.of("-g", "-proc:none", "-source", "17", "-d", classes.toString());
        try (StandardJavaFileManager files = javac.getStandardFileManager(null, null, null)) {
            List<Source> sources = programs.stream().map(Source::new).toList();
            if (!javac.getTask(null, files, diagnostics, options, null, sources).call()) {
                throw new AssertionError(diagnostics.getDiagnostics().stream()
                        .filter(diagnostic -> diagnostic.getKind() == Diagnostic.Kind.ERROR)
                        .map(Javac::describe)
                        .collect(Collectors.joining("\n", "", "\nA fragment's context is in tests/docs/context.")));
            }
        }
    }

    private static String describe(Diagnostic<? extends JavaFileObject> error) {
        String message = error.getMessage(Locale.ROOT);
        if (error.getSource() instanceof Source source && error.getLineNumber() > 0) {
            Line line = source.program.source().get((int) error.getLineNumber() - 1);
            return line.origin() + ", in the snippet at " + source.program.snippet().origin() + ": " + message;
        }
        return message;
    }
}
