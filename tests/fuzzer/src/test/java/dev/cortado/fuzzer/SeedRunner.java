package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.GpuExecutor;
import dev.cortado.fuzzer.Arguments.Twist;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/** Holds a generator's first programs against the JVM, and shrinks those that fail. */
final class SeedRunner {
    private static final int BATCH = 50;
    private static final int MOST_SHRUNK = 3;

    private final Javac javac = new Javac();

    /** Returns how many programs had each verdict. */
    Map<Outcome.Verdict, Integer> requireNoFailure(LongFunction<Program> generator, int count) {
        Map<Outcome.Verdict, Integer> verdicts = new TreeMap<>();
        List<String> failures = new ArrayList<>();
        try (GpuExecutor gpu = Outcome.executor()) {
            for (long first = 0; first < count; first += BATCH) {
                long until = Math.min(first + BATCH, count);
                List<Program> programs = LongStream.range(first, until).mapToObj(generator).toList();
                Classes classes = new Classes(javac.compile(programs));
                for (Program program : programs) {
                    Outcome outcome = run(gpu, classes, program);
                    verdicts.merge(outcome.verdict(), 1, Integer::sum);
                    if (outcome.verdict().isFailure() && failures.size() < MOST_SHRUNK) {
                        failures.add(outcome.detail() + "\n" + shrink(gpu, program).source());
                    }
                }
            }
        }
        assertEquals(List.of(), failures);
        return verdicts;
    }

    private Program shrink(GpuExecutor gpu, Program program) {
        return Shrinker.shrink(program, smaller ->
                run(gpu, new Classes(javac.compile(List.of(smaller))), smaller).verdict().isFailure());
    }

    private static Outcome run(GpuExecutor gpu, Classes classes, Program program) {
        return Outcome.of(gpu, classes.work(program.seed(), new Arguments(program.seed(), Twist.NONE)));
    }
}
