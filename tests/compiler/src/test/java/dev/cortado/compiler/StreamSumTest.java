package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A stream's sum of doubles is at least as accurate as the JDK's, in each of the ways that it can run. */
class StreamSumTest extends DeviceTest {
    private final double[] terms = new double[5003];

    @Test
    void sumsAreWithinOneRoundingOfTheExactOne() {
        List<GpuSupplier<Double>> ways = List.of(
                () -> Arrays.stream(terms).sum(),
                () -> IntStream.range(0, terms.length).filter(i -> terms[i] != 0).mapToDouble(i -> terms[i]).sum(),
                () -> Stream.of(terms, new double[3]).flatMapToDouble(Arrays::stream).sum(),
                () -> doubles(40, i -> Arrays.stream(terms, i, terms.length).sum())[0],
                () -> Arrays.stream(terms).summaryStatistics().getSum());
        Random random = new Random(1);
        List<IntToDoubleFunction> data = List.of(
                i -> 0.1,
                i -> i == 0 ? 1e16 : 1,
                i -> i == 7 ? 1e20 : i == 4000 ? -1e20 : 1,
                i -> random.nextGaussian() * Math.pow(10, random.nextInt(20)),
                i -> Double.MIN_VALUE * i,
                i -> 1e304 * random.nextDouble());
        for (IntToDoubleFunction term : data) {
            Arrays.setAll(terms, term);
            double exact = Arrays.stream(terms).mapToObj(BigDecimal::new).reduce(BigDecimal::add).get().doubleValue();
            ways.forEach(way -> assertEquals(exact, gpu.submit(way).get(), Math.ulp(exact)));
        }
    }

    @Test
    void specialValuesGiveWhatTheJdkGives() {
        double infinity = Double.POSITIVE_INFINITY;
        for (double[] pair : new double[][] {{infinity, 1}, {infinity, -infinity}, {Double.NaN, 1}, {-0.0, -0.0}}) {
            terms[3] = pair[0];
            terms[4000] = pair[1];
            same(() -> Arrays.stream(terms).sum());
            same(() -> doubles(2, i -> Arrays.stream(terms, i, terms.length).sum()));
        }
    }

    @Test
    void averagesAndStatistics() {
        double[] x = Arrays.stream(in.ints(N, -99, 99)).asDoubleStream().toArray();
        same(() -> Arrays.stream(x).filter(v -> v > 0).average());
        sameEvenIfIdle(() -> Arrays.stream(x, 0, 0).average());
        assertEquals(Arrays.stream(x).summaryStatistics().toString(),
                gpu.submit(() -> Arrays.stream(x).summaryStatistics()).get().toString());
    }

    @Test
    void aSumIsParallelAndTheHostDoesNotWait() {
        String report = gpu.explain(() -> Arrays.stream(terms).map(Math::sqrt).sum()).toString();
        assertTrue(report.contains("0 waits") && !report.contains("in order"), report);
    }
}
