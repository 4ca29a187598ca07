package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * {@code -Dcortado.fuzz.warps=N} runs more programs. On the simulator they also feed the optimised assembly in
 * {@code ./dev test}.
 */
class WarpFuzzerTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.warps", 24);

    @Test
    void votesOnManyBitsLoadAndBehaveAsOnTheJvm() {
        assertEquals(Map.of(Outcome.Verdict.SAME_RESULT, COUNT),
                new SeedRunner().requireNoFailure(WarpGenerator::program, COUNT));
    }
}
