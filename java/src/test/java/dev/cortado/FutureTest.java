package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.GpuException.Reason;
import dev.cortado.testing.DeviceTest;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a future does, on whichever device there is. */
class FutureTest extends DeviceTest {
    private final int[] values = in.ints(N);

    @Test
    void givesTheSameResultEveryTime() {
        int[] a = values;
        GpuFuture<int[]> future = gpu.submit(() -> Kernels.plus(a, 5));
        int[] result = future.get(1, TimeUnit.MINUTES);
        assertArrayEquals(Kernels.plus(a, 5), result);
        assertSame(result, future.get());
        assertSame(result, future.getNow().orElseThrow());
        assertTrue(future.isDone());
        assertFalse(future.cancel(true));
        assertFalse(future.isCancelled());
        assertEquals(4L * N, gpu.stats().bytesToHost());
    }

    @Test
    void aResultIsNotDownloadedUntilItIsAskedFor() {
        GpuFuture<int[]> future = gpu.submit(() -> Kernels.ramp(N, 1));
        Checks.eventually("the work was done", future::isDone);
        assertEquals(0, gpu.stats().bytesToHost());
        assertEquals(4L * N, gpu.stats().deviceBytesInUse());
        assertArrayEquals(Kernels.ramp(N, 1), future.get());
        assertEquals(0, gpu.stats().deviceBytesInUse());
    }

    @Test
    void returningACapturedArrayReturnsThatObject() {
        int[] a = values;
        int[] expected = Kernels.mix(a.clone(), 2);
        assertSame(a, gpu.submit(() -> Kernels.mix(a, 2)).get());
        assertArrayEquals(expected, a);
    }

    @Test
    void scalarsAreReadAtSubmitAndReuseTheCode() {
        List<GpuFuture<int[]>> futures =
                IntStream.range(0, 20).mapToObj(i -> gpu.submit(() -> Kernels.ramp(i + 1, i))).toList();
        for (int i = 0; i < futures.size(); i++) {
            assertArrayEquals(Kernels.ramp(i + 1, i), futures.get(i).get());
        }
        assertEquals(1, gpu.stats().compilations());
    }

    @Test
    void submitWithArgsTakesGpuArraysForArrays() throws NoSuchMethodException {
        Method plus = Kernels.class.getDeclaredMethod("plus", int[].class, int.class);
        try (GpuArray<int[]> resident = GpuArray.wrap(values)) {
            assertArrayEquals(Kernels.plus(values, 1), gpu.<int[]>submitWithArgs(plus, values, 1).get());
            assertArrayEquals(Kernels.plus(values, 2), gpu.<int[]>submitWithArgs(plus, resident, 2).get());
        }
        Checks.fails(Kind.REJECTED, () -> gpu.submitWithArgs(plus, values));
        Checks.fails(Kind.REJECTED, () -> gpu.submitWithArgs(plus, new long[1], 1));
        assertThrows(IllegalArgumentException.class, () -> gpu.submitWithArgs(Object.class.getMethod("hashCode")));
    }

    @Test
    void aRefusalIsThrownBySubmit() {
        int[] a = values;
        GpuException refusal = Checks.fails(Kind.REJECTED, () -> gpu.submit(() -> Kernels.recurrence(a)));
        assertEquals(Reason.LOOP_DEPENDENCE, refusal.getReason());
        assertNotNull(refusal.getKernel());
        assertEquals("dev.cortado.internal.Failures", refusal.getStackTrace()[0].getClassName());
    }

    @Test
    void aFaultFailsItsOwnFutureAndShowsWhereItWasSubmitted() {
        int[] a = values;
        int[] before = a.clone();
        GpuFuture<int[]> faulty = submitDivisionByZero(a);
        GpuFuture<int[]> next = gpu.submit(() -> Kernels.plus(a, 1));
        GpuException failure = Checks.fails(Kind.KERNEL_THREW, faulty::get);
        assertInstanceOf(ArithmeticException.class, failure.cause());
        assertTrue(Arrays.toString(failure.getStackTrace()).contains("FutureTest.submitDivisionByZero"));
        assertTrue(faulty.getNow().isEmpty());
        assertArrayEquals(Kernels.plus(before, 1), next.get());
    }

    @Test
    void aFaultFoundAfterSubmitReturnedShowsWhereItWasSubmitted() {
        try (GpuArray<int[]> a = GpuArray.wrap(values); GpuArray<int[]> zeros = GpuArray.allocate(int[].class, N)) {
            // The second round is issued by submit itself, with everything loaded and resident.
            for (int round = 0; round < 2; round++) {
                a.write(values);
                GpuException failure = Checks.fails(Kind.KERNEL_THREW, submitDivision(a, zeros)::get);
                assertTrue(Arrays.toString(failure.getStackTrace()).contains("FutureTest.submitDivision("));
            }
        }
    }

