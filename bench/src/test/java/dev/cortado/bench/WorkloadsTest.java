package dev.cortado.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.bench.workloads.Entry;
import dev.cortado.bench.workloads.Workload;
import dev.cortado.testing.DeviceTest;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each workload at a small size, through the suite's own checks, and pins the report's arithmetic. */
class WorkloadsTest extends DeviceTest {
    private static final int SIZE = 21;
    private static final Entry SAXPY = Entry.ALL.get(0);

    static Stream<Named<Entry>> entries() {
        return Entry.ALL.stream().map(entry -> Named.of(entry.name(), entry));
    }

    @ParameterizedTest
    @MethodSource("entries")
    void agreesWithTheJvmInBothModes(Entry entry) {
        new WorkloadSuite(gpu, Map.of(), false).measure(entry, SIZE);
        assertTrue(gpu.stats().kernelLaunches() >= 2);
    }

    @Test
    void oneWrongElementShows() {
        Workload<?> workload = SAXPY.factory().apply(SIZE);
        workload.runOnJvm();
        float[] output = ((float[]) workload.output().heap()).clone();
        assertEquals(0, Outputs.relativeError(workload, output));
        output[SIZE - 1] = Math.nextUp(output[SIZE - 1]);
        assertTrue(Outputs.relativeError(workload, output) > workload.tolerance(false));
    }

    @Test
    void aReferenceThatComputedSomethingElseIsRejected() {
        WorkloadSuite suite = new WorkloadSuite(gpu, Map.of("saxpy port", 1.0, "saxpy port checksum", 0.0), true);
        String message = assertThrows(IllegalStateException.class, () -> suite.measure(SAXPY, SIZE)).getMessage();
        assertTrue(message.startsWith("wrong answer: saxpy port has the checksum 0.0"), message);
    }

    @Test
    void theTableShowsTheRatios() {
        WorkloadResult slow = new WorkloadResult(SAXPY, 4e-3, 2e-3, 2e-3, 1e-3, 1e-3, 0.5, true, Double.NaN, Map.of());
        WorkloadResult quick = new WorkloadResult(SAXPY, 1, 1, 8, Double.NaN, 1, 1, false, 1, Map.of("three", 3.0));
        assertEquals(
                "| saxpy | 134,217,728 | 4 | 2 | 2 | 0.50 / 1.00 | 1 (cuBLAS) | 0.25 / 0.50 | about 500 | - |\n",
                WorkloadTable.row(slow));
        assertEquals("""

                - Geometric mean of the speed-up over 2 workloads: 2.00 exact, 2.83 with fastMath.
                - saxpy as three: 3000 ms, 3.00 times as long as one.
                """, WorkloadTable.summary(List.of(slow, quick)));
    }
}
