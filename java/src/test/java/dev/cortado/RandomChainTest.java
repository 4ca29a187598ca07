package dev.cortado;

import static dev.cortado.Kernels.churn;
import static dev.cortado.Kernels.filled;
import static dev.cortado.Kernels.mixed;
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

    private static final class Chain {
        GpuFuture<int[]> future;
        int[] expected;
        boolean hasFailed;
    }

    private static final class Cell {
        final GpuArray<int[]> array = GpuArray.allocate(int[].class, LENGTH);
        int[] expected = new int[LENGTH];
        boolean isPoisoned;

        /** How many pieces of work that would have written the array did not run. */
        int skipped;

        /** As it is while the application has been given no failure. */
        boolean failsReaders() {
            return isPoisoned || skipped > 0;
        }

        /** Work that changes the array in place, unless the stage before has failed. Returns whether it fails. */
        boolean update(boolean beforeHasFailed, boolean faults, UnaryOperator<int[]> change) {
            if (beforeHasFailed || failsReaders()) {
                skipped++;
            } else if (faults) {
                isPoisoned = true;
            } else {
                expected = change.apply(expected);
            }
            return failsReaders();
        }

        /** Each failure of skipped work is reported at most once more, and then the values are as they were. */
        int[] readPastSkippedWork() {
            for (int left = skipped; left > 0; left--) {
                array.toHost().toCompletableFuture().exceptionally(failure -> null).join();
            }
            return array.toHost().get();
        }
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
        List<GpuFuture<int[]>> reads = cells.stream().map(cell -> cell.array.toHost()).toList();
        chains.forEach(chain -> check(chain.future, chain.hasFailed ? null : chain.expected));
        for (Cell cell : cells) {
            check(reads.get(cells.indexOf(cell)), cell.failsReaders() ? null : cell.expected);
            if (cell.isPoisoned) {
                check(cell.array.toHost(), null);
            } else {
                assertArrayEquals(cell.expected, cell.readPastSkippedWork());
            }
            cell.array.close();
        }
        assertArrayEquals(expectedHeap, heap);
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
        chain.hasFailed = false;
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
            case 3, 4 -> {
                chain.hasFailed |= faults;
                then(chain, a -> Kernels.divide(a, divisors), a -> Kernels.divide(a, divisors));
            }
            case 5 -> {
                chain.future = chain.future.thenApplyGpu(Kernels::sum).thenApplyGpu(sum -> Kernels.ramp(LENGTH, sum));
                chain.expected = Kernels.ramp(LENGTH, Kernels.sum(chain.expected));
            }
            case 6 -> then(chain, a -> mixed(shared, a), a -> mixed(expectedHeap, a));
            case 7 -> then(chain, a -> mixed(a, shared), a -> mixed(a, expectedHeap));
            case 8 -> {
                chain.hasFailed |= cell.failsReaders();
                then(chain, a -> mixed(a, array.array()), a -> mixed(a, cell.expected));
            }
            case 9 -> {
                chain.hasFailed = cell.update(chain.hasFailed, false, values -> mixed(values, chain.expected));
                then(chain, a -> mixed(array.array(), a), a -> cell.expected.clone());
            }
            case 10 -> {
                if (!chain.hasFailed) {
                    cell.isPoisoned = false;
                    cell.skipped = 0;
                }
                chain.hasFailed = cell.update(chain.hasFailed, false, values -> filled(values, k));
                then(chain, a -> filled(array.array(), k), a -> cell.expected.clone());
            }
            case 11 -> {
                chain.hasFailed = cell.update(chain.hasFailed, faults, values -> Kernels.divide(values, divisors));
                then(chain, a -> Kernels.divide(array.array(), divisors), a -> cell.expected.clone());
            }
            case 12 -> {
                gpu.launch(() -> Kernels.divide(array.array(), divisors));
                cell.update(false, faults, values -> Kernels.divide(values, divisors));
            }
            default -> {
                gpu.launch(() -> Kernels.mix(shared, k));
                Kernels.mix(expectedHeap, k);
            }
        }
    }

    private static void then(Chain chain, GpuFunction<int[], int[]> stage, UnaryOperator<int[]> model) {
        chain.future = chain.future.thenApplyGpu(stage);
        chain.expected = chain.hasFailed ? chain.expected : model.apply(chain.expected);
    }
}
