package dev.cortado.fuzzer;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.fuzzer.NestArguments.Twist;
import dev.cortado.fuzzer.Outcome.Verdict;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.TestDevice;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Runs some nests, each on every {@link Twist} of arguments. Besides the cost model's choice it
 * forces the legal schedules whose parts have run least so far. It shrinks the first failures.
 */
final class NestCampaign {
    private static final Duration TIMEOUT = Duration.ofSeconds(15);
    /** Along a longer loop, tiles that are nearly empty, or a barrier for each step, take many seconds to simulate. */
    private static final int LONGEST_TILED = 3000;
    private static final String SLOW_IF_LONG = ".*(tiled|tensor|wavefront|one_block|persistent).*";

    private final Javac javac = new Javac();
    private final Map<Verdict, Integer> runs = new TreeMap<>();
    private final Map<String, Integer> refusals = new TreeMap<>();
    private final Map<String, Integer> tried = new HashMap<>();
    private final Map<String, Integer> covered = new TreeMap<>();
    private final List<String> failures = new ArrayList<>();
    private final int schedules;
    private final int shrinks;
    private final boolean verbose;

    /** {@code schedules} is how many to force on each set of arguments. */
    NestCampaign(int schedules, int shrinks, boolean verbose) {
        this.schedules = schedules;
        this.shrinks = shrinks;
        this.verbose = verbose;
    }

    NestCampaign run(Stream<Nest> nests) {
        try {
            nests.forEach(nest -> check(load(nest.program()), nest));
        } finally {
            Schedules.release();
        }
        return this;
    }

    List<String> failures() {
        return failures;
    }

    /** The rewrites and kinds of kernel that have given a right result, without the sizes of their tiles. */
    Set<String> covered() {
        return covered.keySet();
    }

    private void check(Classes classes, Nest nest) {
        if (verbose) {
            System.out.print(nest.program().source());
        }
        try (GpuExecutor gpu = executor()) {
            for (Twist twist : Twist.values()) {
                if (!passes(gpu, classes, NestArguments.of(nest, twist))) {
                    return;
                }
            }
        }
    }

    private boolean passes(GpuExecutor gpu, Classes classes, NestArguments arguments) {
        Nest nest = arguments.nest();
        List<Forcing> left = new ArrayList<>(Forcing.distinct(gpu, work(classes, arguments), arguments.dice("force")));
        if (Collections.max(arguments.extents().values()) > LONGEST_TILED) {
            left.removeIf(it -> !it.setting().isEmpty() && it.parts().toString().matches(SLOW_IF_LONG));
        }
        for (int forced = 0; forced <= schedules && !left.isEmpty(); forced++) {
            Forcing forcing = forced == 0 ? left.get(0)
                    : left.stream().min(Comparator.comparingInt(it -> familiarity(nest, it))).orElseThrow();
            left.remove(forcing);
            forcing.apply();
            long start = System.nanoTime();
            Outcome outcome = Outcome.of(gpu, work(classes, arguments));
            boolean canShrink = failures.size() < shrinks && System.nanoTime() - start < TIMEOUT.toNanos();
            String run = "seed %d (%s), %s, %s".formatted(nest.program().seed(), nest.shape(), arguments, forcing);
            if (verbose) {
                System.out.println(run + ": " + outcome);
            }
            count(arguments, forcing, outcome);
            if (outcome.verdict().isFailure()) {
                String report = run + ": " + outcome.verdict() + ": " + outcome.detail()
                        + (canShrink ? "\n" + shrink(arguments, outcome.verdict()) : "");
                System.out.println(report);
                failures.add(report);
                return false;
            }
        }
        return true;
    }

    private int familiarity(Nest nest, Forcing forcing) {
        return forcing.parts().stream()
                .mapToInt(part -> !covered.containsKey(withoutSizes(part)) ? -1
                        : tried.getOrDefault(part, 0) + 10 * tried.getOrDefault(nest.shape() + part, 0))
                .min()
                .orElse(Integer.MAX_VALUE);
    }

    private static String withoutSizes(String part) {
        return part.replaceAll("\\d[^_]*", "");
    }

    private void count(NestArguments arguments, Forcing forcing, Outcome outcome) {
        String shape = arguments.nest().shape();
        runs.merge(outcome.verdict(), 1, Integer::sum);
        for (String part : forcing.parts()) {
            tried.merge(part, 1, Integer::sum);
            tried.merge(shape + part, 1, Integer::sum);
            if (outcome.verdict() == Verdict.SAME_RESULT) {
                covered.merge(withoutSizes(part), 1, Integer::sum);
            }
        }
        if (outcome.verdict() == Verdict.REFUSED && arguments.twist() == Twist.RAGGED && forcing.setting().isEmpty()) {
            refusals.merge(shape, 1, Integer::sum);
        }
    }

    private static GpuExecutor executor() {
        return GpuExecutor.builder().device(TestDevice.get()).profiling(true).timeout(TIMEOUT).open();
    }

    private static GpuSupplier<?> work(Classes classes, NestArguments arguments) {
        return classes.work(arguments.nest().program().seed(), arguments.values());
    }

    /** Takes out statements, and then halves extents, under the schedule that is being forced. */
    private String shrink(NestArguments arguments, Verdict verdict) {
        Program program = Shrinker.shrink(arguments.nest().program(), candidate ->
                rerun(load(candidate), arguments).verdict() == verdict);
        Classes classes = load(program);
        NestArguments smallest = arguments;
        for (char letter : arguments.extents().keySet()) {
            for (int extent = arguments.extents().get(letter) / 2; extent > 0; extent /= 2) {
                NestArguments smaller = smallest.with(letter, extent);
                smallest = rerun(classes, smaller).verdict() == verdict ? smaller : smallest;
            }
        }
        return "which shrinks to:%n%s%s: %s%n".formatted(program.source(), smallest, rerun(classes, smallest).detail());
    }

    private Classes load(Program program) {
        return new Classes(javac.compile(List.of(program)));
    }

    private static Outcome rerun(Classes classes, NestArguments arguments) {
        try (GpuExecutor gpu = executor()) {
            return Outcome.of(gpu, work(classes, arguments));
        }
    }

    @Override
    public String toString() {
        return "%d failed%nruns: %s%nrefused on ordinary arguments: %s%nruns by rewrite and kind of kernel: %s"
                .formatted(failures.size(), runs, refusals, covered);
    }
}
