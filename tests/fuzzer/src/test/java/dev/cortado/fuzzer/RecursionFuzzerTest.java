package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code -Dcortado.fuzz.recursions=N} runs more programs. */
class RecursionFuzzerTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.recursions", 12);

    @Test
    void recursionsAndTemporariesBehaveAsOnTheJvm() {
        Map<Outcome.Verdict, Integer> verdicts = new SeedRunner().requireNoFailure(RecursionGenerator::program, COUNT);
        System.out.println("programs with recursion: " + verdicts);
        assertTrue(verdicts.getOrDefault(Outcome.Verdict.REFUSED, 0) < COUNT * 0.4, verdicts::toString);
    }
}