    @Test
    void aFaultInATightLoopShowsItsOwnSubmission() {
        int[] ones = Kernels.filled(new int[N], 1);
        try (GpuArray<int[]> a = GpuArray.wrap(values); GpuArray<int[]> divisors = GpuArray.wrap(ones);
                GpuArray<int[]> zeros = GpuArray.allocate(int[].class, N)) {
            gpu.launch(() -> Kernels.fill(zeros.array(), 0)).get();
            for (int round = 0; round < 10; round++) {
                a.write(values);
                for (int step = 0; step < 300; step++) submitDivision(a, divisors);
                GpuException failure = Checks.fails(Kind.KERNEL_THREW, submitLast(a, zeros)::get);
                assertTrue(Arrays.toString(failure.getStackTrace()).contains("FutureTest.submitLast("));
            }
        }
    }

    @Test
    void hostStagesAndTheStagesBehindThemShowWhereTheyWereAdded() {
        CompletableFuture<Void> open = new CompletableFuture<>();
        GpuFuture<int[]> host = gpu.submit(() -> Kernels.ramp(N, 0)).thenApplyAsync(a -> {
            open.join();
            return a;
        });
        List<GpuFuture<?>> failing = addFailingStages(host);
        GpuFuture<Integer> heir = failing.get(0).thenApplyGpu(value -> 1);
        open.complete(null);
        for (GpuFuture<?> stage : failing) {
            String trace = Arrays.toString(assertThrows(GpuException.class, stage::get).getStackTrace());
            assertTrue(trace.contains("FutureTest.addFailingStages("), trace);
        }
        GpuException inherited = Checks.fails(Kind.KERNEL_THREW, heir::get);
        assertSame(Checks.fails(Kind.KERNEL_THREW, failing.get(0)::get), inherited);
    }

    private static List<GpuFuture<?>> addFailingStages(GpuFuture<int[]> host) {
        return List.of(
                host.thenApplyGpu(a -> Kernels.divide(a, a)),
                host.thenApplyGpu(a -> a[N]),
                host.thenApplyGpu(Kernels::recurrence),
                host.thenApplyGpu(a -> Kernels.plus(a, 0)).thenApplyGpu(a -> Kernels.divide(a, a)),
                host.thenApplyAsync(a -> a[N]),
                host.thenApplyAsync(a -> a, task -> {
                    throw new IllegalStateException("shut down");
                }));
    }

    @Test
    void aCompletableFutureWrapsTheFailureOnce() {
        CompletableFuture<int[]> future = submitDivisionByZero(values).toCompletableFuture();
        assertInstanceOf(GpuException.class, assertThrows(CompletionException.class, future::join).getCause());
        assertInstanceOf(GpuException.class, assertThrows(ExecutionException.class, future::get).getCause());
    }

    @Test
    void hostStagesThatTakeEveryThreadStillGetTheResultsThatTheyWaitFor() {
        int threads = 256;
        CompletableFuture<Void> allWaiting = new CompletableFuture<>();
        AtomicInteger waiting = new AtomicInteger();
        GpuFuture<Integer> first = gpu.submit(() -> 1);
        List<GpuFuture<int[]>> stages = IntStream.range(0, threads + 10)
                .mapToObj(start -> first.thenApplyAsync(length -> {
                    if (waiting.incrementAndGet() == threads) {
                        allWaiting.complete(null);
                    }
                    allWaiting.join();
                    return gpu.submit(() -> Kernels.ramp(length, start)).toCompletableFuture().join();
                }))
                .toList();
        for (int start = 0; start < stages.size(); start++) {
            assertArrayEquals(Kernels.ramp(1, start), stages.get(start).get());
        }
    }

    @Test
    void manyThreadsSubmitAtOnce() {
        ExecutorService threads = Executors.newFixedThreadPool(8);
        try {
            submitFrom(threads, 200);
        } finally {
            threads.shutdown();
        }
    }

    @Test
    void soDoVirtualThreads() throws ReflectiveOperationException {
        assumeTrue(Runtime.version().feature() >= 21, "needs virtual threads");
        ExecutorService threads =
                (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        try {
            submitFrom(threads, 2000);
        } finally {
            threads.shutdown();
        }
    }

    private void submitFrom(Executor threads, int count) {
        IntConsumer check = i -> assertArrayEquals(Kernels.ramp(40, i), gpu.submit(() -> Kernels.ramp(40, i)).get());
        IntStream.range(0, count)
                .mapToObj(i -> CompletableFuture.runAsync(() -> check.accept(i), threads))
                .toList()
                .forEach(CompletableFuture::join);
        assertEquals(count, gpu.stats().kernelLaunches());
    }

    private GpuFuture<int[]> submitDivisionByZero(int[] a) {
        int[] zeros = new int[N];
        return gpu.submit(() -> Kernels.divide(a, zeros));
    }

    private GpuFuture<Void> submitDivision(GpuArray<int[]> a, GpuArray<int[]> divisors) {
        return gpu.launch(() -> Kernels.divide(a.array(), divisors.array()));
    }

    private GpuFuture<Void> submitLast(GpuArray<int[]> a, GpuArray<int[]> divisors) {
        return submitDivision(a, divisors);
    }
}
