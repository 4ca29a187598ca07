package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code -Dcortado.fuzz.streams=N} runs more programs. */
class StreamFuzzerTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.streams", 20);

    @Test
    void streamsBehaveAsOnTheJvm() {
        Map<Outcome.Verdict, Integer> verdicts = new SeedRunner().requireNoFailure(StreamGenerator::program, COUNT);
        System.out.println("programs with streams: " + verdicts);
        // Some pipelines are sequential by nature, as a limit after a filter is.
        assertTrue(verdicts.getOrDefault(Outcome.Verdict.REFUSED, 0) < COUNT * 0.3, verdicts::toString);
    }
}
