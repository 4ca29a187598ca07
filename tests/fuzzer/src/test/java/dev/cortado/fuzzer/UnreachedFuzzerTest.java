package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.fuzzer.Arguments.Twist;
import dev.cortado.fuzzer.Outcome.Verdict;
import dev.cortado.testing.Trial;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** {@code -Dcortado.fuzz.unreached=N} runs more programs. */
class UnreachedFuzzerTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.unreached", 40);

    @Test
    void anObstacleStopsOnlyTheWorkThatReachesIt() {
        List<Program> programs = LongStream.range(0, COUNT).mapToObj(UnreachedGenerator::program).toList();
        Classes classes = new Classes(new Javac().compile(programs));
        Map<Verdict, Integer> verdicts = new TreeMap<>();
        try (GpuExecutor gpu = Outcome.executor()) {
            for (Program program : programs) {
                GpuSupplier<?> work = classes.work(program.seed(), new Arguments(program.seed(), Twist.NONE));
                Outcome outcome = Outcome.of(gpu, work);
                verdicts.merge(outcome.verdict(), 1, Integer::sum);
                // A counted loop whose every path has an obstacle is refused even if it has no iterations.
                boolean isNeedless = outcome.verdict() == Verdict.REFUSED
                        && Trial.of(work).thrown() == null
                        && ((int[]) work.get()).length > 0;
                assertFalse(outcome.verdict().isFailure() || isNeedless, () -> outcome + "\n" + program.source());
            }
        }
        System.out.println("programs with obstacles: " + verdicts);
        assertTrue(verdicts.getOrDefault(Verdict.SAME_RESULT, 0) > COUNT / 5, verdicts::toString);
        assertTrue(verdicts.getOrDefault(Verdict.SAME_EXCEPTION, 0) > COUNT / 20, verdicts::toString);
    }
}
