package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.util.Arrays;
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
