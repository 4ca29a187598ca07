package dev.cortado.internal.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;

/** The runtime's packages form no cycle. */
class PackageOrderTest {
    /** Each may use only those after it. The first is the runtime's own. */
    private static final List<String> ORDER = List.of("", ".fallback", ".stream", ".memory", ".schedule", ".jni");

    private static final Pattern USE = Pattern.compile(
            "dev\\.cortado\\.internal\\.runtime(\\S*) +-> dev\\.cortado\\.internal\\.runtime(\\S*)");

    @Test
    void eachPackageUsesOnlyLaterOnes() throws URISyntaxException {
        Assumptions.assumeTrue(ToolProvider.findFirst("jdeps").isPresent(), "this runtime has no jdeps");
        Path classes = Path.of(Engine.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        StringWriter report = new StringWriter();
        PrintWriter out = new PrintWriter(report);
        ToolProvider.findFirst("jdeps").orElseThrow().run(out, out, "-verbose:package", "-filter:package",
                "--ignore-missing-deps", classes.resolve("dev").toString());
        Set<String> seen = new TreeSet<>();
        Set<String> backwards = new TreeSet<>();
        for (Matcher use = USE.matcher(report.toString()); use.find(); ) {
            seen.addAll(List.of(use.group(1), use.group(2)));
            if (ORDER.indexOf(use.group(1)) >= ORDER.indexOf(use.group(2))) {
                backwards.add(use.group());
            }
        }
        assertEquals(new TreeSet<>(ORDER), seen, report::toString);
        assertEquals(Set.of(), backwards);
    }
}
