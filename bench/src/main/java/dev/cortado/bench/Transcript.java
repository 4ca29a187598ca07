package dev.cortado.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The record of a run, from which its tables and its chart are made. A figure's line is {@code WHO NAME MILLISECONDS},
 * and a peer's goes on with {@code sum=CHECKSUM}. Where there is no figure, the reason takes its place.
 */
record Transcript(List<String> lines) {
    private static final String OURS = "cortado";
    private static final String DEVICE = "device ";
    private static final Pattern FIGURE = Pattern.compile("(\\w+) (\\S+) ([0-9.]+)(?: sum=(\\S+))?.*");

    record Figure(String who, String name, double seconds, OptionalDouble checksum) {}

    static Transcript of(String device, List<Measurement> ours, List<String> peerLines) {
        List<String> lines = new ArrayList<>(List.of(DEVICE + device));
        ours.forEach(measurement -> lines.add(line(measurement)));
        lines.addAll(peerLines);
        return new Transcript(lines);
    }

    static Transcript read(Path file) throws IOException {
        return new Transcript(Files.readAllLines(file));
    }

    static String line(Measurement measurement) {
        String figure = String.format(Locale.ROOT, "%.4f", measurement.seconds() * 1e3);
        String took = Double.isNaN(measurement.seconds()) ? "" : " (" + figure + " ms)";
        return OURS + " " + measurement.trial() + " " + (measurement.counts() ? figure : measurement.problem() + took);
    }

    String device() {
        return lines.stream()
                .filter(line -> line.startsWith(DEVICE))
                .map(line -> line.substring(DEVICE.length()))
                .findFirst()
                .orElse("an unknown device");
    }

    List<String> peerLines() {
        return lines.stream().filter(line -> !line.startsWith(OURS + " ") && !line.startsWith(DEVICE)).toList();
    }

    boolean attempted(Trial trial) {
        return lines.stream().anyMatch(line -> line.startsWith(OURS + " " + trial + " "));
    }

    /** Our time, or NaN if there is none that counts. */
    double seconds(Trial trial) {
        return figures(trial.toString()).stream()
                .filter(figure -> figure.who.equals(OURS))
                .mapToDouble(Figure::seconds)
                .findFirst()
                .orElse(Double.NaN);
    }

    List<Figure> peers(String row) {
        return figures(row).stream().filter(figure -> !figure.who.equals(OURS)).toList();
    }

    Optional<Figure> fasterPeer(String row) {
        return peers(row).stream().min(Comparator.comparingDouble(Figure::seconds));
    }

    /** The faster peer's time over ours: 0 if we tried and have no time, and NaN if there is nothing to compare. */
    double speed(Trial trial) {
        double ours = seconds(trial);
        return fasterPeer(trial.name())
                .filter(peer -> attempted(trial))
                .map(peer -> Double.isNaN(ours) ? 0 : peer.seconds / ours)
                .orElse(Double.NaN);
    }

    private List<Figure> figures(String name) {
        return lines.stream()
                .map(FIGURE::matcher)
                .filter(line -> line.matches() && line.group(2).equals(name))
                .map(line -> new Figure(line.group(1), name, Double.parseDouble(line.group(3)) / 1e3, checksum(line)))
                .toList();
    }

    private static OptionalDouble checksum(Matcher line) {
        String text = line.group(4);
        return text == null
                ? OptionalDouble.empty()
                : OptionalDouble.of(text.matches("[0-9.e+-]+") ? Double.parseDouble(text) : Double.NaN);
    }
}
