package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.runtime.Simulation;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Chains that share arrays and sometimes throw, issued behind a slow kernel, end as they would step by step. */
class RandomChainTest extends DeviceTest {
    private static final int LENGTH = 70;

    private List<Chain> chains;
    private List<Cell> cells;
    private int[] heap;
    private int[] expectedHeap;

    /** In both, {@code expected} is null after a failure. */
    private static final class Chain {
        GpuFuture<int[]> future;
        int[] expected;
    }

    private static final class Cell {
        final GpuArray<int[]> array = GpuArray.allocate(int[].class, LENGTH);
        int[] expected = new int[LENGTH];
    }

    static int[] churn(int rounds) {
        int[] values = new int[32];
        for (int i = 0; i < values.length; i++) {
            int value = i;
            for (int round = 0; round < rounds; round++) value = value * value + round;
            values[i] = value;
        }
        return values;
    }

    @Test
    void matchTheSameStepsOnPlainArrays() {
        int rounds = TestDevice.isGpu() ? 200_000 : 500;
        for (int seed = 0; seed < Integer.getInteger("cortado.test.seeds", 150); seed++) {
            if (!TestDevice.isGpu()) {
                new Simulation(gpu.engine()).jitter(seed, seed % 3 * 100);
            }
            Random random = new Random(seed);
            begin();
            for (int step = 0; step < 30; step++) {
                if (step % 6 == 0) {
                    gpu.launch(() -> churn(rounds));
                }
                step(chains.get(random.nextInt(chains.size())), cells.get(random.nextInt(cells.size())), random);
            }
            try {
                end();
            } catch (AssertionError | GpuException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertTrue(gpu.stats().kernelLaunches() > 0);
        assertEquals(0, gpu.stats().jvmFallbacks());
    }

    private void begin() {
        heap = Kernels.ramp(LENGTH, 1);
        expectedHeap = heap.clone();
        cells = Stream.generate(Cell::new).limit(2).toList();
        chains = Stream.generate(Chain::new).limit(2).toList();
        chains.forEach(chain -> restart(chain, 0));
    }

    private void end() {
        gpu.launch(() -> churn(0)).get();
        chains.forEach(chain -> check(chain.future, chain.expected));
        cells.forEach(cell -> check(cell.array.toHost(), cell.expected));
        assertArrayEquals(expectedHeap, heap);
        cells.forEach(cell -> cell.array.close());
    }

    private static void check(GpuFuture<int[]> future, int[] expected) {
        if (expected == null) {
            Checks.fails(Kind.KERNEL_THREW, future::get);
        } else {
            assertArrayEquals(expected, future.get());
        }
    }

    private void restart(Chain chain, int k) {
        chain.future = gpu.submit(() -> Kernels.ramp(LENGTH, k));
        chain.expected = Kernels.ramp(LENGTH, k);
    }

    private void step(Chain chain, Cell cell, Random random) {
        int k = random.nextInt(100);
        boolean faults = random.nextInt(5) == 0;
        int[] divisors = IntStream.range(0, LENGTH).map(i -> faults && i == k % LENGTH ? 0 : 1 + i % 2).toArray();
        GpuArray<int[]> array = cell.array;
        int[] shared = heap;
        switch (random.nextInt(14)) {
            case 0 -> restart(chain, k);
            case 1 -> then(chain, a -> Kernels.plus(a, k), a -> Kernels.plus(a, k));
            case 2 -> then(chain, a -> Kernels.mix(a, k), a -> Kernels.mix(a, k));
            case 3, 4 ->
                then(chain, a -> Kernels.divide(a, divisors), a -> faults ? null : Kernels.divide(a, divisors));
            case 5 -> {
                chain.future = chain.future.thenApplyGpu(Kernels::sum).thenApplyGpu(sum -> Kernels.ramp(LENGTH, sum));
                chain.expected = chain.expected == null ? null : Kernels.ramp(LENGTH, Kernels.sum(chain.expected));
            }
            case 6 -> then(chain, a -> mixed(shared, a), a -> mixed(expectedHeap, a));
            case 7 -> then(chain, a -> mixed(a, shared), a -> mixed(a, expectedHeap));
            case 8 -> then(chain, a -> mixed(a, array.array()), a -> mixed(a, cell.expected));
            case 9 -> then(chain, a -> mixed(array.array(), a), a -> copyOf(mixed(cell.expected, a)));
            case 10 -> then(chain, a -> filled(array.array(), k), a -> {
                cell.expected = filled(new int[LENGTH], k);
                return cell.expected.clone();
            });
            case 11 -> then(chain, a -> Kernels.divide(array.array(), divisors), a -> {
                cell.expected = faults || cell.expected == null ? null : Kernels.divide(cell.expected, divisors);
                return copyOf(cell.expected);
            });
            case 12 -> {
                gpu.launch(() -> Kernels.divide(array.array(), divisors));
                cell.expected = faults || cell.expected == null ? null : Kernels.divide(cell.expected, divisors);
            }
            default -> {
                gpu.launch(() -> Kernels.mix(shared, k));
                Kernels.mix(expectedHeap, k);
            }
        }
    }

    private static void then(Chain chain, GpuFunction<int[], int[]> stage, UnaryOperator<int[]> model) {
        chain.future = chain.future.thenApplyGpu(stage);
        chain.expected = chain.expected == null ? null : model.apply(chain.expected);
    }

    private static int[] mixed(int[] values, int[] other) {
        if (values == null || other == null) {
            return null;
        }
        Kernels.mixFrom(values, other);
        return values;
    }

    private static int[] filled(int[] values, int value) {
        Kernels.fill(values, value);
        return values;
    }

    private static int[] copyOf(int[] values) {
        return values == null ? null : values.clone();
    }
}
