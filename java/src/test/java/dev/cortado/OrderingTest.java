package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.GpuException.Reason;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What waits for what, shown by holding the simulator's kernels. */
class OrderingTest extends SimulatorTest {
    @Test
    void aWholeChainIsIssuedWithoutWaitingForItsFirstStage() {
        device.hold();
        GpuFuture<int[]> chain = gpu.submit(() -> Kernels.ramp(N, 0))
                .thenApplyGpu(a -> Kernels.plus(a, 1))
                .thenApplyGpu(a -> Kernels.plus(a, 2));
        awaitLaunches(3);
        Checks.staysPending(chain);
        assertTrue(chain.getNow().isEmpty());
        assertFalse(chain.cancel(true));
        device.resume();
        assertArrayEquals(Kernels.ramp(N, 3), chain.get());
    }

    @Test
    void submitNeverWaitsHoweverMuchIsQueued() {
        int[] small = Kernels.ramp(8, 0);
        int[] expected = new int[8];
        device.hold();
        try (GpuArray<int[]> array = GpuArray.allocate(int[].class, 8)) {
            for (int i = 0; i < 2000; i++) {
                gpu.launch(() -> Kernels.mixFrom(array.array(), small));
                Kernels.mixFrom(expected, small);
            }
            device.resume();
            assertArrayEquals(expected, array.toHost().get());
        }
    }

    @Test
    void workCompletesWithNoCallFromTheApplication() throws InterruptedException {
        int[] a = Kernels.ramp(N, 0);
        AtomicReference<String> callbackThread = new AtomicReference<>();
        CountDownLatch called = new CountDownLatch(1);
        device.hold();
        gpu.launch(() -> Kernels.mix(a, 1));
        gpu.submit(() -> Kernels.ramp(N, 0)).toCompletableFuture().thenRun(() -> {
            callbackThread.set(Thread.currentThread().getName());
            called.countDown();
        });
        device.resume();
        called.await();
        assertArrayEquals(Kernels.mix(Kernels.ramp(N, 0), 1), a);
        assertTrue(callbackThread.get().startsWith("gpu-callback"), callbackThread.get());
    }

