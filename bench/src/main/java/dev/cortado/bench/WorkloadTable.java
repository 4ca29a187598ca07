package dev.cortado.bench;

import static dev.cortado.bench.Figures.milliseconds;
import static dev.cortado.bench.Figures.ratio;

import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** The workloads' figures as Markdown. */
final class WorkloadTable {
    static final String HEADING = """
            | Workload | Size | Exact, ms | fastMath, ms | CUDA C, ms | Speed-up over CUDA C, exact / fastMath \
            | Library, ms | Share of the floor, exact / fastMath | JVM on all cores, ms | Exact with transfers, ms |
            |---|---|--:|--:|--:|--:|--:|--:|--:|--:|
            """;

    private WorkloadTable() {}

    static String row(WorkloadResult result) {
        String library = Double.isNaN(result.library()) ? "" : " (" + result.entry().library() + ")";
        String estimate = result.jvmIsEstimate() && !Double.isNaN(result.jvm()) ? "about " : "";
        List<String> cells = List.of(
                result.entry().name(),
                String.format(Locale.ROOT, result.entry().shape(), result.entry().size()),
                milliseconds(result.exact()),
                milliseconds(result.fast()),
                milliseconds(result.port()),
                ratio(result.exactSpeedUp()) + " / " + ratio(result.fastSpeedUp()),
                milliseconds(result.library()) + library,
                ratio(result.floor() / result.exact()) + " / " + ratio(result.floor() / result.fast()),
                estimate + milliseconds(result.jvm()),
                milliseconds(result.withTransfers()));
        return "| " + String.join(" | ", cells) + " |\n";
    }

    /** The lines under the table. */
    static String summary(List<WorkloadResult> results) {
        List<WorkloadResult> counted = results.stream().filter(result -> result.entry().inMean()).toList();
        StringBuilder text = new StringBuilder("\n");
        if (!counted.isEmpty()) {
            text.append(String.format(
                    "- Geometric mean of the speed-up over %d workloads: %s exact, %s with fastMath.%n",
                    counted.size(),
                    ratio(geometricMean(counted, WorkloadResult::exactSpeedUp)),
                    ratio(geometricMean(counted, WorkloadResult::fastSpeedUp))));
        }
        for (WorkloadResult result : results) {
            result.alternatives().forEach((name, seconds) -> text.append(String.format(
                    "- %s as %s: %s ms, %s times as long as one.%n",
                    result.entry().name(), name, milliseconds(seconds), ratio(seconds / result.exact()))));
        }
        return text.toString();
    }

    private static double geometricMean(List<WorkloadResult> results, ToDoubleFunction<WorkloadResult> figure) {
        return Math.exp(results.stream().mapToDouble(figure).map(Math::log).average().orElseThrow());
    }
}
