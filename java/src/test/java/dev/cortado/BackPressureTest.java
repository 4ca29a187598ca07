package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.internal.runtime.Simulation;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

/** A producer waits for a device that is behind, and a device that is only slow is not taken for stuck. */
class BackPressureTest extends SimulatorTest {
    private static final int MAX_TASKS = 4096;

    private void reopenWithTimeout(int millis) {
        gpu.close();
        gpu = GpuExecutor.builder().device(GpuDevice.simulator()).timeout(Duration.ofMillis(millis)).open();
        device = new Simulation(gpu.engine());
    }

    private GpuFuture<Void> increment(GpuArray<int[]> counts) {
        return gpu.launch(() -> {
            for (int i = 0; i < counts.array().length; i++) counts.array()[i]++;
        });
    }

    @Test
    void aProducerWaitsAtTheLimitAndGoesOnWithTheDevice() {
        try (GpuArray<int[]> counts = GpuArray.allocate(int[].class, 1)) {
            device.hold();
            AtomicInteger sent = new AtomicInteger();
            CompletableFuture<Void> producer = CompletableFuture.runAsync(() -> {
                for (; sent.get() < MAX_TASKS + 100; sent.incrementAndGet()) increment(counts);
            }, Checks.OWN_THREAD);
            Checks.eventually("the queue filled", () -> sent.get() >= MAX_TASKS);
            assertFalse(producer.isDone());
            assertEquals(MAX_TASKS, sent.get());
            device.resume();
            producer.join();
            assertEquals(MAX_TASKS + 100, counts.toHost().get()[0]);
        }
    }

    @Test
    void aLaunchThatFindsNoRoomInTimeThrowsAndIsNotQueued() {
        reopenWithTimeout(200);
        try (GpuArray<int[]> counts = GpuArray.allocate(int[].class, 1)) {
            device.hold();
            for (int sent = 0; sent < MAX_TASKS; sent++) increment(counts);
            Checks.fails(Kind.TIMEOUT, () -> increment(counts));
            device.resume();
            assertEquals(MAX_TASKS, counts.toHost().get(60, TimeUnit.SECONDS)[0]);
        }
    }

    @Test
    void hostStagesCountAndMaySubmitWhenThereIsNoRoom() {
        reopenWithTimeout(200);
        CompletableFuture<Void> gate = new CompletableFuture<>();
        GpuFuture<Integer> first = gpu.submit(() -> 1);
        first.get(60, TimeUnit.SECONDS);
        GpuFuture<Integer> last = first.thenApplyAsync(one -> gate.join() == null ? one : 0);
        for (int stage = 1; stage < MAX_TASKS; stage++) last = last.thenApplyAsync(sum -> sum + 1);
        GpuFuture<GpuFuture<Integer>> inner = first.thenApplyAsync(one -> gpu.submit(() -> 2));
        assertEquals(2, inner.get(60, TimeUnit.SECONDS).get(60, TimeUnit.SECONDS));
        Checks.fails(Kind.TIMEOUT, () -> gpu.submit(() -> 3));
        assertTrue(gpu.isAvailable(), "an idle device is not stuck");
        gate.complete(null);
        assertEquals(MAX_TASKS, last.get(60, TimeUnit.SECONDS));
    }

    @Test
    void oneLongSubmissionOfShortKernelsIsNotStuck() {
        reopenWithTimeout(400);
        Schedules.force("on the host");
        try (GpuArray<int[]> values = GpuArray.allocate(int[].class, 4)) {
            IntFunction<GpuFuture<Void>> run = rounds -> gpu.launch(() -> Kernels.reverseTwice(values.array(), rounds));
            run.apply(1).get(60, TimeUnit.SECONDS);
            device.jitter(0, 15_000);
            Checks.fails(Kind.TIMEOUT, run.apply(120)::get);
            assertTrue(gpu.isAvailable());
            device.jitter(0, 0);
            assertEquals(121, values.toHost().get(60, TimeUnit.SECONDS)[0]);
        }
    }

    @Test
    void closingAHungStreamGivesUpThoughOthersAreMoving() {
        reopenWithTimeout(200);
        GpuStream hung = gpu.newStream();
        device.hold(hung);
        GpuFuture<int[]> held = hung.submit(() -> Kernels.ramp(N, 0));
        CompletableFuture<Void> closed = CompletableFuture.runAsync(hung::close, Checks.OWN_THREAD);
        Checks.eventually("the stream was closed", () -> {
            gpu.submit(() -> Kernels.ramp(N, 0));
            return closed.isDone();
        });
        assertFalse(held.isDone());
    }

    @Test
    void aWaitThatTimesOutOnAMovingQueueDropsNothing() {
        reopenWithTimeout(300);
        try (GpuArray<int[]> counts = GpuArray.allocate(int[].class, 1)) {
            increment(counts).get(60, TimeUnit.SECONDS);
            device.jitter(0, 10_000);
            GpuFuture<Void> last = null;
            for (int step = 0; step < 300; step++) last = increment(counts);
            Checks.fails(Kind.TIMEOUT, last::get);
            assertTrue(gpu.isAvailable());
            increment(counts);
            device.jitter(0, 0);
            assertEquals(302, counts.toHost().get(60, TimeUnit.SECONDS)[0]);
        }
    }
}
