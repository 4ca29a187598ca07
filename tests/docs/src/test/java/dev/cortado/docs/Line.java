package dev.cortado.docs;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** A line of text and where it is from, so that an error can point at the page. */
record Line(String text, String origin) {
    static List<Line> read(Path file) {
        try {
            List<String> lines = Files.readAllLines(file);
            return IntStream.range(0, lines.size())
                    .mapToObj(i -> new Line(lines.get(i), file.getFileName() + ":" + (i + 1)))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<Line> generated(String text) {
        return text.lines().map(line -> new Line(line, "generated code")).toList();
    }

    static String join(List<Line> lines) {
        return String.join("\n", lines.stream().map(Line::text).toList());
    }

    Line with(String replacement) {
        return new Line(replacement, origin);
    }

    /** Returns the text without literals or a comment, whose brackets do not count. */
    String code() {
        return text.replaceAll("\"(\\\\.|[^\"\\\\])*\"|'(\\\\.|[^'\\\\])'|//.*|/\\*.*?\\*/", "").strip();
    }
}
