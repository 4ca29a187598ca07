package dev.cortado.fuzzer;

import dev.cortado.GpuExecutor;
import dev.cortado.fuzzer.Arguments.Twist;
import dev.cortado.fuzzer.Outcome.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

/** Runs the programs of a range of seeds, each on every {@link Twist} of arguments, and shrinks the first failures. */
final class Campaign {
    private static final int BATCH = 50;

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

    Tally run(long first, int count) {
        batches(first, count).parallelStream().forEach(seeds -> {
            Classes classes = new Classes(corpus.isEmpty() ? compile(seeds) : corpus);
            for (long seed : seeds) {
                check(classes, seed);
            }
        });
        return tally;
    }

    private void check(Classes classes, long seed) {
        List<Outcome> outcomes = new ArrayList<>();
        try (GpuExecutor gpu = Outcome.executor()) {
            for (Twist twist : Twist.values()) {
                Outcome outcome = Outcome.of(gpu, classes.work(seed, new Arguments(seed, twist)));
                outcomes.add(outcome);
                if (verbose) {
                    System.out.println("seed " + seed + ", " + twist + ": " + outcome);
                }
                if (outcome.verdict().isFailure()) {
                    report(seed, twist, outcome);
                    break;
                }
            }
        }
        tally.add(outcomes);
    }

    private void report(long seed, Twist twist, Outcome outcome) {
        String report = "seed %d, %s: %s: %s".formatted(seed, twist, outcome.verdict(), outcome.detail());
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
