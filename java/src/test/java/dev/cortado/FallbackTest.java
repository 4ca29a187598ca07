package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.testing.TestDevice;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Running on the JVM what cannot run on a device. */
class FallbackTest {
    private static final int N = 100;
    private static final int ROUNDS = 200;

    private final Logs logs = new Logs();
    private final GpuExecutor gpu = GpuExecutor.builder().device(TestDevice.get()).fallbackToJvm(true).open();

    @AfterEach
    void close() {
        gpu.close();
        logs.close();
    }

    @Test
    void workThatCompilesStillRunsOnTheDevice() {
        assertArrayEquals(Kernels.ramp(N, 0), gpu.submit(() -> Kernels.ramp(N, 0)).get());
        assertEquals(1, gpu.stats().kernelLaunches());
        assertEquals(0, gpu.stats().jvmFallbacks());
    }

    @Test
    void refusedWorkRunsInOrderAndIsLoggedOnceAndCounted() {
        int[] expected = Kernels.ramp(N, 0);
        try (GpuArray<int[]> array = GpuArray.wrap(expected)) {
            for (int i = 0; i < 3; i++) {
                gpu.launch(() -> Kernels.mix(array.array(), 1));
                gpu.launch(() -> Kernels.recurrence(array.array()));
                Kernels.recurrence(Kernels.mix(expected, 1));
            }
            assertArrayEquals(expected, array.toHost().get());
        }
        assertEquals(3, gpu.stats().jvmFallbacks());
        assertEquals(1, logs.containing("running on the JVM").size());
    }

    @Test
    void aRefusedStageRunsOnTheJvmAndTheChainReturnsToTheDevice() {
        int[] result = gpu.submit(() -> Kernels.ramp(N, 0))
                .thenApplyGpu(Kernels::recurrence)
                .thenApplyGpu(a -> Kernels.plus(a, 1))
                .get();
        assertArrayEquals(Kernels.plus(Kernels.recurrence(Kernels.ramp(N, 0)), 1), result);
        assertEquals(1, gpu.stats().jvmFallbacks());
        assertEquals(2, gpu.stats().kernelLaunches());
    }

    @Test
    void workRefusedForItsValuesFallsBackToo() {
        int[] expected = Kernels.mix(Kernels.ramp(N, 0), 1);
        try (GpuArray<int[]> from = GpuArray.wrap(expected)) {
            GpuArray<int[]> to = from;
            GpuFuture<int[]> chain =
                    gpu.submit(() -> Kernels.shift(from.array(), to.array())).thenApplyGpu(a -> Kernels.plus(a, 1));
            Kernels.shift(expected, expected);
            assertArrayEquals(Kernels.plus(expected, 1), chain.get());
            assertArrayEquals(expected, from.toHost().get());
        }
        assertEquals(1, gpu.stats().jvmFallbacks());
    }

    static int[][] doubled(int[][] rows) {
        for (int row = 0; row < rows.length; row++) {
            for (int i = 0; i < rows[row].length; i++) rows[row][i] *= 2;
        }
        return rows;
    }

    @Test
    void aStageThatIsHandedOneRowTwiceFallsBackOrFailsItsFuture() {
        int[] row = {1, 2, 3};
        int[][] rows = {row, row};
        int[] other = new int[N];
        GpuSupplier<int[][]> handOver = () -> {
            Kernels.fill(other, rows[0][1]);
            return rows;
        };
        try (GpuExecutor strict = TestDevice.open()) {
            GpuFuture<int[][]> given = strict.submit(handOver);
            given.get();
            Checks.fails(Kind.REJECTED, given.thenApplyGpu(FallbackTest::doubled)::get);
        }
        gpu.submit(handOver).thenApplyGpu(FallbackTest::doubled).get();
        assertArrayEquals(new int[] {4, 8, 12}, row);
        assertEquals(1, gpu.stats().jvmFallbacks());
    }

