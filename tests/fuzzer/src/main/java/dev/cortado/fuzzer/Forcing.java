package dev.cortado.fuzzer;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A way to override the cost model, and what {@code explain} says that some work then does.
 *
 * @param setting a number or labels for {@link Schedules}, or nothing for the cost model's choice
 * @param parts the names of the kernels, and the labels of the rewrites
 */
record Forcing(String setting, Set<String> parts) {
    private static final Pattern KERNEL =
            Pattern.compile("(?m)^    kernel run_(\\S+) at .*: (\\d+) launch\\w*(?: of (\\d+) blocks? of (\\d+))?");
    /** By the words in which {@code explain} describes them. */
    private static final Map<String, String> REWRITES = Map.of("its own row of a scratch array", "expanded",
            "split into", "distributed", "reads a copy", "from a copy", "in one block", "in one block",
            "rewritten so that", "rewritten", "their bounding boxes", "over boxes");
    private static final String REARRANGED = "expanded,distributed,from a copy,rewritten,over boxes";
    private static final String APART = "as one nest,updates apart";
    private static final String SHARED = "as one nest,updates shared";
    private static final List<String> SETTINGS = Stream.concat(
                    Stream.of("tensor", "tiled", "rows$", "rows_vector", "_held", "_wide", "_split", "across", "flat",
                                    "balanced", "ragged", "transposed", "columns", "pairs", "in one block",
                                    "_jammed", "outer loop on the host")
                            .flatMap(form -> Stream.of(REARRANGED + "," + form, APART + "," + form)),
                    IntStream.range(0, 45).mapToObj(Integer::toString))
            .toList();
    /** A schedule with more takes long to simulate, and shows nothing that a smaller size does not. */
    private static final int MOST_LAUNCHES = 200;
    private static final int MOST_THREADS = 12_000;
    /** {@code explain} goes through every launch, so the search for schedules ends after this many. */
    private static final int MOST_EXPLAINED = 1500;

    /** One for each schedule that the settings reach. The cost model's choice comes first, if it is among them. */
    static List<Forcing> distinct(GpuExecutor gpu, GpuSupplier<?> work, Dice dice) {
        Map<String, Forcing> byReport = new LinkedHashMap<>();
        String apart = "";
        long explained = 0;
        for (String setting : Stream.concat(Stream.of("", APART, SHARED), dice.shuffled(SETTINGS).stream()).toList()) {
            Forcing forcing = new Forcing(setting, new TreeSet<>());
            forcing.apply();
            String report = report(gpu, work);
            long launches = 0;
            long threads = 0;
            for (MatchResult kernel : KERNEL.matcher(report.replace(",", "")).results().toList()) {
                forcing.parts.add(kernel.group(1).replaceFirst("^(?!tiled|tensor)(\\D+)\\d+$", "$1"));
                launches += number(kernel, 2);
                threads += number(kernel, 2) * number(kernel, 3) * number(kernel, 4);
            }
            REWRITES.keySet().stream().filter(report::contains).map(REWRITES::get).forEach(forcing.parts::add);
            if (forcing.parts.contains("sequential")) {
                forcing.parts.remove("in one block");
            }
            if (launches <= MOST_LAUNCHES && (setting.isEmpty() || threads <= MOST_THREADS)) {
                byReport.putIfAbsent(report, forcing);
            }
            // A report has no words for shared updates, so they show as a difference.
            apart = setting.equals(APART) ? report : apart;
            if (setting.equals(SHARED) && !report.equals(apart)) {
                byReport.getOrDefault(report, forcing).parts.add("updates shared");
            }
            explained += launches;
            if (explained > MOST_EXPLAINED) {
                break;
            }
        }
        return List.copyOf(byReport.values());
    }

    private static long number(MatchResult match, int group) {
        return match.group(group) == null ? 0 : Long.parseLong(match.group(group));
    }

    private static String report(GpuExecutor gpu, GpuSupplier<?> work) {
        try {
            return gpu.explain(work).toString();
        } catch (RuntimeException brokenCompiler) {
            // Running it reports that.
            return brokenCompiler.toString();
        }
    }

    void apply() {
        if (setting.isEmpty()) {
            Schedules.release();
        } else if (Character.isDigit(setting.charAt(0))) {
            Schedules.force(Long.parseLong(setting));
        } else {
            Schedules.force(setting);
        }
    }

    @Override
    public String toString() {
        return (setting.isEmpty() ? "not forced " : "forced \"" + setting + "\" ") + parts;
    }
}
