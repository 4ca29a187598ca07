package dev.cortado.bench;

import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;

/** Each workload's speed-up over its CUDA C port, as an SVG of bars that start from 1 on a logarithmic axis. */
final class WorkloadChart {
    private static final int WIDTH = 760;
    private static final int LEFT = 170;
    private static final int RIGHT = WIDTH - 60;
    private static final int TOP = 72;
    private static final int ROW = 30;
    private static final int BAR = 11;
    private static final String EXACT = "#6f4518";
    private static final String FAST = "#d9a05b";

    private final StringBuilder svg = new StringBuilder();
    private final int lowestPower;
    private final int highestPower;

    private WorkloadChart(List<WorkloadResult> results) {
        var powers = results.stream()
                .flatMapToDouble(result -> DoubleStream.of(result.exactSpeedUp(), result.fastSpeedUp()))
                .map(WorkloadChart::log2)
                .summaryStatistics();
        lowestPower = (int) Math.floor(Math.min(powers.getMin(), -1));
        highestPower = (int) Math.ceil(Math.max(powers.getMax(), 1));
    }

    /** Leaves out variations, and workloads whose port did not run. */
    static String draw(String device, List<WorkloadResult> all) {
        List<WorkloadResult> results = all.stream().filter(r -> r.entry().inMean() && !Double.isNaN(r.port())).toList();
        return new WorkloadChart(results).render(device, results);
    }

    private String render(String device, List<WorkloadResult> results) {
        int bottom = TOP + ROW * results.size();
        add("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>",
                WIDTH, bottom + 32);
        add("<rect width='100%%' height='100%%' fill='white'/>");
        add("<text x='16' y='26' font-size='15' font-weight='bold'>%s</text>",
                "Plain Java's speed-up over the same loops in CUDA C, on " + device);
        legend(16, EXACT, "Java's exact results");
        legend(176, FAST, "fastMath");
        for (int power = lowestPower; power <= highestPower; power++) {
            double x = x(Math.pow(2, power));
            add("<path d='M%.1f %d V%d' stroke='%s'/>", x, TOP - 6, bottom, power == 0 ? "#333" : "#e4e4e4");
            add("<text x='%.1f' y='%d' text-anchor='middle'>%s×</text>",
                    x, bottom + 18, power < 0 ? "1/" + (1 << -power) : Integer.toString(1 << power));
        }
        int y = TOP;
        for (WorkloadResult result : results) {
            add("<text x='16' y='%d'>%s</text>", y + BAR + 4, result.entry().name());
            bar(y, result.exactSpeedUp(), EXACT);
            bar(y + BAR + 1, result.fastSpeedUp(), FAST);
            y += ROW;
        }
        add("</svg>");
        return svg.toString();
    }

    private void legend(int x, String colour, String label) {
        add("<rect x='%d' y='40' width='12' height='12' fill='%s'/><text x='%d' y='50'>%s</text>",
                x, colour, x + 18, label);
    }

    private void bar(int y, double speedUp, String colour) {
        double left = x(Math.min(speedUp, 1));
        double right = x(Math.max(speedUp, 1));
        add("<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'/>", left, y, right - left, BAR, colour);
        add("<text x='%.1f' y='%d' font-size='10'>%s</text>", right + 4, y + BAR - 2, WorkloadTable.ratio(speedUp));
    }

    private double x(double speedUp) {
        return LEFT + (RIGHT - LEFT) * (log2(speedUp) - lowestPower) / (highestPower - lowestPower);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void add(String format, Object... arguments) {
        svg.append(String.format(Locale.ROOT, format, arguments)).append('\n');
    }

    private static double log2(double x) {
        return Math.log(x) / Math.log(2);
    }
}