    @Test
    void workThatIsTooLargeForTheDeviceFallsBackEveryTime() {
        int[] expected = Kernels.ramp(32, 0);
        try (GpuArray<int[]> array = GpuArray.wrap(expected)) {
            GpuRunnable work = () -> Kernels.mixInHugeTile(array.array());
            gpu.launch(work);
            gpu.launch(work);
            try (GpuGraph graph = gpu.newStream().capture(work)) {
                graph.replay().get();
            }
            Kernels.mix(Kernels.mix(Kernels.mix(expected, 1), 1), 1);
            assertArrayEquals(expected, array.toHost().get());
        }
        assertEquals(3, gpu.stats().jvmFallbacks());
        assertEquals(1, logs.containing("bytes of shared memory").size());
    }

    /** Threads that wait at a barrier each have a Java thread of their own. */
    @Test
    void everyThreadOfAGridSeesTheSameGpuArrays() {
        GpuExecutor absent = absent();
        try (GpuArray<int[]> array = GpuArray.wrap(new int[] {1, 2, 3, 4})) {
            absent.launch(Grid.of(4).block(4), ctx -> {
                int mirrored = array.array()[3 - ctx.localIdx];
                ctx.localBarrier();
                array.array()[ctx.localIdx] = mirrored;
            }).get();
            assertArrayEquals(new int[] {4, 3, 2, 1}, array.toHost().get());
        }
    }

