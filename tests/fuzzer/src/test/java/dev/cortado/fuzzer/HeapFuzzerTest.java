package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code -Dcortado.fuzz.heaps=N} runs more programs. */
class HeapFuzzerTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.heaps", 50);

    @Test
    void objectsOutsideTheWorkEndAsOnTheJvm() {
        Map<Outcome.Verdict, Integer> verdicts = new SeedRunner().requireNoFailure(HeapGenerator::program, COUNT);
        System.out.println("programs over the heap: " + verdicts);
        assertTrue(verdicts.getOrDefault(Outcome.Verdict.REFUSED, 0) < COUNT * 0.4, verdicts::toString);
    }
}
