package dev.cortado.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.bench.yardsticks.Case;
import dev.cortado.bench.yardsticks.Data;
import dev.cortado.testing.TestDevice;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the rows of Everyday and Poly at tiny sizes, through the suite's own checks. It judges no timing. */
class YardsticksTest {
    private final Runner runner = new Runner(TestDevice.get(), Duration.ofMinutes(1), () -> {});
    private final YardstickSuite suite = new YardstickSuite(runner, Options.of("--small", "--kernels"));

    static Stream<Named<Case>> rows() {
        return Case.ALL.stream().map(row -> Named.of(row.name(), row));
    }

    @AfterEach
    void close() {
        suite.close();
        runner.close();
    }

    @ParameterizedTest
    @MethodSource("rows")
    void agreesWithTheJvmInBothModes(Case row) {
        for (Mode mode : Mode.values()) {
            assertEquals(Optional.empty(), suite.mismatchWithJvm(row, mode), mode.toString());
        }
    }

    /** Both add to their results, so a checksum of any run but the first would show. */
    @ParameterizedTest
    @ValueSource(strings = {"cluster-sums", "gemm"})
    void aMeasurementHasItsKernelsAndTheChecksumOfOneRun(String name) {
        Case row = Case.named(name);
        Data jvm = new Data(Data.Home.HEAP);
        row.work(jvm, row.tiny()).run();
        Transcript peer = new Transcript(List.of("jax " + name + " 1.0 sum=" + Outputs.checksum(jvm.result())));
        Transcript otherWork = new Transcript(List.of("jax " + name + " 1.0 sum=1.0"));
        for (Mode mode : Mode.values()) {
            Trial trial = new Trial(name, mode);
            suite.prepare(trial);
            Measurement measurement = suite.measure(trial);
            assertFalse(measurement.kernels().isEmpty());
            assertEquals(null, YardstickBenchmark.checkedAgainst(peer, measurement).problem());
            assertFalse(YardstickBenchmark.checkedAgainst(otherWork, measurement).counts());
        }
    }

    @Test
    void oneWrongElementShows() {
        float[] expected = {0, 1, 100};
        assertTrue(Outputs.mismatch(expected, new float[] {-0f, 1, 100}, 0).isPresent());
        assertTrue(Outputs.mismatch(expected, new float[] {0, Float.NaN, 100}, 1e-4).isPresent());
        assertTrue(Outputs.mismatch(expected, new float[] {0, 1.02f, 100}, 1e-4).isPresent());
        assertFalse(Outputs.mismatch(expected, new float[] {0, 1.005f, 100}, 1e-4).isPresent());
    }

    @Test
    void namesSelectRows() {
        assertEquals(16 + 40, selected().size());
        assertEquals(40, selected("poly").size());
        assertEquals(List.of("gram", "lu"), selected("poly", "lu", "gram"));
        assertEquals(List.of(), selected("17"));
        assertEquals(Main.knownNames(), Main.knownNames().stream().distinct().toList());
    }

    @Test
    void theTableAndTheChartShowLossesAndFailures() {
        Transcript run = new Transcript("""
                device a card
                cortado gram 8.0
                cortado gram-fast 0.5
                cortado life refused: 3 loops
                cortado life-fast 0.25
                cortado wave-fast 1.0
                torch gram 4.0 sum=1.0e+00
                jax gram 2.0 sum=1.0e+00
                torch life 1.0
                jax life failed: 2 errors
                """.lines().toList());
        assertEquals("""

                ### Everyday

                | Row | Exact, ms | fastMath, ms | Faster peer, ms | Speed, exact | Speed, fastMath |
                |---|--:|--:|--:|--:|--:|
                | gram | 8 | 0.5 | 2 (jax) | 0.25 | 4.00 |
                | life | failed | 0.25 | 1 (torch) | 0 | 4.00 |
                | wave | - | 1 | - | - | - |

                - exact: geometric mean 0.25 over 1 rows, lowest 0 (life), 1 failed, 1 without a peer.
                - fastMath: geometric mean 4.00 over 2 rows, lowest 4.00 (gram), 0 failed, 1 without a peer.
                """, YardstickTable.of(run));
        String chart = SpeedChart.ofPeers(run);
        assertTrue(Stream.of("a card<", ">0.25<", ">4.00<", ">failed<").allMatch(chart::contains), chart);
    }

    @Test
    void thePeersScriptsArePacked() {
        Peers.SCRIPTS.forEach(script -> assertNotNull(Peers.class.getResource("peers/" + script), script));
    }

    private static List<String> selected(String... arguments) {
        return YardstickBenchmark.select(Options.of(arguments)).stream().map(Case::name).toList();
    }
}
