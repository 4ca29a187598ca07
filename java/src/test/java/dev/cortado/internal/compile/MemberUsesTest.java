package dev.cortado.internal.compile;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Formatter;
import java.util.List;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;

/** The reader keeps its place in code of every kind. */
class MemberUsesTest {
    @Test
    void itFindsWhatJavapFindsInTheJdksOwnClasses() throws IOException {
        Assumptions.assumeTrue(ToolProvider.findFirst("javap").isPresent(), "this runtime has no javap");
        for (Class<?> type : List.of(Pattern.class, BigDecimal.class, Formatter.class, Arrays.class, Math.class)) {
            StringWriter listing = new StringWriter();
            PrintWriter out = new PrintWriter(listing);
            ToolProvider.findFirst("javap").orElseThrow().run(out, out, "-c", "-p", type.getName());
            Pattern access = Pattern.compile("// Field (?:\\S*\\.)?(\\S+):");
            List<String> expected = access.matcher(listing.toString()).results().map(it -> it.group(1)).toList();
            try (InputStream file = type.getResourceAsStream(type.getSimpleName() + ".class")) {
                MemberUses uses = new MemberUses(file.readAllBytes());
                List<String> found = uses.methods().stream().flatMap(method -> uses.of(method).stream())
                        .filter(MemberUses.Member::isField).map(MemberUses.Member::name).sorted().toList();
                assertFalse(found.isEmpty());
                assertEquals(expected.stream().sorted().toList(), found, type.getName());
            }
        }
    }
}
