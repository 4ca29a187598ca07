package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.util.Arrays;
import java.util.Collections;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Work changes only the heap elements that it writes, and moves only the ranges that it uses. */
class WriteBackTest extends DeviceTest {
    /** Past the size at which changes are found by a kernel. */
    private static final int LARGE = 100_003;

    private static void add(int[] values, int from, int to, int step) {
        for (int i = from; i < to; i += step) values[i] += 1;
    }

    private static int churn(int rounds) {
        return Kernels.sum(Kernels.churn(rounds));
    }

    /** Runs {@code meanwhile} after the work has read its arrays and, most likely, before it has ended. */
    private void alongside(Supplier<GpuFuture<?>> submit, Runnable meanwhile) {
        long before = gpu.stats().kernelLaunches();
        GpuFuture<?> future = submit.get();
        Checks.eventually("a kernel was launched", () -> gpu.stats().kernelLaunches() > before || future.isDone());
        meanwhile.run();
        future.get();
    }

    private static int rounds() {
        return TestDevice.isGpu() ? 10_000_000 : 50_000;
    }

    /** The work adds one to the elements that it {@code writes}, while this thread sets the rest. */
    private void sharesArray(int[] values, IntPredicate writes, GpuRunnable work) {
        int rounds = rounds();
        alongside(
                () -> gpu.submit(() -> {
                    work.run();
                    return churn(rounds);
                }),
                () -> IntStream.range(0, values.length).filter(writes.negate()).forEach(i -> values[i] = 7));
        assertArrayEquals(IntStream.range(0, values.length).map(i -> writes.test(i) ? 1 : 7).toArray(), values);
    }

    @ParameterizedTest
    @ValueSource(ints = {N, LARGE})
    void theRestOfAnArrayIsLeftToOtherThreads(int length) {
        int[] half = new int[length];
        sharesArray(half, i -> i < length / 2, () -> add(half, 0, length / 2, 1));

        int[] strided = new int[length];
        sharesArray(strided, i -> i % 3 == 1, () -> add(strided, 1, length, 3));

        int[] scattered = new int[length];
        int[] indices = IntStream.range(0, length).filter(i -> Integer.bitCount(i) % 4 == 0).toArray();
        sharesArray(scattered, i -> Integer.bitCount(i) % 4 == 0, () -> {
            for (int i = 0; i < indices.length; i++) scattered[indices[i]]++;
        });

        int[] guarded = new int[length];
        sharesArray(guarded, i -> i * i % 5 == 1, () -> {
            for (int i = 0; i < length; i++) {
                if (i * i % 5 == 1) guarded[i] = 1;
            }
        });

        int[] inGrid = new int[length];
        sharesArray(inGrid, i -> i % 2 == 0 && i < 512, () -> Grid.of(256).run(ctx -> inGrid[2 * ctx.globalIdx] = 1));
    }

    @Test
    void otherRowsAreLeftToOtherThreadsAndStreams() {
        int[][] rows = new int[3][N];
        int rounds = rounds();
        try (GpuStream other = gpu.newStream()) {
            alongside(
                    () -> gpu.submit(() -> {
                        add(rows[0], 0, N, 1);
                        return churn(rounds);
                    }),
                    () -> {
                        Arrays.fill(rows[1], 7);
                        other.launch(() -> Kernels.fill(rows[2], 9)).get();
                    });
        }
        assertArrayEquals(new int[] {1, 7, 9}, Arrays.stream(rows).mapToInt(row -> row[N - 1]).toArray());
    }

    @Test
    void neighbouringBytesAreLeftAlone() {
        byte[] bytes = new byte[4 * LARGE];
        int rounds = rounds();
        alongside(
                () -> gpu.submit(() -> {
                    for (int i = 0; i < bytes.length; i += 2) bytes[i] = 1;
                    return churn(rounds);
                }),
                () -> IntStream.range(0, bytes.length / 2).forEach(i -> bytes[2 * i + 1] = 7));
        assertTrue(IntStream.range(0, bytes.length).allMatch(i -> bytes[i] == (i % 2 == 0 ? 1 : 7)));
    }

    @Test
    void aStageSeesWhatWasWrittenBesideTheStageBefore() {
        int rounds = rounds();
        for (int step : new int[] {1, 2}) {
            int[] values = new int[2 * N];
            long before = gpu.stats().kernelLaunches();
            GpuFuture<Integer> first = gpu.submit(() -> {
                add(values, 0, step * N, step);
                return churn(rounds);
            });
            Checks.eventually("a kernel was launched", () -> gpu.stats().kernelLaunches() > before);
            values[2 * N - 1] = 7;
            assertEquals(N + 7, first.thenApplyGpu(unused -> Kernels.sum(values)).get());
        }
    }

    @Test
    void aStageThatTurnsOutToWriteNothingPassesOnTheStageBeforesWrites() {
        int[] values = new int[N];
        int[] other = new int[N];
        int rounds = rounds();
        int from = in.opaque(N);
        GpuFuture<Integer> sum = gpu.submit(() -> {
            Kernels.fill(values, 1);
            return churn(rounds);
        }).thenApplyGpu(unused -> {
            for (int i = 0; i < other.length; i++) {
                other[i] = i;
                if (i >= from) values[i] = -1;
            }
            return 0;
        }).thenApplyGpu(unused -> Kernels.sum(values));
        assertEquals(N, sum.get());
    }

