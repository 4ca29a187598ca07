package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code -Dcortado.fuzz.objects=N} runs more programs. */
class ObjectFuzzerTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.objects", 100);

    @Test
    void objectsBehaveAsOnTheJvm() {
        Map<Outcome.Verdict, Integer> verdicts = new SeedRunner().requireNoFailure(ObjectGenerator::program, COUNT);
        System.out.println("programs with objects: " + verdicts);
        // Whether two variables share a mutable object may not depend on the path, and here it often does.
        assertTrue(verdicts.getOrDefault(Outcome.Verdict.REFUSED, 0) < COUNT * 0.6, verdicts::toString);
    }
}
