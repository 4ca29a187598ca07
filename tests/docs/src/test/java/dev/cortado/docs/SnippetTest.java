package dev.cortado.docs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Every block of Java in README.md and docs/. */
class SnippetTest {
    private static final Path ROOT = Path.of(System.getProperty("cortado.test.root"));
    private static final Path CONTEXTS = ROOT.resolve("tests/docs/context");

    @TestFactory
    Stream<DynamicTest> compilesAndRuns(@TempDir Path classes) throws IOException {
        List<Program> all = pages().stream().flatMap(page -> programs(page).stream()).toList();
        Programs compiled = new Programs(all, classes);
        return all.stream().map(program -> dynamicTest(program.snippet().origin(), () -> compiled.run(program)));
    }

    @Test
    void everyContextHasAPage() throws IOException {
        List<Path> expected = pages().stream().map(SnippetTest::contextOf).toList();
        try (Stream<Path> contexts = Files.list(CONTEXTS)) {
            assertEquals(List.of(), contexts.filter(context -> !expected.contains(context)).toList());
        }
    }

    private static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
            Stream<Path> pages = docs.filter(file -> file.toString().endsWith(".md")).sorted();
            return Stream.concat(Stream.of(ROOT.resolve("README.md")), pages).toList();
        }
    }

    private static Path contextOf(Path page) {
        return CONTEXTS.resolve(page.getFileName().toString().replace(".md", ".jsh"));
    }

    private static List<Program> programs(Path page) {
        List<Snippet> snippets = Markdown.snippets(Line.read(page));
        List<Line> context = Files.exists(contextOf(page)) ? Line.read(contextOf(page)) : List.of();
        return Program.of(page.getFileName().toString(), snippets, new Context(context, snippets));
    }
}
