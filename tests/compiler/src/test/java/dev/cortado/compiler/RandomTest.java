package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.random.RandomGeneratorFactory;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded generators give the JVM's numbers. */
class RandomTest extends DeviceTest {
    private final long[] seeds = in.longs(N);

    @Test
    void oneForEachIteration() {
        same(() -> doubles(N, i -> {
            Random random = new Random(seeds[i]);
            return random.nextDouble() + random.nextInt(i + 1) + random.nextFloat() + (random.nextLong() >> 50);
        }));
        same(() -> doubles(N, i -> {
            Random random = new Random(seeds[i]);
            return random.nextGaussian() + random.nextGaussian() * random.nextGaussian();
        }));
    }

    @Test
    void oneThatFillsAnArrayIsAScan() {
        GpuSupplier<double[]> work = () -> {
            Random random = new Random(seeds[0]);
            return doubles(N, i -> random.nextDouble());
        };
        same(work);
        assertTrue(gpu.explain(work).toString().contains("parallel scan"));
    }

    @Test
    void aRejectedNumberRestartsTheLoop() {
        // About one draw in a thousand is rejected.
        int bound = 5_000_001;
        same(() -> {
            Random random = new Random(seeds[0]);
            return ints(4 * N, i -> random.nextInt(bound) - random.nextInt(3, bound));
        });
        same(() -> new SplittableRandom(seeds[0]).ints(4 * N, 0, bound).toArray());
    }

    @Test
    void everyKindOfRange() {
        int[] ends = in.ints(N + 1);
        same(() -> longs(N, i -> {
            Random random = new Random(i);
            long wide = seeds[i] < Long.MAX_VALUE ? random.nextLong(seeds[i], Long.MAX_VALUE) : 0;
            return wide + (ends[i] < ends[i + 1] ? random.nextInt(ends[i], ends[i + 1]) : random.nextInt(1 << i % 31));
        }));
        sameFault(IllegalArgumentException.class, () -> ints(N, i -> new Random(i).nextInt(9 - i)));
    }

    @Test
    void streamsOfNumbers() {
        same(() -> new Random(seeds[0]).doubles(N, 2, 7).toArray());
        same(() -> new Random(seeds[0]).longs().limit(N).toArray());
        same(() -> ints(N, i -> new Random(seeds[i]).ints(5, -3, 70).sum()));
        same(() -> ints(N, i -> new SplittableRandom(seeds[i]).ints(5, -3, 70).sum()));
    }

    @Test
    void aCapturedOneGoesOnFromWhereTheWorkLeftIt() {
        Random onJvm = new Random(7);
        Random captured = new Random(7);
        assertArrayEquals(ints(N, i -> onJvm.nextInt()), gpu.submit(() -> ints(N, i -> captured.nextInt())).get());
        assertEquals(onJvm.nextLong(), captured.nextLong());
    }

    @ParameterizedTest
    @ValueSource(strings = {"L64X128MixRandom", "Xoshiro256PlusPlus", "L32X64MixRandom"})
    void thoseOfAFactory(String name) {
        RandomGeneratorFactory<RandomGenerator> factory = RandomGeneratorFactory.of(name);
        same(() -> doubles(N, i -> factory.create(seeds[i]).nextDouble() + factory.create(i).nextInt(5, 50)));
    }

    @Test
    void theLogarithmHasFdlibmsBits() {
        double[] x = DoubleStream.concat(Arrays.stream(in.edgeDoubles(N)), Arrays.stream(in.doubles(20 * N))).toArray();
        same(() -> doubles(x.length, i -> StrictMath.log(x[i])));
        same(() -> doubles(N, i -> StrictMath.log(1 + (i - N / 2) * 3e-9)));
        same(() -> doubles(N, i -> StrictMath.log(Double.longBitsToDouble(seeds[i] >>> i % 20))));
    }
}
