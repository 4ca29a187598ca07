package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.KernelReport;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads from a report whether work is spread over the card. */
final class Widths {
    private static final int FEWEST_THREADS = 16_000;
    private static final Pattern FEW_LAUNCHES = Pattern.compile("(?m)^ +(in all|apart from that): 1?\\d launch");

    private Widths() {}

    /** The work takes few launches, one of which has many threads and one of these comma-separated forms. */
    static void requireWide(String forms, KernelReport report) {
        String text = report.toString().replace(",", "");
        Pattern launch = Pattern.compile(
                "kernel \\w+_(?:" + forms.replace(',', '|') + ")\\w* at .*: 1 launch of \\D*(.*)");
        boolean isWide = launch.matcher(text).results()
                .mapToLong(it -> Stream.of(it.group(1).split("\\D+")).mapToLong(Long::parseLong)
                        .reduce(1, (x, y) -> x * y))
                .anyMatch(threads -> threads >= FEWEST_THREADS);
        assertTrue(isWide && FEW_LAUNCHES.matcher(text).find(), () -> "no wide " + forms + " in\n" + report);
    }
}
