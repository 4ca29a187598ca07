package dev.cortado.languages;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** A user's test under JaCoCo's agent, which rewrites this class as it loads. */
class CoverageAgentTest extends DeviceTest {
    static int[] clampNegatives(int[] a) {
        for (int i = 0; i < a.length; i++) {
            if (a[i] < 0) a[i] = 0;
        }
        return a;
    }

    @Test
    void anInstrumentedKernelRuns() {
        assumeTrue(
                Arrays.stream(getClass().getDeclaredMethods()).anyMatch(m -> m.getName().equals("$jacocoInit")),
                "needs JaCoCo's agent");
        int[] a = in.ints(N);
        same(() -> clampNegatives(a));
    }
}
