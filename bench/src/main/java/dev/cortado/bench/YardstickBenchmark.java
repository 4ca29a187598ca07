package dev.cortado.bench;

import dev.cortado.GpuDevice;
import dev.cortado.bench.yardsticks.Case;
import dev.cortado.bench.yardsticks.Data;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The benchmarks {@code everyday} and {@code poly}: our times, then the peers', then the tables and the chart. */
final class YardstickBenchmark {
    static final List<String> NAMES = Case.ALL.stream().map(row -> row.group().benchmark()).distinct().toList();

    /** Makes the tables and the chart again from the record of a run. */
    static final String REPORT = "report";

    private static final int LIMIT_SECONDS = 10;

    /** Even checksums of integers are added up in doubles, and in different orders. */
    private static final double CHECKSUM_ROUNDING = 1e-11;

    private YardstickBenchmark() {}

    /** A benchmark's name selects all of its rows, unless some of them are named too. */
    static List<Case> select(Options options) {
        List<Case> named = Case.ALL.stream().filter(row -> options.names().contains(row.name())).toList();
        return Case.ALL.stream().filter(row -> {
            String benchmark = row.group().benchmark();
            boolean isWhole = options.selects(benchmark)
                    && named.stream().noneMatch(other -> other.group().benchmark().equals(benchmark));
            return named.contains(row) || isWhole;
        }).toList();
    }

    static void explain(List<Case> rows, Options options) {
        for (Trial trial : trials(rows, options)) {
            Case row = Case.named(trial.name());
            try (Data data = new Data(Data.Home.NOWHERE)) {
                var sizes = YardstickSuite.timedSizes(row, options);
                Explainer.print(row.name() + " at " + sizes, trial.mode(), row.work(data, sizes));
            }
        }
    }

    /** Returns whether every row ran and was right. */
    static boolean run(List<Case> rows, Options options, GpuDevice device) throws IOException {
        Optional<String> file = options.value("--peers");
        List<String> peerLines = new ArrayList<>();
        if (file.isPresent()) {
            Transcript earlier = Transcript.read(Path.of(file.get()));
            System.out.println("The peers' figures are from an earlier run, on " + earlier.device() + ".");
            peerLines.addAll(earlier.peerLines());
        }
        int limit = options.number("--timeout", LIMIT_SECONDS);
        List<Measurement> timed = new Supervisor("yardsticks", limit, options, trials(rows, options),
                YardstickBenchmark::print).measure(Worker.class);
        for (String benchmark : NAMES) {
            List<Case> own = rows.stream().filter(row -> row.group().benchmark().equals(benchmark)).toList();
            if (!own.isEmpty() && file.isEmpty() && !options.has("--device-only")) {
                peerLines.addAll(Peers.run(benchmark, own, options, device.equals(GpuDevice.simulator())));
            }
        }
        List<Measurement> checked = timed.stream().map(it -> checkedAgainst(new Transcript(peerLines), it)).toList();
        Transcript run = Transcript.of(device.name(), checked, peerLines);
        Files.write(output("peers.txt"), run.lines());
        report(run);
        checked.stream().filter(it -> !it.counts()).map(Transcript::line).forEach(System.out::println);
        return checked.stream().allMatch(Measurement::counts);
    }

    static void report(Options options) throws IOException {
        report(Transcript.read(Path.of(options.value("--peers").orElse("build/peers.txt"))));
    }

    /** A comparison counts only if both sides computed the same thing. */
    static Measurement checkedAgainst(Transcript peers, Measurement ours) {
        if (!ours.counts()) {
            return ours;
        }
        double checksum = ours.evidence().get(0);
        double slack = (ours.evidence().get(1) + CHECKSUM_ROUNDING) * checksum;
        for (Transcript.Figure peer : peers.peers(ours.trial().name())) {
            double theirs = peer.checksum().orElse(checksum);
            boolean agrees = Math.abs(theirs - checksum) <= slack;
            if (!agrees) {
                return ours.withWrongAnswer("the checksum is " + checksum + ", and " + peer.who() + "'s is " + theirs);
            }
        }
        return ours;
    }

    private static void report(Transcript run) throws IOException {
        String tables = YardstickTable.of(run);
        System.out.print(tables);
        Files.writeString(output("peers.md"), tables);
        Files.writeString(output("peers.svg"), SpeedChart.ofPeers(run));
    }

    private static List<Trial> trials(List<Case> rows, Options options) {
        List<Mode> modes = options.modes(Mode.EXACT, Mode.FAST);
        return rows.stream().flatMap(row -> modes.stream().map(mode -> new Trial(row.name(), mode))).toList();
    }

    private static void print(Measurement measurement) {
        System.out.println(Transcript.line(measurement));
        measurement.kernels().forEach(System.out::println);
    }

    private static Path output(String name) throws IOException {
        return Files.createDirectories(Path.of("build")).resolve(name);
    }
}