    @Test
    void findingChangesTakesNoMemoryThatTheWorkNeeds() {
        int[] small = new int[LARGE];
        int[] large = new int[4 * LARGE];
        gpu.close();
        gpu = GpuExecutor.builder().device(TestDevice.get()).memoryLimit(4L * 5 * LARGE + 50_000).open();
        sameEffect(() -> {
            add(small, 0, small.length, 64);
            for (int i = 0; i < large.length; i += 64) large[i] += small[i % small.length];
        });
    }

    @Test
    void onlyTheRangesInUseAreMoved() {
        int[] from = Kernels.ramp(LARGE, 0);
        int[] to = new int[LARGE];
        int start = 5000;
        sameEffect(() -> {
            for (int i = start; i < start + N; i++) to[i] = from[i + 100];
        });
        assertEquals(4 * N, gpu.stats().bytesToDevice());
        assertEquals(4 * N, gpu.stats().bytesToHost());
    }

    @Test
    void onlyTheRowsInUseAreMoved() {
        int[][] rows = new int[50][N];
        sameEffect(() -> Kernels.mixFrom(rows[7], rows[30]));
        assertTrue(gpu.stats().bytesToDevice() < 3 * 4 * N, gpu.stats()::toString);
        assertEquals(4 * N, gpu.stats().bytesToHost());
    }

    @Test
    void aTotalMovesOnlyItsOwnElement() {
        int[] values = Kernels.ramp(N, 0);
        int[] totals = Kernels.ramp(LARGE, 0);
        int at = in.opaque(70_000);
        moves(4 * N + 4, 4, () -> totals[at] += Kernels.sum(values));
        moves(4 * N + 4, 4, () -> {
            for (int i = 0; i < values.length; i++) totals[5] += values[i];
        });
        moves(4 * N, 8, () -> {
            int sum = 0;
            for (int i = 0; i < N; i++) sum += totals[i];
            totals[1] = sum;
            totals[at] = -sum;
        });
    }

    @Test
    void aScalarOfTheStageBeforeMovesOnlyTheElementThatTakesIt() {
        int[] values = Kernels.ramp(N, 0);
        int[] totals = new int[LARGE];
        gpu.submit(() -> Kernels.sum(values)).thenApplyGpu(sum -> {
            totals[9] = sum;
            return Kernels.sum(values);
        }).get();
        assertEquals(Kernels.sum(values), totals[9]);
        assertEquals(totals[9], Kernels.sum(totals));
        assertTrue(gpu.stats().bytesToDevice() < 3 * 4 * N, gpu.stats()::toString);
    }

    /** Row {@code i} has {@code 100 * i} elements. */
    private static int[][] triangle(int count) {
        return IntStream.range(0, count).mapToObj(i -> Kernels.ramp(100 * i, i)).toArray(int[][]::new);
    }

    private static void addToRows(int[][] rows, int from, int to) {
        for (int i = from; i < to; i++) {
            for (int j = 0; j < rows[i].length; j++) rows[i][j] += i + j;
        }
    }

    private void moves(long up, long down, GpuRunnable work) {
        GpuStats before = gpu.stats();
        sameEffect(work);
        assertEquals(up, gpu.stats().bytesToDevice() - before.bytesToDevice(), "bytes to the device");
        assertEquals(down, gpu.stats().bytesToHost() - before.bytesToHost(), "bytes to the host");
    }

    @Test
    void onlyTheRaggedRowsInUseAreMoved() {
        int[][] rows = triangle(40);
        rows[9] = null;
        // Each row also has its start and its length.
        moves(4 * 1200 + 3 * 8, 4 * 1200, () -> addToRows(rows, 3, 6));
        moves(4 * 7700 + 2 * 8, 4 * 7700, () -> addToRows(rows, 38, 40));
        int[] sums = new int[4];
        moves(4 * 4600 + 4 * 8, 4 * 4, () -> {
            for (int i = 0; i < 4; i++) sums[i] = Kernels.sum(rows[13 - i]);
        });
        sameFault(ArrayIndexOutOfBoundsException.class, () -> {
            addToRows(rows, 38, 42);
            return 0;
        });
    }

    @Test
    void aColumnThatComesFromDataMovesOnlyItsRows() {
        int[][] rows = new int[50][N];
        int[] columns = {7, N - 1, 0};
        moves(4 * 3 * N + 4 * 3, 4 * 3 * N, () -> {
            for (int i = 0; i < 3; i++) rows[20 + i][columns[i]] = i + 1;
        });
    }

    @Test
    void aReplayFindsRaggedRowsThatHaveMoved() {
        int[][] rows = triangle(8);
        int[][] expected = triangle(8);
        try (GpuStream stream = gpu.newStream(); GpuGraph graph = stream.capture(() -> addToRows(rows, 2, 4))) {
            for (int round = 0; round < 3; round++) {
                graph.replay().get();
                addToRows(expected, 2, 4);
                Collections.rotate(Arrays.asList(rows), 3);
                Collections.rotate(Arrays.asList(expected), 3);
            }
        }
        assertArrayEquals(expected, rows);
    }

    @Test
    void aReplayWritesBackOnlyWhatItWrote() {
        int[] values = new int[N];
        try (GpuStream stream = gpu.newStream(); GpuGraph graph = stream.capture(() -> add(values, 0, N, 2))) {
            for (int round = 1; round <= 200; round++) {
                GpuFuture<Void> replay = graph.replay();
                values[1]++;
                replay.get();
            }
        }
        assertArrayEquals(new int[] {200, 200, 200, 0}, Arrays.copyOf(values, 4));
        assertEquals(200, gpu.stats().graphLaunches());
    }
}
