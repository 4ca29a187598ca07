package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuExecutor;
import dev.cortado.fuzzer.Arguments.Twist;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** {@code -Dcortado.fuzz.objects=N} runs more programs. */
class ObjectFuzzerTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.objects", 100);
    private static final int BATCH = 50;
    private static final int MOST_SHRUNK = 3;

    private final Javac javac = new Javac();

    @Test
    void objectsBehaveAsOnTheJvm() {
        Map<Outcome.Verdict, Integer> verdicts = new TreeMap<>();
        List<String> failures = new ArrayList<>();
        try (GpuExecutor gpu = Outcome.executor()) {
            for (long first = 0; first < COUNT; first += BATCH) {
                List<Program> programs =
                        LongStream.range(first, first + BATCH).mapToObj(ObjectGenerator::program).toList();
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
        System.out.println("programs with objects: " + verdicts);
        assertEquals(List.of(), failures);
        // Whether two variables share a mutable object may not depend on the path, and here it often does.
        assertTrue(verdicts.getOrDefault(Outcome.Verdict.REFUSED, 0) < COUNT * 0.6, verdicts::toString);
    }

    private Program shrink(GpuExecutor gpu, Program program) {
        return Shrinker.shrink(program, smaller ->
                run(gpu, new Classes(javac.compile(List.of(smaller))), smaller).verdict().isFailure());
    }

    private static Outcome run(GpuExecutor gpu, Classes classes, Program program) {
        return Outcome.of(gpu, classes.work(program.seed(), new Arguments(program.seed(), Twist.NONE)));
    }
}
