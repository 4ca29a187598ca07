package dev.cortado.docs;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds a page's Java. A block that might be Java and is not marked so is an error, so that none is left out. */
final class Markdown {
    private static final Pattern FENCE = Pattern.compile("([ >]*)(```+|~~~+)\\s*(\\S*).*");
    private static final Set<String> OTHER_LANGUAGES =
            Set.of("sh", "bash", "groovy", "kotlin", "xml", "properties", "json", "toml", "cuda", "ptx", "rust");

    private Markdown() {}

    static List<Snippet> snippets(List<Line> page) {
        List<Snippet> snippets = new ArrayList<>();
        Map<String, Integer> counts = new HashMap<>();
        String heading = "";
        for (Iterator<Line> lines = page.iterator(); lines.hasNext(); ) {
            Line line = lines.next();
            Matcher fence = FENCE.matcher(line.text());
            if (!fence.matches()) {
                heading = line.text().matches("#+ .*") ? line.text().replaceFirst("#+ ", "") : heading;
                if (line.text().startsWith("    ")) {
                    requireNotJava(List.of(line));
                }
                continue;
            }
            List<Line> body = body(lines, line, fence.group(1).length(), fence.group(2));
            String language = fence.group(3).toLowerCase(Locale.ROOT);
            if (language.equals("java") || language.equals("diff")) {
                int count = counts.merge(heading, 1, Integer::sum);
                String name = count == 1 ? heading : heading + " (" + count + ")";
                snippets.add(new Snippet(line.origin(), name, language.equals("diff") ? patched(body) : body, null));
            } else if (language.equals("output")) {
                if (snippets.isEmpty() || snippets.get(snippets.size() - 1).output() != null) {
                    throw new AssertionError(line.origin() + ": this output follows no snippet");
                }
                snippets.add(snippets.remove(snippets.size() - 1).printing(Line.join(body)));
            } else if (!OTHER_LANGUAGES.contains(language)) {
                requireNotJava(body);
            }
        }
        return snippets;
    }

    private static List<Line> body(Iterator<Line> lines, Line opening, int indent, String fence) {
        List<Line> body = new ArrayList<>();
        while (lines.hasNext()) {
            Line line = lines.next();
            String text = line.text().substring(Math.min(indent, line.text().length()));
            if (text.strip().equals(fence)) {
                return body;
            }
            body.add(line.with(text));
        }
        throw new AssertionError(opening.origin() + ": this block is not closed");
    }

    /** Returns the code as it is after the change. */
    private static List<Line> patched(List<Line> diff) {
        return diff.stream()
                .filter(line -> !line.text().startsWith("-"))
                .map(line -> line.text().isEmpty() ? line : line.with(line.text().substring(1)))
                .toList();
    }

    private static void requireNotJava(List<Line> block) {
        for (Line line : block) {
            if (line.code().matches(".*(\\);|\\) \\{| = .*;)")) {
                throw new AssertionError(line.origin() + ": this looks like Java; put it in a block marked java");
            }
        }
    }
}
