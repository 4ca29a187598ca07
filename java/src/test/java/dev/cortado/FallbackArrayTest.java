package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How work that runs on the JVM shares {@link GpuArray}s with other work. */
@Timeout(120)
class FallbackArrayTest extends FallbackFixture {
    private static final int ROUNDS = 200;

    @GpuExclude
    static void addOnJvm(int[] values, int times) {
        for (int time = 0; time < times; time++) add(values);
    }

    static void add(int[] values) {
        for (int i = 0; i < values.length; i++) values[i]++;
    }

    private static void onFourThreads(IntConsumer step) {
        onThreads(4, thread -> IntStream.range(0, ROUNDS).forEach(round -> step.accept(thread)));
    }

    private static void onThreads(int count, IntConsumer job) {
        IntStream.range(0, count)
                .mapToObj(thread -> CompletableFuture.runAsync(() -> job.accept(thread), Checks.OWN_THREAD))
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
    void anArrayThatIsNotCapturedIsReservedAtFirstUse() {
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
                }), Checks.OWN_THREAD))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .sorted(Comparator.comparing(sum -> sum.getNow().isEmpty()))
                .toList();
        assertEquals(3, sums.get(0).get());
        String message = Checks.fails(Kind.KERNEL_THREW, sums.get(1)::get).getMessage();
        assertTrue(message.contains("capture it in a local variable"), message);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void workAndWhatItSubmitsSeeEachOthersWrites(boolean hasDevice) {
        GpuExecutor executor = hasDevice ? gpu : absent();
        ByteBuffer buffer = executor.allocatePageLocked(4);
        try (GpuArray<int[]> array = GpuArray.wrap(new int[] {1})) {
            int seen = executor.submit(() -> {
                int[] early = array.array();
                add(early);
                executor.launch(() -> add(array.array()));
                add(array.array());
                executor.download(array, buffer).get();
                executor.upload(buffer.putInt(0, 10 * buffer.getInt(0)), array);
                int uploaded = array.array()[0];
                executor.launch(() -> {}).get();
                add(early);
                return uploaded;
            }).get();
            assertEquals(40, seen);
            assertArrayEquals(new int[] {41}, array.toHost().get());
        }
        assertEquals(hasDevice, executor.stats().kernelLaunches() > 0);
    }

    @Test
    void aWriteToACopyThatSubmittedWorkHasOutdatedIsAnError() {
        try (GpuArray<int[]> array = GpuArray.wrap(new int[] {1, 1})) {
            GpuFuture<Void> work = gpu.launch(() -> {
                int[] early = array.array();
                gpu.launch(() -> add(array.array()));
                early[0] = 9;
            });
            assertTrue(Checks.fails(Kind.KERNEL_THREW, work::get).getMessage().contains("call array() again"));
            assertArrayEquals(new int[] {2, 2}, array.toHost().get());
        }
    }

    /** A stream's wait for a download is one that the search for a cycle does not see. */
    @Test
    void workThatTimesOutOnAnArrayChangesNothingAndHoldsNothing() {
        GpuExecutor.Builder builder = GpuExecutor.builder().fallbackToJvm(true).timeout(Duration.ofMillis(100));
        GpuExecutor impatient = NoDeviceTest.openWithoutDevice(builder);
        try (GpuArray<int[]> x = GpuArray.wrap(new int[] {1}); GpuArray<int[]> y = GpuArray.wrap(new int[] {1})) {
            List<GpuArray<int[]>> hidden = List.of(y);
            GpuFuture<Void> work = impatient.launch(() -> {
                add(x.array());
                CompletableFuture.runAsync(() -> {
                    GpuStream stream = gpu.newStream();
                    stream.waitFor(x.toHost());
                    GpuArray<int[]> other = hidden.get(0);
                    stream.launch(() -> add(other.array()));
                }, Checks.OWN_THREAD).join();
                add(hidden.get(0).array());
            });
            Checks.fails(Kind.TIMEOUT, work::get);
            assertArrayEquals(new int[] {1}, x.toHost().get());
            assertArrayEquals(new int[] {2}, y.toHost().get());
        }
    }

    /** The last in the queue waits for over twice the timeout. */
    @Test
    void aQueueThatMovesDoesNotTimeOut() {
        int threads = 50;
        GpuExecutor.Builder builder = GpuExecutor.builder().fallbackToJvm(true).timeout(Duration.ofSeconds(2));
        GpuExecutor absent = NoDeviceTest.openWithoutDevice(builder);
        try (GpuArray<int[]> array = GpuArray.wrap(new int[1])) {
            Phaser together = new Phaser(threads);
            GpuRunnable slow = () -> {
                add(array.array());
                new CompletableFuture<>().completeOnTimeout(0, 100, TimeUnit.MILLISECONDS).join();
            };
            onThreads(threads, thread -> {
                together.arriveAndAwaitAdvance();
                absent.launch(slow).get();
            });
            assertArrayEquals(new int[] {threads}, array.toHost().get());
        }
    }

    @Test
    void workThatThrowsPoisonsTheArraysThatItChanged() {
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
}
