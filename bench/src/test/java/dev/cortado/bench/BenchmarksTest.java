package dev.cortado.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import dev.cortado.testing.DeviceTest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keeps the benchmarks' kernels compiling and their answers right, on small arrays. It judges no timing. */
class BenchmarksTest extends DeviceTest {
    @ParameterizedTest
    @CsvSource({"maps, 2", "large, 1", "reductions, 3", "launches, 4", "transfers, 10", "overlap, 4", "copies, 9",
        "order, 18", "streams, 5", "objects, 6", "keep, 4", "grids, 6", "graphs, 3", "libraries, 3",
        "products, 5"})
    void reportsItsRowsFromKernelsThatRan(String name, int rowCount) {
        List<Row> rows = new ArrayList<>();
        Benchmark benchmark = Main.ALL.stream().filter(b -> b.name().equals(name)).findFirst().orElseThrow();
        benchmark.body().accept(new Bench(gpu, 1 << 13, (program, arguments) -> Map.of(), rows::add));
        assertEquals(rowCount, rows.size());
        assertTrue(gpu.stats().kernelLaunches() >= rowCount);
    }

    @Test
    void theConvolutionIsRightOnTheSimulator() {
        List<Row> rows = new ArrayList<>();
        try (GpuExecutor simulator = GpuExecutor.open(GpuDevice.simulator())) {
            LibraryBenchmarks.convolution(new Bench(simulator, 1 << 13, (program, arguments) -> Map.of(), rows::add));
        }
        assertEquals(1, rows.size());
    }

    @Test
    void theNBodyProgramEndsAlikeWithTheAgentAndWithout() {
        List<Row> rows = new ArrayList<>();
        AgentBenchmarks.nBody(new Bench(gpu, 1 << 13, (program, arguments) -> Map.of(), rows::add));
        assertEquals(2, rows.size());
        assertTrue(rows.stream().allMatch(row -> row.value() > 0 && row.referenceValue() > 0));
    }

    /** Once each, as three dozen sorts would take the simulator too long. */
    @Test
    void theColumnOperationsAreRight() {
        List<Row> rows = new ArrayList<>();
        ColumnBenchmarks.run(new Bench(gpu, 1 << 13, (program, arguments) -> Map.of(), rows::add), Bench::seconds);
        assertEquals(12, rows.size());
    }

    @Test
    void everyReferenceHasItsSource() {
        Main.ALL.stream()
                .flatMap(benchmark -> benchmark.references().stream())
                .forEach(program -> assertNotNull(Main.class.getResource(program + ".cu"), program));
    }

    @Test
    void aRowShowsTheRatioOrThatTheReferenceIsMissing() {
        assertEquals("add 3000 3100 GB/s 0.97 C", words(new Row("add", "GB/s", 3000, "C", 3100)));
        assertEquals("add 2.50 - ms - C", words(new Row("add", "ms", 2.5, "C", Double.NaN)));
    }

    private static String words(Row row) {
        return row.toString().replaceAll(" +", " ");
    }
}
