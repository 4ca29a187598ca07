package dev.cortado.bench;

import dev.cortado.bench.yardsticks.Group;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;

/** Speeds against a reference, as an SVG of bars that start from 1 on a logarithmic axis. A loss points left. */
final class SpeedChart {
    private static final int MARGIN = 16;
    private static final int LEAST_WIDTH = 760;
    private static final int LEAST_PANEL_WIDTH = 310;
    private static final int NAME_WIDTH = 112;
    private static final int FIGURE_WIDTH = 44;
    private static final int LEAST_TICK_SPACING = 36;
    private static final int MAX_ROWS = 16;
    private static final int TOP = 92;
    private static final int ROW = 28;
    private static final int BAR = 11;
    private static final String EXACT = "#6f4518";
    private static final String FAST = "#d9a05b";

    /** A speed is 0 where our side failed, and NaN where it was not measured. */
    private record Speeds(String name, double exact, double fast) {}

    private record Panel(String title, List<Speeds> rows) {}

    private final StringBuilder svg = new StringBuilder();
    private final List<Panel> panels;
    private final int panelWidth;
    private final int lowestPower;
    private final int highestPower;

    private SpeedChart(List<Panel> panels) {
        this.panels = panels;
        panelWidth = Math.max(LEAST_PANEL_WIDTH, (LEAST_WIDTH - MARGIN) / Math.max(1, panels.size()));
        var powers = panels.stream()
                .flatMap(panel -> panel.rows.stream())
                .flatMapToDouble(row -> DoubleStream.of(row.exact, row.fast))
                .filter(speed -> speed > 0)
                .map(SpeedChart::log2)
                .summaryStatistics();
        lowestPower = (int) Math.floor(Math.min(powers.getMin(), -1));
        highestPower = (int) Math.ceil(Math.max(powers.getMax(), 1));
    }

    /** Leaves out only the rows that have no peer. */
    static String ofPeers(Transcript run) {
        List<Panel> panels = new ArrayList<>();
        for (Group group : Group.values()) {
            panels.addAll(panels(group.title(), YardstickTable.rows(run, group).stream()
                    .filter(name -> run.fasterPeer(name).isPresent())
                    .map(name -> new Speeds(
                            name, run.speed(new Trial(name, Mode.EXACT)), run.speed(new Trial(name, Mode.FAST))))
                    .toList()));
        }
        return new SpeedChart(panels)
                .render("Plain Java's speed against the faster of PyTorch or CuPy and JAX, on " + run.device());
    }

    /** A long list is shared evenly among panels side by side. */
    private static List<Panel> panels(String title, List<Speeds> rows) {
        int count = (rows.size() + MAX_ROWS - 1) / MAX_ROWS;
        List<Panel> panels = new ArrayList<>();
        for (int part = 0; part < count; part++) {
            panels.add(new Panel(part == 0 ? title : title + ", continued",
                    rows.subList(rows.size() * part / count, rows.size() * (part + 1) / count)));
        }
        return panels;
    }

    private String render(String title) {
        int bottom = TOP + ROW * panels.stream().mapToInt(panel -> panel.rows.size()).max().orElse(0);
        add("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>",
                Math.max(LEAST_WIDTH, MARGIN + panelWidth * panels.size()), bottom + 32);
        add("<rect width='100%%' height='100%%' fill='white'/>");
        add("<text x='%d' y='26' font-size='15' font-weight='bold'>%s</text>", MARGIN, title);
        legend(MARGIN, EXACT, "Java's exact results");
        legend(MARGIN + 160, FAST, "fastMath");
        for (int place = 0; place < panels.size(); place++) {
            add("<g transform='translate(%d)'>", MARGIN + place * panelWidth);
            axis(bottom);
            panel(panels.get(place));
            add("</g>");
        }
        add("</svg>");
        return svg.toString();
    }

    private void axis(int bottom) {
        int step = (int) Math.ceil(LEAST_TICK_SPACING / (x(2) - x(1)));
        for (int power = lowestPower / step * step; power <= highestPower; power += step) {
            double x = x(Math.pow(2, power));
            add("<path d='M%.1f %d V%d' stroke='%s'/>", x, TOP - 6, bottom, power == 0 ? "#333" : "#e4e4e4");
            add("<text x='%.1f' y='%d' text-anchor='middle' font-size='10'>%s×</text>",
                    x, bottom + 16, power < 0 ? "1/" + (1 << -power) : Integer.toString(1 << power));
        }
    }

    private void panel(Panel panel) {
        add("<text y='%d' font-weight='bold'>%s</text>", TOP - 14, panel.title);
        int y = TOP;
        for (Speeds row : panel.rows) {
            add("<text y='%d'>%s</text>", y + BAR + 4, row.name);
            bar(y, row.exact, EXACT);
            bar(y + BAR + 1, row.fast, FAST);
            y += ROW;
        }
    }

    private void legend(int x, String colour, String label) {
        add("<rect x='%d' y='40' width='12' height='12' fill='%s'/><text x='%d' y='50'>%s</text>",
                x, colour, x + 18, label);
    }

    /** A failure is a loss too, so its bar runs to the end of the axis. */
    private void bar(int y, double speed, String colour) {
        if (Double.isNaN(speed)) {
            return;
        }
        double left = speed == 0 ? NAME_WIDTH : x(Math.min(speed, 1));
        double right = x(Math.max(speed, 1));
        add("<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'/>", left, y, right - left, BAR, colour);
        add("<text x='%.1f' y='%d' font-size='10'>%s</text>",
                right + 4, y + BAR - 2, speed == 0 ? "failed" : Figures.speed(speed));
    }

    private double x(double speed) {
        int width = panelWidth - NAME_WIDTH - FIGURE_WIDTH;
        return NAME_WIDTH + width * (log2(speed) - lowestPower) / (highestPower - lowestPower);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void add(String format, Object... arguments) {
        svg.append(String.format(Locale.ROOT, format, arguments)).append('\n');
    }

    private static double log2(double x) {
        return Math.log(x) / Math.log(2);
    }
}
