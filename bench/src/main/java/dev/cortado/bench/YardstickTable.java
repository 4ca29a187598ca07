package dev.cortado.bench;

import dev.cortado.bench.yardsticks.Case;
import dev.cortado.bench.yardsticks.Group;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** A run's comparisons with the peers, as Markdown. */
final class YardstickTable {
    private static final String HEADING = """
            | Row | Exact, ms | fastMath, ms | Faster peer, ms | Speed, exact | Speed, fastMath |
            |---|--:|--:|--:|--:|--:|
            """;

    private YardstickTable() {}

    static String of(Transcript run) {
        return Arrays.stream(Group.values()).map(group -> section(run, group)).collect(Collectors.joining());
    }

    /** The names of the group's rows that the run attempted. */
    static List<String> rows(Transcript run, Group group) {
        return Case.ALL.stream()
                .filter(row -> row.group() == group)
                .map(Case::name)
                .filter(name -> Arrays.stream(Mode.values()).anyMatch(mode -> run.attempted(new Trial(name, mode))))
                .toList();
    }

    private static String section(Transcript run, Group group) {
        List<String> rows = rows(run, group);
        if (rows.isEmpty()) {
            return "";
        }
        return "\n### " + group.title() + "\n\n" + HEADING
                + rows.stream().map(name -> row(run, name)).collect(Collectors.joining()) + "\n"
                + summary(run, rows, Mode.EXACT) + summary(run, rows, Mode.FAST);
    }

    private static String row(Transcript run, String name) {
        Trial exact = new Trial(name, Mode.EXACT);
        Trial fast = new Trial(name, Mode.FAST);
        String peer = run.fasterPeer(name)
                .map(figure -> Figures.milliseconds(figure.seconds()) + " (" + figure.who() + ")")
                .orElse("-");
        List<String> cells = List.of(name, time(run, exact), time(run, fast), peer,
                Figures.speed(run.speed(exact)), Figures.speed(run.speed(fast)));
        return "| " + String.join(" | ", cells) + " |\n";
    }

    private static String time(Transcript run, Trial trial) {
        double seconds = run.seconds(trial);
        return Double.isNaN(seconds) && run.attempted(trial) ? "failed" : Figures.milliseconds(seconds);
    }

    /** A row that failed has the lowest speed, 0, and is left out of the mean, which it would make 0 too. */
    private static String summary(Transcript run, List<String> rows, Mode mode) {
        List<Trial> compared = rows.stream()
                .map(name -> new Trial(name, mode))
                .filter(trial -> !Double.isNaN(run.speed(trial)))
                .toList();
        if (compared.isEmpty()) {
            return "";
        }
        double[] speeds = compared.stream().mapToDouble(run::speed).filter(speed -> speed > 0).toArray();
        double mean = Math.exp(Arrays.stream(speeds).map(Math::log).average().orElse(Double.NaN));
        Trial lowest = compared.stream().min(Comparator.comparingDouble(run::speed)).orElseThrow();
        return String.format("- %s: geometric mean %s over %d rows, lowest %s (%s), %d failed, %d without a peer.%n",
                mode, Figures.speed(mean), speeds.length, Figures.speed(run.speed(lowest)), lowest.name(),
                compared.size() - speeds.length, rows.size() - compared.size());
    }
}
