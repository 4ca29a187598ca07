package dev.cortado.bench;

import dev.cortado.bench.BreakEven.Times;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** The text of docs/break-even.md. */
final class BreakEvenPage {
    private static final String INTRODUCTION = """
            # When the GPU pays

            `./dev bench break-even` writes this page. It was measured with an %s.

            Each operation of [`Columns`](columns.md) is timed four ways:

            | Side | What runs |
            |---|---|
            | One core | The operation called on the plain JVM |
            | All cores | A stretch of rows to each core, in a parallel stream |
            | GPU, resident | A submission over `GpuArray`s, and the wait for it. Totals come to the host, and a \
            result that is a column stays on the device. |
            | GPU with transfers | A submission over heap arrays, until its result is on the heap |

            Times are medians by the host's clock, of at least three calls and 60 ms, after a warm-up that includes
            compiling. Calls repeat on the same data, so small columns are in the CPU's caches and its branches are
            learnt. The device's answers are checked against the JVM's at every size.

            ## Break-even sizes

            The number of rows from which the GPU is faster at every larger size measured, interpolated between the two
            sizes around it. "Never" means that the GPU loses at the largest size. The JVM's best is the faster of one
            core and all cores.

            | Operation | Resident, against one core | Resident, against the JVM's best | With transfers, against one \
            core | With transfers, against the JVM's best |
            |---|--:|--:|--:|--:|
            """;
    private static final String HEADING = """
            | Rows | One core, ms | All cores, ms | GPU, resident, ms | GPU with transfers, ms | Resident, against the \
            JVM's best | With transfers, against the JVM's best |
            |--:|--:|--:|--:|--:|--:|--:|
            """;

    private BreakEvenPage() {}

    /** An operation's times, by ascending size. */
    record Section(String name, String description, List<Times> times) {}

    static String render(String machine, List<Section> sections) {
        StringBuilder page = new StringBuilder(INTRODUCTION.replace("%s", machine));
        for (Section section : sections) {
            List<Times> times = section.times();
            page.append(row(section.name(),
                    breakEven(times, it -> it.oneCore() / it.resident()),
                    breakEven(times, it -> best(it) / it.resident()),
                    breakEven(times, it -> it.oneCore() / it.withTransfers()),
                    breakEven(times, it -> best(it) / it.withTransfers())));
        }
        for (Section section : sections) {
            page.append("\n## " + section.name() + "\n\n" + section.description() + "\n\n" + HEADING);
            for (Times it : section.times()) {
                page.append(row(whole(it.rows()), millis(it.oneCore()), millis(it.allCores()), millis(it.resident()),
                        millis(it.withTransfers()), verdict(best(it) / it.resident()),
                        verdict(best(it) / it.withTransfers())));
            }
        }
        return page.toString();
    }

    /** Finds where the speed-up last passes 1, taking it for a power of the size between two measurements. */
    static String breakEven(List<Times> times, ToDoubleFunction<Times> speedUp) {
        int first = times.size();
        while (first > 0 && speedUp.applyAsDouble(times.get(first - 1)) > 1) {
            first--;
        }
        if (first == times.size()) {
            return "never";
        }
        Times wins = times.get(first);
        if (first == 0) {
            return whole(wins.rows()) + " or fewer";
        }
        Times loses = times.get(first - 1);
        double behind = -Math.log(speedUp.applyAsDouble(loses));
        double share = behind / (behind + Math.log(speedUp.applyAsDouble(wins)));
        return whole(rounded(loses.rows() * Math.pow((double) wins.rows() / loses.rows(), share), 2).longValue());
    }

    private static double best(Times times) {
        return Math.min(times.oneCore(), times.allCores());
    }

    private static String verdict(double speedUp) {
        return speedUp >= 1 ? rounded(speedUp, 2).toPlainString() + "× faster"
                : "**" + rounded(1 / speedUp, 2).toPlainString() + "× slower**";
    }

    private static String millis(double seconds) {
        return rounded(seconds * 1e3, seconds < 1e-5 ? 2 : 3).toPlainString();
    }

    private static BigDecimal rounded(double number, int digits) {
        return new BigDecimal(String.format(Locale.ROOT, "%." + (digits - 1) + "e", number));
    }

    private static String whole(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    private static String row(String... cells) {
        return "| " + String.join(" | ", cells) + " |\n";
    }
}