    @Test
    void theCompletionDaemonParksWhenNothingIsInFlight() {
        gpu.submit(() -> Kernels.ramp(N, 0)).get();
        Thread daemon = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("gpu-completion"))
                .findFirst()
                .orElseThrow();
        assertTrue(daemon.isDaemon());
        Checks.eventually("it waits with no timeout", () -> daemon.getState() == Thread.State.WAITING);
    }

    @Test
    void aHeldStreamHoldsUpNoOther() {
        try (GpuStream held = gpu.newStream()) {
            GpuFuture<int[]> earlier = held.submit(() -> Kernels.ramp(40_000, 0));
            held.synchronize();
            device.hold(held);
            GpuFuture<Integer> stuck = blocker(held);
            int[] large = earlier.get();
            assertArrayEquals(Kernels.ramp(40_000, 1), gpu.submit(() -> Kernels.plus(large, 1)).get());
            assertFalse(stuck.isDone());
            device.resume();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void streamsUseAnArrayInTheOrderOfTheCalls(boolean firstIsStillQueued) {
        try (GpuStream first = gpu.newStream();
                GpuStream second = gpu.newStream();
                GpuArray<int[]> array = GpuArray.wrap(Kernels.ramp(N, 0))) {
            device.hold(first);
            if (firstIsStillQueued) {
                blocker(first);
            }
            GpuFuture<int[]> read = first.submit(() -> Kernels.plus(array.array(), 1));
            GpuFuture<Void> overwrite = second.launch(() -> Kernels.mix(array.array(), 2));
            GpuFuture<int[]> readAgain = gpu.submit(() -> Kernels.plus(array.array(), 3));
            Checks.staysPending(overwrite);
            Checks.staysPending(readAgain);
            device.resume();
            assertArrayEquals(Kernels.ramp(N, 1), read.get());
            assertArrayEquals(Kernels.plus(Kernels.mix(Kernels.ramp(N, 0), 2), 3), readAgain.get());
        }
    }

    @Test
    void readersOfAnArrayDoNotWaitForEachOther() {
        try (GpuStream held = gpu.newStream(); GpuArray<int[]> array = GpuArray.wrap(Kernels.ramp(N, 0))) {
            device.hold(held);
            GpuFuture<Integer> stuck = held.submit(() -> Kernels.sum(array.array()));
            assertArrayEquals(Kernels.ramp(N, 1), gpu.submit(() -> Kernels.plus(array.array(), 1)).get());
            assertArrayEquals(Kernels.ramp(N, 0), array.toHost().get());
            assertFalse(stuck.isDone());
            device.resume();
        }
    }

    @Test
    void closingOrOverwritingAnArrayInUseNeitherWaitsNorHarms() {
        GpuArray<int[]> array = GpuArray.wrap(Kernels.ramp(N, 0));
        device.hold();
        GpuFuture<int[]> issued = gpu.submit(() -> Kernels.plus(array.array(), 1));
        awaitLaunches(1);
        array.write(Kernels.ramp(N, 10));
        GpuFuture<Integer> queued = gpu.submit(() -> Kernels.sum(array.array()));
        array.close();
        device.resume();
        assertArrayEquals(Kernels.ramp(N, 1), issued.get());
        assertEquals(Kernels.sum(Kernels.ramp(N, 10)), queued.get());
        Checks.eventually("its memory was freed", () -> gpu.stats().deviceBytesInUse() == 0);
    }

    @Test
    void waitForOrdersHeapArraysBetweenStreams() {
        int[] a = Kernels.ramp(N, 0);
        try (GpuStream first = gpu.newStream(); GpuStream second = gpu.newStream()) {
            device.hold(first);
            second.waitFor(first.launch(() -> Kernels.mix(a, 1)));
            GpuFuture<int[]> after = second.submit(() -> Kernels.plus(a, 1));
            Checks.staysPending(after);
            device.resume();
            assertArrayEquals(Kernels.plus(Kernels.mix(Kernels.ramp(N, 0), 1), 1), after.get());
        }
    }

    @Test
    void waitForWaitsOnTheDevice() {
        try (GpuStream first = gpu.newStream(); GpuStream second = gpu.newStream()) {
            device.hold(first);
            second.waitFor(first.submit(() -> Kernels.ramp(N, 0)));
            GpuFuture<int[]> after = second.submit(() -> Kernels.ramp(N, 1));
            awaitLaunches(2);
            Checks.staysPending(after);
            device.resume();
            second.synchronize();
            assertTrue(after.isDone());
        }
    }

    @Test
    void moreStreamsThanThereAreWorkersCanWaitForOneDownload() {
        try (GpuArray<int[]> array = GpuArray.wrap(Kernels.ramp(N, 0))) {
            device.hold();
            gpu.launch(() -> Kernels.mix(array.array(), Kernels.sum(array.array())));
            GpuFuture<int[]> download = array.toHost();
            List<GpuStream> streams = IntStream.range(0, 300).mapToObj(i -> gpu.newStream()).toList();
            streams.forEach(stream -> stream.waitFor(download));
            device.resume();
            streams.forEach(GpuStream::synchronize);
            assertTrue(download.isDone());
        }
    }

    @Test
    void aStreamCanWaitForAStageThatIsStillToJoinIt() {
        try (GpuStream stream = gpu.newStream()) {
            GpuFuture<int[]> chain = stream.submit(() -> Kernels.ramp(N, 0))
                    .thenApplyAsync(int[]::clone)
                    .thenApplyGpu(a -> Kernels.plus(a, 1));
            stream.waitFor(chain);
            stream.synchronize();
            assertArrayEquals(Kernels.ramp(N, 1), chain.get());
        }
    }

    @Test
    void queuedWorkCanBeCancelledAndLeavesNoTrace() {
        try (GpuStream stream = gpu.newStream(); GpuArray<int[]> array = GpuArray.wrap(Kernels.ramp(N, 0))) {
            device.hold();
            blocker(stream);
            GpuFuture<int[]> cancelled = stream.submit(() -> Kernels.mix(array.array(), 1));
            GpuFuture<int[]> dependent = cancelled.thenApplyGpu(a -> Kernels.plus(a, 1));
            GpuFuture<Void> viaCompletable = stream.launch(() -> Kernels.mix(array.array(), 2));
            stream.launch(() -> Kernels.mix(array.array(), 3));
            assertTrue(cancelled.cancel(false));
            assertTrue(viaCompletable.toCompletableFuture().cancel(false));
            assertTrue(cancelled.isCancelled() && cancelled.isDone() && viaCompletable.isCancelled());
            device.resume();
            Checks.fails(Kind.CANCELLED, cancelled::get);
            Checks.fails(Kind.CANCELLED, dependent::get);
            assertArrayEquals(Kernels.mix(Kernels.ramp(N, 0), 3), array.toHost().get());
        }
    }

    @Test
    void aWaitAnswersAnInterruptAndTheWorkGoesOn() {
        device.hold();
        GpuFuture<int[]> future = gpu.submit(() -> Kernels.ramp(N, 0));
        Thread waiter = Thread.currentThread();
        CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS).execute(waiter::interrupt);
        assertInstanceOf(InterruptedException.class, Checks.fails(Kind.CANCELLED, future::get).getCause());
        assertTrue(Thread.interrupted());
        device.resume();
        assertArrayEquals(Kernels.ramp(N, 0), future.get());
    }

    @Test
    void aSecondCloseWaitsAsTheFirstDoes() {
        device.hold();
        GpuFuture<int[]> work = gpu.submit(() -> Kernels.ramp(N, 0));
        new Thread(gpu::close).start();
        Checks.eventually("the first close began", () -> !gpu.isAvailable());
        CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS).execute(device::resume);
        gpu.close();
        assertTrue(work.isDone());
        assertArrayEquals(Kernels.ramp(N, 0), work.get());
    }

    @Test
    void aRefusalThatAwaitsAnEarlierStageFailsTheFuture() {
        device.hold();
        GpuFuture<int[]> aliased = gpu.submit(() -> Kernels.ramp(N, 0)).thenApplyGpu(a -> Kernels.shift(a, a));
        device.resume();
        assertEquals(Reason.LOOP_DEPENDENCE, Checks.fails(Kind.REJECTED, aliased::get).getReason());
    }
}
