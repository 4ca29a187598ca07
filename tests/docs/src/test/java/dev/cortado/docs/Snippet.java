package dev.cortado.docs;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A block of Java on a page.
 *
 * @param origin the page and the line of the opening fence
 * @param name the heading above it, with a number from the second snippet under that heading on
 * @param output what the page says that it prints, or null
 */
record Snippet(String origin, String name, List<Line> lines, @Nullable String output) {
    Snippet printing(String text) {
        return new Snippet(origin, name, lines, text);
    }
}
