package dev.cortado.docs;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A snippet as a source file. */
record Program(Snippet snippet, String packageName, String simpleName, List<Line> source) {
    private static final Pattern CLASS = Pattern.compile("(?m)^(?:public )?(?:final )?class (\\w+)");
    private static final Pattern METHOD = Pattern.compile("(?m)^\\w[^=(]* (\\w+)\\(");
    private static final List<Line> IMPORTS = Line.generated("""
            import static org.junit.jupiter.api.Assertions.*;
            import dev.cortado.*;
            import dev.cortado.ops.*;
            import java.nio.*;
            import java.time.*;
            import java.util.*;
            import java.util.concurrent.*;
            import java.util.stream.*;
            import org.junit.jupiter.api.Test;
            """);

    /**
     * Returns a program for each snippet of a page. One that has imports and a class is a file as it stands. Any other
     * is a fragment, which has {@link #IMPORTS}, an executor {@code gpu}, its context, and what earlier ones declared.
     */
    static List<Program> of(String page, List<Snippet> snippets, Context context) {
        String packageName = "snippets." + page.replaceAll("\\W", "_");
        List<Program> programs = new ArrayList<>();
        List<Line> imports = new ArrayList<>(IMPORTS);
        String parent = Fragment.class.getName();
        for (Snippet snippet : snippets) {
            Matcher type = CLASS.matcher(Line.join(snippet.lines()));
            if (!Code.of(snippet.lines()).imports().isEmpty() && type.find()) {
                programs.add(file(snippet, packageName + ".file" + programs.size(), type.group(1), snippet.lines()));
                continue;
            }
            requireRun(snippet, snippets.subList(programs.size() + 1, snippets.size()), context);
            Code code = context.around(snippet);
            String name = "Snippet" + programs.size();
            imports.addAll(code.imports());
            programs.add(file(snippet, packageName, name, fragment(imports, name, parent, code)));
            parent = name;
        }
        return programs;
    }

    String className() {
        return packageName + "." + simpleName;
    }

    private static Program file(Snippet snippet, String packageName, String name, List<Line> lines) {
        List<Line> source = new ArrayList<>(lines);
        // On the first line, so that a whole file keeps its line numbers.
        source.set(0, lines.get(0).with("package " + packageName + "; " + lines.get(0).text()));
        return new Program(snippet, packageName, name, source);
    }

    private static List<Line> fragment(List<Line> imports, String name, String parent, Code code) {
        List<Line> lines = new ArrayList<>(imports);
        lines.addAll(Line.generated("public class " + name + " extends " + parent + " {"));
        // JUnit runs a nested class only if it is static.
        code.members().forEach(line -> lines.add(line.with(CLASS.matcher(line.text()).replaceFirst("static $0"))));
        lines.addAll(Line.generated("@Override public void runSnippet() throws Exception {"));
        lines.addAll(code.statements());
        lines.addAll(Line.generated("}}"));
        return lines;
    }

    /** A snippet of declarations alone runs only if it is a test or something calls it. */
    private static void requireRun(Snippet snippet, List<Snippet> later, Context context) {
        Code own = Code.of(snippet.lines());
        String members = Line.join(own.members());
        if (own.hasStatements() || members.contains("@Test")) {
            return;
        }
        String callers = Line.join(context.section(snippet)) + "\n"
                + Line.join(later.stream().flatMap(next -> next.lines().stream()).toList());
        boolean called = Stream.of(METHOD, CLASS)
                .flatMap(declaration -> declaration.matcher(members).results())
                .anyMatch(name -> Pattern.compile("\\b" + name.group(1) + "\\b").matcher(callers).find());
        if (!called) {
            throw new AssertionError(snippet.origin() + ": nothing runs this snippet; call it from its context");
        }
    }
}
