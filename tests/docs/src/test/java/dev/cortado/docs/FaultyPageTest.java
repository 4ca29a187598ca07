package dev.cortado.docs;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The check itself: each way in which a page can be wrong must fail it. A slash with spaces is a line break. */
class FaultyPageTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ```java / int a = 1; / gpu.submitt(a); / ```              |                       | page.md:4, in the
            ```diff / -int a = 1; / +int a = b; / ```                 |                       | page.md:4, in the
            ```java / gpu.submit(() -> new Thread()).get(); / ```     |                       | GpuException
            ```java / System.out.print(1); / ``` / ```output / 2 / ``` |                      | what the snippet prints
            ```java / int a = 1; / ```                                | // # T / // ... / fail(a + "!"); | 1!
            ```java / @Test void t() { / fail(); / } / ```            |                       | t() failed
            ```java / static void idle() { / } / ```                  |                       | nothing runs this
            ```java / int a = 1; / ```                                | // # Renamed          | has no snippet
            ``` / gpu.close(); / ```                                  |                       | looks like Java
            ```jav / int a = 1; / ```                                 |                       | looks like Java
            Text /     gpu.close();                                   |                       | looks like Java
            ```java / int a = 1;                                      |                       | not closed
            """)
    void fails(String page, String context, String explanation) {
        String failure = assertThrows(Throwable.class, () -> check("# T / " + page, context)).toString();
        assertTrue(failure.contains(explanation), failure);
    }

    private void check(String page, String context) throws Throwable {
        List<Snippet> snippets = Markdown.snippets(lines("page.md", page));
        List<Line> given = context == null ? List.of() : lines("page.jsh", context);
        List<Program> programs = Program.of("page", snippets, new Context(given, snippets));
        new Programs(programs, directory).run(programs.get(0));
    }

    private List<Line> lines(String name, String text) throws Exception {
        return Line.read(Files.writeString(directory.resolve(name), text.replace(" / ", "\n")));
    }
}
