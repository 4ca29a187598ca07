package dev.cortado.bench;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.bench.nests.Ceilings;
import dev.cortado.bench.nests.Nest;
import dev.cortado.testing.TestDevice;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs the first generated nests at tiny sizes, through the benchmark's own checks. It judges no timing. */
class NestsTest {
    private static final int COUNT = 20;

    /** The generator does not know what the compiler accepts, so a few may be refused. None may be wrong. */
    @ParameterizedTest
    @EnumSource
    void theyAgreeWithTheJvmAndAWrongSampleShows(Mode mode) {
        Options options = Options.of("--small", mode.isFast() ? "--seed=1" : "--seed=2");
        List<Trial> trials = IntStream.range(0, COUNT).mapToObj(number -> new Trial("" + number, mode)).toList();
        List<Nest> nests = NestSuite.draw(trials, options);
        int refused = 0;
        try (Runner runner = new Runner(TestDevice.get(), Duration.ofMinutes(1), () -> {});
                NestSuite suite = new NestSuite(runner, options, trials)) {
            for (Nest nest : nests) {
                try {
                    check(nest, suite.measure(trials.get(nest.number())));
                } catch (GpuException e) {
                    assertEquals(GpuException.Kind.REJECTED, e.getKind(), nest + ": " + e);
                    refused++;
                }
            }
        }
        assertTrue(refused <= COUNT / 10, refused + " were refused");
    }

    private static void check(Nest nest, Measurement measurement) {
        NestResult result = checked(nest, measurement);
        assertTrue(result.measurement().counts(), result.toString());
        assertFalse(measurement.kernels().isEmpty(), result.toString());

        List<Double> spoiled = measurement.evidence().stream().map(sample -> 1.01 * sample + 1).toList();
        NestResult wrong = checked(nest, new Measurement(measurement.trial(), 1, null, List.of(), spoiled));
        assertFalse(wrong.measurement().counts(), wrong.toString());
        assertTrue(NestReport.summary(List.of(result, wrong)).contains("and 1 failed"));
    }

    private static NestResult checked(Nest nest, Measurement measurement) {
        return NestResult.of(nest, Ceilings.of("H100"), measurement).checked();
    }
}
