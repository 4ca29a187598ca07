package dev.cortado.fuzzer;

import static java.util.Map.entry;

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
    private static final Map<String, String> REWRITES = Map.ofEntries(
            entry("its own row of a scratch array", "expanded"),
            entry("split into", "distributed"),
            entry("reads a copy", "from a copy"),
            entry("run ahead of its stores", "read ahead"),
            entry("an inner loop adds to is kept", "accumulator held"),
            entry("rewritten so that", "rewritten"),
            entry("their bounding boxes", "over boxes"),
            entry("keeps what it has just stored", "store held"),
            entry("the first to mark", "first claim"),
            entry("a stable sort", "ranked by key"),
            entry("the last iteration's store is kept", "last store"),
            entry("finds what its variables are", "recurrences expanded"),
            entry("loops are split around", "index sets split"),
            entry("its recurrence runs first", "recurrence apart"),
            entry("each row leaves its share", "totals by rows"));
    private static final String REARRANGED = "expanded,distributed,from a copy,rewritten,over boxes";
    private static final String APART = "as one nest,updates apart";
    private static final String SHARED = "as one nest,updates shared";
    /** For loops whose iterations depend on each other. They come first, since the search may end early. */
    private static final List<String> DEPENDENT = List.of("scan,in parallel", "wavefront", "one_block,in one launch",
            "persistent,in one launch", "one_thread,in one launch,in order");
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
        List<List<String>> settings = List.of(List.of("", APART, SHARED), DEPENDENT, dice.shuffled(SETTINGS));
        for (String setting : settings.stream().flatMap(List::stream).toList()) {
            Forcing forcing = new Forcing(setting, new TreeSet<>());
            forcing.apply();
            String report = report(gpu, work);
            long launches = 0;
            long threads = 0;
            for (MatchResult kernel : KERNEL.matcher(report.replace(",", "")).results().toList()) {
                for (String part : kernel.group(1).split("_(and|then)_(run_)?")) {
                    forcing.parts.add(part.replaceFirst("^(?!tiled|tensor)(\\D+)\\d+$", "$1"));
                }
                launches += number(kernel, 2);
                threads += number(kernel, 2) * number(kernel, 3) * number(kernel, 4);
            }
            REWRITES.keySet().stream().filter(report::contains).map(REWRITES::get).forEach(forcing.parts::add);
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