    @Test
    void inAGridToHostMeansTheSameAsArray() {
        GpuExecutor absent = absent();
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, 4)) {
            absent.launch(Grid.of(4).block(4), ctx -> {
                ctx.localBarrier();
                array.toHost().get()[ctx.localIdx] = ctx.localIdx + 1;
            }).get();
            assertArrayEquals(new int[] {1, 2, 3, 4}, array.toHost().get());
        }
    }

    /** Recursion is refused. */
    static void addOnJvm(int[] values, int depth) {
        if (depth > 0) {
            addOnJvm(values, depth - 1);
            add(values);
        }
    }

    static void add(int[] values) {
        for (int i = 0; i < values.length; i++) values[i]++;
    }

    private static GpuExecutor absent() {
        return NoDeviceTest.openWithoutDevice(GpuExecutor.builder().fallbackToJvm(true));
    }

    private static void onFourThreads(IntConsumer step) {
        IntStream.range(0, 4)
                .mapToObj(thread -> CompletableFuture.runAsync(
                        () -> IntStream.range(0, ROUNDS).forEach(round -> step.accept(thread)),
                        task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    record Pair(GpuArray<int[]> first, GpuArray<int[]> second) {}

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void threadsThatShareArraysLoseNoUpdate(boolean hasDevice) {
        GpuExecutor executor = hasDevice ? gpu : absent();
        try (GpuArray<int[]> x = GpuArray.allocate(int[].class, N); GpuArray<int[]> y = GpuArray.wrap(new int[N])) {
            Pair swapped = new Pair(y, x);
            int once = 1;
            GpuRunnable refused = () -> {
                addOnJvm(x.array(), once);
                addOnJvm(y.array(), once);
            };
            GpuRunnable refusedAndSwapped = () -> {
                addOnJvm(swapped.first().array(), once);
                addOnJvm(swapped.second().array(), once);
            };
            GpuRunnable compiled = () -> {
                add(x.array());
                add(y.array());
            };
            List<GpuRunnable> work = List.of(refused, refusedAndSwapped, compiled, compiled);
            onFourThreads(thread -> executor.launch(work.get(thread)).get());
            assertEquals(4 * ROUNDS * N, Kernels.sum(x.toHost().get()));
            assertEquals(4 * ROUNDS * N, Kernels.sum(y.toHost().get()));
        }
        assertEquals((hasDevice ? 2 : 4) * ROUNDS, executor.stats().jvmFallbacks());
    }

    @Test
    void anArrayThatIsNotCapturedTakesItsTurnAtFirstUse() {
        GpuExecutor absent = absent();
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, N)) {
            List<GpuArray<int[]>> hidden = List.of(array);
            onFourThreads(thread -> absent.launch(() -> add(hidden.get(0).array())).get());
            assertEquals(4 * ROUNDS * N, Kernels.sum(array.toHost().get()));
        }
    }

    @Test
    void ofTwoThatWaitForEachOthersArraysOneFails() {
        GpuExecutor absent = absent();
        List<GpuArray<int[]>> arrays = List.of(GpuArray.wrap(new int[] {1}), GpuArray.wrap(new int[] {2}));
        Phaser bothHoldOne = new Phaser(2);
        List<GpuFuture<Integer>> sums = IntStream.range(0, 2)
                .mapToObj(first -> CompletableFuture.supplyAsync(() -> absent.submit(() -> {
                    int own = arrays.get(first).array()[0];
                    bothHoldOne.arriveAndAwaitAdvance();
                    return own + arrays.get(1 - first).array()[0];
                }), task -> new Thread(task).start()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .sorted(Comparator.comparing(sum -> sum.getNow().isEmpty()))
                .toList();
        assertEquals(3, sums.get(0).get());
        String message = Checks.fails(Kind.KERNEL_THREW, sums.get(1)::get).getMessage();
        assertTrue(message.contains("capture it in a local variable"), message);
    }

    @Test
    void workThatOtherWorkSubmitsSharesItsArrays() {
        GpuExecutor absent = absent();
        try (GpuArray<int[]> array = GpuArray.wrap(new int[] {1})) {
            absent.launch(() -> {
                add(array.array());
                absent.launch(() -> add(array.array())).get();
            }).get();
            assertArrayEquals(new int[] {3}, array.toHost().get());
        }
    }

    @Test
    void workThatThrowsSpoilsTheArraysThatItChanged() {
        try (GpuArray<int[]> read = GpuArray.wrap(new int[] {1}); GpuArray<int[]> written = GpuArray.wrap(new int[1])) {
            GpuFuture<Void> work = gpu.launch(() -> {
                addOnJvm(written.array(), read.array()[0]);
                written.array()[read.array()[0]] = 0;
            });
            assertEquals(1, gpu.stats().jvmFallbacks());
            GpuException failure = Checks.fails(Kind.KERNEL_THREW, work::get);
            assertSame(failure, Checks.fails(Kind.KERNEL_THREW, written.toHost()::get));
            assertArrayEquals(new int[] {1}, read.toHost().get());
            written.write(new int[] {7});
            assertArrayEquals(new int[] {7}, written.toHost().get());
        }
    }

    @Test
    void aStageCanFollowTheDownloadOfAnArrayThatOnlyTheJvmHasUsed() {
        for (GpuExecutor executor : List.of(gpu, absent())) {
            try (GpuArray<int[]> array = GpuArray.wrap(new int[] {1, 2})) {
                executor.launch(() -> addOnJvm(array.array(), array.array()[0]));
                assertEquals(1, executor.stats().jvmFallbacks());
                assertEquals(5, array.toHost().thenApplyGpu(Kernels::sum).get());
            }
        }
    }

    @Test
    void withoutADeviceEverythingRunsOnTheJvm() throws NoSuchMethodException {
        GpuExecutor absent = absent();
        Method mix = Kernels.class.getDeclaredMethod("mix", int[].class, int.class);
        ByteBuffer buffer = absent.allocatePageLocked(4 * N);
        buffer.asIntBuffer().put(Kernels.ramp(N, 0));
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, N)) {
            absent.upload(buffer, array);
            absent.submitWithArgs(mix, array, 1);
            int sum = absent.submit(() -> Kernels.plus(array.array(), 1)).thenApplyGpu(Kernels::sum).get();
            absent.download(array, buffer).get();
            int[] expected = Kernels.mix(Kernels.ramp(N, 0), 1);
            assertEquals(Kernels.sum(expected) + N, sum);
            assertEquals(IntBuffer.wrap(expected), buffer.asIntBuffer());
        }
        GpuException thrown = Checks.fails(Kind.KERNEL_THREW, absent.submit(() -> Kernels.ramp(-N, 0))::get);
        assertInstanceOf(NegativeArraySizeException.class, thrown.getCause());
        assertEquals(4, absent.stats().jvmFallbacks());
        assertEquals(1, logs.containing("no CUDA device available").size());
    }
}
