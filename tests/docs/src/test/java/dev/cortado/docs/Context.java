package dev.cortado.docs;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a page's snippets take for granted, and what is checked after them.
 *
 * <p>A line {@code // # NAME} starts the section for the snippet of that name, and in it a line {@code // ...} stands
 * for the snippet. Without that line, the snippet comes last. What precedes the first section serves the whole page.
 */
final class Context {
    private static final String SECTION = "// # ";
    private static final String HOLE = "// ...";

    private final List<Line> common = new ArrayList<>();
    private final Map<String, List<Line>> sections = new HashMap<>();

    /** Fails if a section is for none of {@code snippets}, since its checks would silently stop running. */
    Context(List<Line> file, List<Snippet> snippets) {
        List<String> names = snippets.stream().map(Snippet::name).toList();
        List<Line> current = common;
        for (Line line : file) {
            if (line.text().startsWith(SECTION)) {
                String name = line.text().substring(SECTION.length());
                if (!names.contains(name)) {
                    throw new AssertionError(line.origin() + ": the page has no snippet '" + name + "', only " + names);
                }
                current = sections.computeIfAbsent(name, key -> new ArrayList<>());
            } else {
                current.add(line);
            }
        }
    }

    /** Returns the snippet amid its context. */
    Code around(Snippet snippet) {
        Code context = Code.of(section(snippet));
        Code own = Code.of(snippet.lines());
        List<Line> statements = new ArrayList<>(context.statements());
        int hole = statements.stream().map(line -> line.text().strip()).toList().indexOf(HOLE);
        statements.addAll(hole < 0 ? statements.size() : hole, own.statements());
        return Code.of(common)
                .plus(new Code(context.imports(), context.members(), List.of()))
                .plus(new Code(own.imports(), own.members(), statements));
    }

    List<Line> section(Snippet snippet) {
        return sections.getOrDefault(snippet.name(), List.of());
    }
}
