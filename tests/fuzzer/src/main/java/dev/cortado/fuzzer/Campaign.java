package dev.cortado.fuzzer;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.fuzzer.Arguments.Twist;
import dev.cortado.fuzzer.Outcome.Verdict;
import dev.cortado.internal.compile.Schedules;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Runs the programs of a range of seeds, each on every {@link Twist} of arguments and under forced schedules, and
 * shrinks the first failures.
 */
final class Campaign {
    private static final int BATCH = 50;
    /** Enough for every form of a kernel to meet every version around it. */
    private static final int FORCED_SCHEDULES = 12;
    /** How many of those each program gets. */
    private static final int SCHEDULES_EACH = Integer.getInteger("cortado.fuzz.schedules", 3);

    private final Tally tally = new Tally();
    private final AtomicInteger shrinksLeft;
    private final Map<String, byte[]> corpus;
    private final boolean verbose;

    /** With an empty {@code corpus}, programs are compiled as they are needed. */
    Campaign(Map<String, byte[]> corpus, int shrinks, boolean verbose) {
        this.corpus = corpus;
        this.shrinksLeft = new AtomicInteger(shrinks);
        this.verbose = verbose;
    }

    static List<long[]> batches(long first, int count) {
        return LongStream.iterate(first, start -> start < first + count, start -> start + BATCH)
                .mapToObj(start -> LongStream.range(start, Math.min(start + BATCH, first + count)).toArray())
                .toList();
    }

    static Map<String, byte[]> compile(long... seeds) {
        return new Javac().compile(LongStream.of(seeds).mapToObj(Generator::program).toList());
    }

    /** One program, and how it has fared so far. */
    private record Subject(Classes classes, long seed, List<Outcome> outcomes, Set<String> schedules) {
        boolean hasFailed() {
            return outcomes.stream().anyMatch(outcome -> outcome.verdict().isFailure());
        }
    }

    /** Forcing holds for the whole process, so all threads work under one setting at a time. */
    Tally run(long first, int count) {
        List<long[]> batches = batches(first, count);
        int together = 2 * Runtime.getRuntime().availableProcessors();
        for (int at = 0; at < batches.size(); at += together) {
            List<Subject> subjects = batches.subList(at, Math.min(at + together, batches.size())).parallelStream()
                    .flatMap(this::load)
                    .toList();
            subjects.parallelStream().forEach(subject -> check(subject, ""));
            try {
                for (int number = 0; number < FORCED_SCHEDULES; number++) {
                    String setting = ", forced " + number;
                    int forced = number;
                    Schedules.force(forced);
                    subjects.parallelStream()
                            .filter(subject -> Math.floorMod(forced - subject.seed, FORCED_SCHEDULES) < SCHEDULES_EACH)
                            .forEach(subject -> check(subject, setting));
                }
            } finally {
                Schedules.release();
            }
            subjects.forEach(subject -> tally.add(subject.outcomes));
        }
        return tally;
    }

    private Stream<Subject> load(long[] seeds) {
        Classes classes = new Classes(corpus.isEmpty() ? compile(seeds) : corpus);
        return LongStream.of(seeds).mapToObj(seed -> new Subject(classes, seed, new ArrayList<>(), new HashSet<>()));
    }

    /** Leaves out the arguments for which {@code explain} describes a schedule that has run on them already. */
    private void check(Subject subject, String setting) {
        try (GpuExecutor gpu = Outcome.executor()) {
            for (Twist twist : Twist.values()) {
                GpuSupplier<?> work = subject.classes.work(subject.seed, new Arguments(subject.seed, twist));
                if (subject.hasFailed() || !isNew(subject, twist, gpu, work)) {
                    continue;
                }
                Outcome outcome = Outcome.of(gpu, work);
                subject.outcomes.add(outcome);
                if (verbose) {
                    System.out.println("seed " + subject.seed + ", " + twist + setting + ": " + outcome);
                }
                if (outcome.verdict().isFailure()) {
                    report(subject.seed, twist, setting, outcome);
                }
            }
        }
    }

    private static boolean isNew(Subject subject, Twist twist, GpuExecutor gpu, GpuSupplier<?> work) {
        try {
            return subject.schedules.add(twist + "\n" + gpu.explain(work));
        } catch (RuntimeException brokenCompiler) {
            // Running it reports that.
            return true;
        }
    }

    private void report(long seed, Twist twist, String setting, Outcome outcome) {
        String report = "seed %d, %s%s: %s: %s".formatted(seed, twist, setting, outcome.verdict(), outcome.detail());
        System.out.println(report);
        if (shrinksLeft.getAndDecrement() > 0) {
            String shrunk = shrink(seed, twist, outcome.verdict());
            System.out.println(shrunk);
            report += "\n" + shrunk;
        }
        tally.addFailure(report);
    }

    private static String shrink(long seed, Twist twist, Verdict verdict) {
        Javac javac = new Javac();
        Program smallest = Shrinker.shrink(Generator.program(seed),
                candidate -> rerun(javac, candidate, new Arguments(seed, twist)).verdict() == verdict);
        Arguments arguments = new Arguments(seed, twist);
        String detail = rerun(javac, smallest, arguments).detail();
        return "seed %d shrinks to:%n%s%s%n%s%n".formatted(seed, smallest.source(), arguments, detail);
    }

    private static Outcome rerun(Javac javac, Program program, Arguments arguments) {
        Classes classes = new Classes(javac.compile(List.of(program)));
        try (GpuExecutor gpu = Outcome.executor()) {
            return Outcome.of(gpu, classes.work(program.seed(), arguments));
        }
    }
}
