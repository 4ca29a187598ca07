package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.ops.Blas;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Work goes on the device while the work that it builds on is held, and still ends as if it had waited. */
class RunAheadTest extends SimulatorTest {
    private static final int[] ONES = ones();
    private static final int[] ZEROS = new int[N];

    record Scaled(int[] values, int sum, int length) {}

    private static int[] ones() {
        int[] ones = new int[N];
        Kernels.fill(ones, 1);
        return ones;
    }

    static int[] stepsToZero(int[] values) {
        int[] steps = new int[values.length];
        for (int i = 0; i < values.length; i++) {
            for (int left = values[i]; left != 0; left = left > 0 ? left / 2 : left) steps[i]++;
        }
        return steps;
    }

    static int[] quotients(int[] values, int[] divisors) {
        int[] quotients = new int[values.length];
        for (int i = 0; i < values.length; i++) quotients[i] = values[i] / divisors[i];
        return quotients;
    }

    static float mean(int[] values) {
        return Kernels.sum(values) / (float) values.length;
    }

    static int[] above(int[] values, float limit) {
        int[] marks = new int[values.length];
        for (int i = 0; i < values.length; i++) marks[i] = values[i] > limit ? 1 : 0;
        return marks;
    }

    @BeforeEach
    void holdKernels() {
        device.hold();
    }

    /** A result has a length once its work is issued, and a stream issues work in order. Then lets kernels run. */
    private void awaitIssueOfAllSoFar() {
        GpuFuture<int[]> last = gpu.submit(() -> Kernels.ramp(1, 0));
        try (GpuArray<int[]> result = last.toGpuArray()) {
            assertEquals(1, result.length());
        }
        assertFalse(last.isDone());
        device.resume();
    }

    private GpuFuture<int[]> dividedRamp(boolean faults) {
        int[] divisors = faults ? ZEROS : ONES;
        return gpu.submit(() -> quotients(Kernels.ramp(N, 0), divisors));
    }

    @Test
    void stagesFollowOnesThatMayThrow() {
        GpuFuture<int[]> chain = dividedRamp(false);
        for (int i = 0; i < 10; i++) {
            chain = chain.thenApplyGpu(a -> Kernels.divide(a, ONES)).thenApplyGpu(a -> Kernels.plus(a, 1));
        }
        awaitIssueOfAllSoFar();
        assertArrayEquals(Kernels.ramp(N, 10), chain.get());
    }

    /** The simulator's fresh memory is negative, on which the loop would never end. */
    @Test
    void noKernelRunsOnWhatAFaultLeft() {
        GpuFuture<int[]> faulty = dividedRamp(true);
        GpuFuture<int[]> later = faulty.thenApplyGpu(a -> a).thenApplyGpu(RunAheadTest::stepsToZero);
        awaitIssueOfAllSoFar();
        assertSame(Checks.fails(Kind.KERNEL_THREW, faulty::get), Checks.fails(Kind.KERNEL_THREW, later::get));
    }

    @Test
    void stagesThatNeverRanLeaveEveryArrayAsItWas() {
        int[] heap = Kernels.ramp(N, 5);
        try (GpuArray<int[]> sound = GpuArray.wrap(Kernels.ramp(N, 7));
                GpuArray<int[]> poisoned = GpuArray.wrap(Kernels.ramp(N, 9))) {
            GpuFuture<Void> thrower = gpu.launch(() -> Kernels.divide(poisoned.array(), ZEROS));
            GpuFuture<int[]> faulty = dividedRamp(true);
            GpuFuture<int[]> later = faulty.thenApplyGpu(a -> {
                Kernels.mixFrom(sound.array(), a);
                Kernels.fill(poisoned.array(), 1);
                return Kernels.mix(heap, 1);
            }).thenApplyGpu(a -> Kernels.mix(sound.array(), a.length));
            awaitIssueOfAllSoFar();
            assertSame(Checks.fails(Kind.KERNEL_THREW, faulty::get), Checks.fails(Kind.KERNEL_THREW, later::get));
            assertArrayEquals(Kernels.ramp(N, 5), heap);
            assertArrayEquals(Kernels.ramp(N, 7), sound.toHost().get());
            GpuException thrown = Checks.fails(Kind.KERNEL_THREW, thrower::get);
            assertSame(thrown, Checks.fails(Kind.KERNEL_THREW, poisoned.toHost()::get));
        }
    }

    @Test
    void anArrayReportsAStageThatNeverWroteItOnceAndIsThenAsItWas() {
        try (GpuArray<int[]> array = GpuArray.wrap(Kernels.ramp(N, 0))) {
            dividedRamp(true).thenApplyGpu(a -> Kernels.mix(array.array(), 1));
            GpuFuture<int[]> other = gpu.submit(() -> Kernels.plus(array.array(), 1));
            Checks.staysPending(other);
            device.resume();
            Checks.fails(Kind.KERNEL_THREW, other::get);
            assertArrayEquals(Kernels.ramp(N, 1), gpu.submit(() -> Kernels.plus(array.array(), 1)).get());
        }
    }

    @Test
    void whatCannotBeGatedWaitsRatherThanLeaveATrace() {
        float[] x = {1, 2, 3};
        try (GpuArray<int[]> stored = GpuArray.allocate(int[].class, 1);
                GpuArray<float[]> added = GpuArray.allocate(float[].class, 3)) {
            GpuFuture<int[]> faulty = dividedRamp(true);
            GpuFuture<Integer> store = faulty.thenApplyGpu(a -> stored.array()[0] = a.length);
            Checks.staysPending(store);
            device.resume();
            Checks.fails(Kind.KERNEL_THREW, store::get);
            device.hold();
            GpuFuture<int[]> call = dividedRamp(true).thenApplyGpu(a -> {
                Blas.saxpy(3, 1, x, added.array());
                return a;
            });
            Checks.staysPending(call);
            device.resume();
            Checks.fails(Kind.KERNEL_THREW, call::get);
            assertArrayEquals(new int[1], stored.toHost().get());
            assertArrayEquals(new float[3], added.toHost().get());
        }
    }

    @Test
    void aStageThatThrowsAtOnceGivesWayToTheFaultBeforeIt() {
        try (GpuArray<int[]> array = GpuArray.wrap(Kernels.ramp(N, 0))) {
            GpuFuture<int[]> faulty = dividedRamp(true);
            GpuFuture<int[]> later = faulty.thenApplyGpu(a -> Kernels.mix(array.array(), new int[-a.length].length));
            Checks.staysPending(later);
            device.resume();
            assertSame(Checks.fails(Kind.KERNEL_THREW, faulty::get), Checks.fails(Kind.KERNEL_THREW, later::get));
            assertArrayEquals(Kernels.ramp(N, 0), array.toHost().get());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void launchesThatMayThrowFollowEachOtherOnTheSameArrays(boolean oneFaults) {
        try (GpuArray<int[]> even = GpuArray.wrap(Kernels.ramp(N, 0));
                GpuArray<int[]> odd = GpuArray.wrap(Kernels.ramp(N, 0))) {
            List<GpuFuture<Void>> launches = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                GpuArray<int[]> from = i % 2 == 0 ? even : odd;
                GpuArray<int[]> to = i % 2 == 0 ? odd : even;
                int[] indices = Kernels.ramp(N, oneFaults && i == 3 ? 1 : 0);
                launches.add(gpu.launch(() -> Kernels.gather(from.array(), indices, to.array())));
            }
            awaitIssueOfAllSoFar();
            launches.subList(0, oneFaults ? 3 : 8).forEach(GpuFuture::get);
            if (oneFaults) {
                GpuException fault = Checks.fails(Kind.KERNEL_THREW, launches.get(3)::get);
                launches.subList(4, 8).forEach(it -> assertSame(fault, Checks.fails(Kind.KERNEL_THREW, it::get)));
                assertSame(fault, Checks.fails(Kind.KERNEL_THREW, odd.toHost()::get));
            } else {
                assertArrayEquals(Kernels.ramp(N, 0), even.toHost().get());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 4})
    void workMayHaveMorePendingInputsThanAKernelHasGates(int faulty) {
        List<GpuArray<int[]>> inputs = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            inputs.add(dividedRamp(i == faulty).toGpuArray());
        }
        GpuArray<int[]> a = inputs.get(0);
        GpuArray<int[]> b = inputs.get(1);
        GpuArray<int[]> c = inputs.get(2);
        GpuArray<int[]> d = inputs.get(3);
        GpuArray<int[]> e = inputs.get(4);
        GpuFuture<int[]> total = gpu.submit(() -> {
            int[] sums = new int[N];
            for (int i = 0; i < N; i++) {
                sums[i] = a.array()[i] + b.array()[i] + c.array()[i] + d.array()[i] + e.array()[i];
            }
            return sums;
        });
        Checks.staysPending(total);
        device.resume();
        Checks.fails(Kind.KERNEL_THREW, total::get);
        inputs.forEach(GpuArray::close);
    }

    @Test
    void aComputedScalarReachesTheNextStageOnTheDevice() {
        int[] values = Kernels.ramp(N, 0);
        GpuFuture<Float> mean = dividedRamp(false).thenApplyGpu(RunAheadTest::mean);
        GpuFuture<int[]> marks = mean.thenApplyGpu(limit -> above(values, limit * 0.5f));
        awaitIssueOfAllSoFar();
        assertArrayEquals(above(values, mean(values) * 0.5f), marks.get());
        assertEquals(mean(values), mean.get());
        assertArrayEquals(above(values, mean(values)), mean.thenApplyGpu(limit -> above(values, limit)).get());
    }

    @Test
    void aRecordMayHoldArraysAndScalarsOfBothKinds() {
        GpuFuture<Scaled> scaled = dividedRamp(false).thenApplyGpu(a -> {
            int sum = Kernels.sum(a);
            return new Scaled(Kernels.plus(a, sum), sum, a.length);
        });
        GpuFuture<int[]> back = scaled.thenApplyGpu(it -> Kernels.plus(it.values(), it.length() - it.sum()));
        awaitIssueOfAllSoFar();
        assertArrayEquals(Kernels.ramp(N, N), back.get());
        assertEquals(Kernels.sum(Kernels.ramp(N, 0)), scaled.get().sum());
    }

    @Test
    void theScalarsOfLibrariesAndGridsAreNotWaitedForEither() {
        float[] x = {1, 2, 3};
        int[] values = Kernels.ramp(32, 0);
        GpuFuture<int[]> byLibrary = gpu.submit(() -> Blas.sdot(3, x, x)).thenApplyGpu(dot -> above(values, dot));
        GpuFuture<int[]> byGrid = gpu.submit(() -> {
            int[] total = new int[1];
            Grid.of(32).block(32).run(ctx -> ctx.atomicAdd(total, 0, values[ctx.globalIdx]));
            return total[0];
        }).thenApplyGpu(total -> Kernels.plus(values, total));
        awaitIssueOfAllSoFar();
        assertArrayEquals(above(values, 14), byLibrary.get());
        assertArrayEquals(Kernels.ramp(32, Kernels.sum(values)), byGrid.get());
    }

    @Test
    void aScalarThatDecidesALengthIsWaitedFor() {
        GpuFuture<int[]> sized = gpu.submit(() -> Kernels.sum(ONES)).thenApplyGpu(sum -> Kernels.ramp(sum, 0));
        Checks.staysPending(sized);
        device.resume();
        assertArrayEquals(Kernels.ramp(N, 0), sized.get());
    }

    @Test
    void aStageTakesAWrittenHeapArrayFromTheDevice() {
        int[] heap = Kernels.ramp(N, 0);
        int[] expected = Kernels.mix(Kernels.mix(heap.clone(), 1), 2);
        GpuFuture<int[]> chain = gpu.submit(() -> Kernels.mix(heap, 1))
                .thenApplyGpu(a -> Kernels.mix(a, 2))
                .thenApplyGpu(a -> Kernels.plus(heap, a.length));
        awaitIssueOfAllSoFar();
        assertArrayEquals(Kernels.plus(expected, N), chain.get());
        assertArrayEquals(expected, heap);
        assertEquals(4L * N, gpu.stats().bytesToDevice());
    }

    @Test
    void aStageThatThrowsLeavesAHeapArrayAsTheStageBeforeDid() {
        int[] heap = Kernels.ramp(N, 0);
        GpuFuture<int[]> first = gpu.submit(() -> Kernels.mix(heap, 1));
        GpuFuture<int[]> faulty = first.thenApplyGpu(a -> Kernels.divide(Kernels.mix(a, 2), ZEROS));
        awaitIssueOfAllSoFar();
        Checks.fails(Kind.KERNEL_THREW, faulty::get);
        assertSame(heap, first.get());
        assertArrayEquals(Kernels.mix(Kernels.ramp(N, 0), 1), heap);
    }

    @Test
    void workOnOtherHeapArraysIsNotHeldUpButEndsInOrder() {
        int[] first = Kernels.ramp(N, 0);
        int[] second = Kernels.ramp(N, 0);
        GpuFuture<Void> earlier = gpu.launch(() -> Kernels.mix(first, 1));
        GpuFuture<Void> later = gpu.launch(() -> Kernels.mix(second, 1));
        awaitIssueOfAllSoFar();
        later.get();
        assertTrue(earlier.isDone());
        assertArrayEquals(second, first);
    }

    @Test
    void aRowIsReadOnlyOnceItIsWrittenBack() {
        int[][] rows = {Kernels.ramp(N, 0), Kernels.ramp(N, 1)};
        int[] row = rows[1];
        GpuFuture<int[]> chain = gpu.submit(() -> Kernels.mix(row, 1)).thenApplyGpu(a -> {
            for (int i = 0; i < N; i++) rows[1][i] += rows[0][i];
            return new int[0];
        }).thenApplyGpu(a -> Kernels.plus(row, 0));
        Checks.staysPending(chain);
        device.resume();
        int[] expected = Kernels.mix(Kernels.ramp(N, 1), 1);
        for (int i = 0; i < N; i++) expected[i] += i;
        assertArrayEquals(expected, chain.get());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWrittenHeapArrayBecomesAGpuArrayWithoutWaiting(boolean onceIssued) {
        int[] heap = Kernels.ramp(N, 0);
        GpuFuture<int[]> mixed = gpu.submit(() -> Kernels.mix(heap, 1));
        if (onceIssued) {
            Checks.staysPending(mixed);
        }
        try (GpuArray<int[]> array = mixed.toGpuArray()) {
            gpu.launch(() -> Kernels.mix(heap, 2));
            device.resume();
            assertArrayEquals(Kernels.mix(Kernels.ramp(N, 0), 1), array.toHost().get());
        }
    }

    @Test
    void suchAGpuArrayHasItsCopyByTheTimeTheWorkIsDone() {
        device.resume();
        for (int round = 0; round < 300; round++) {
            int[] heap = new int[8];
            GpuFuture<int[]> mixed = gpu.submit(() -> Kernels.mix(heap, 1));
            try (GpuArray<int[]> array = mixed.toGpuArray()) {
                Kernels.fill(mixed.get(), -1);
                assertEquals(1, array.toHost().get()[7]);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void suchAGpuArrayFailsIfItsWriteBackDoes(boolean onceIssued) {
        int[] heap = Kernels.ramp(N, 0);
        GpuFuture<int[]> mixed = gpu.submit(() -> Kernels.mix(heap, 1));
        if (onceIssued) {
            Checks.staysPending(mixed);
        }
        try (GpuArray<int[]> array = mixed.toGpuArray()) {
            awaitLaunches(1);
            device.lose();
            Checks.fails(Kind.DEVICE_LOST, array.toHost()::get);
        }
    }

    @Test
    void aStageThatThrowsAtOnceEndsOnlyOnceEarlierHeapArraysAreBack() {
        int[] heap = Kernels.ramp(N, 0);
        GpuFuture<int[]> chain = gpu.submit(() -> Kernels.mix(heap, 1)).thenApplyGpu(a -> new int[-a.length]);
        Checks.staysPending(chain);
        device.resume();
        Checks.fails(Kind.KERNEL_THREW, chain::get);
        assertArrayEquals(Kernels.mix(Kernels.ramp(N, 0), 1), heap);
    }

    @Test
    void aStageThatTheDriverRefusesGivesWayToTheFaultBeforeIt() {
        try (GpuArray<int[]> array = GpuArray.wrap(Kernels.ramp(N, 0))) {
            GpuFuture<int[]> faulty = dividedRamp(true);
            assertEquals(N, faulty.toGpuArray().length());
            device.failLaunches(1);
            GpuFuture<int[]> later = faulty.thenApplyGpu(a -> Kernels.mix(array.array(), 1));
            Checks.staysPending(later);
            device.resume();
            assertSame(Checks.fails(Kind.KERNEL_THREW, faulty::get), Checks.fails(Kind.KERNEL_THREW, later::get));
            assertArrayEquals(Kernels.ramp(N, 0), array.toHost().get());
        }
    }

    @Test
    void aFailedResultThatWasOverwrittenIsSafeFromItsStages() {
        GpuFuture<int[]> faulty = dividedRamp(true);
        try (GpuArray<int[]> array = faulty.toGpuArray()) {
            gpu.launch(() -> Kernels.fill(array.array(), 1));
            GpuFuture<Integer> store = faulty.thenApplyGpu(a -> a[0] = 42);
            Checks.staysPending(store);
            device.resume();
            Checks.fails(Kind.KERNEL_THREW, store::get);
            assertArrayEquals(ONES, array.toHost().get());
        }
    }

    @Test
    void aStageMayStoreIntoTheNewResultOfOneThatMayThrow() {
        GpuFuture<int[]> chain = dividedRamp(false).thenApplyGpu(a -> {
            a[0] = 42;
            return a;
        });
        awaitIssueOfAllSoFar();
        assertEquals(42, chain.get()[0]);
    }

    @Test
    void aStageSeesWhatItsSiblingWritesOnAStreamThatIsClosing() throws InterruptedException {
        device.resume();
        GpuStream stream = gpu.newStream();
        GpuFuture<int[]> root = stream.submit(() -> Kernels.ramp(N, 0));
        root.get();
        device.hold(stream);
        root.thenApplyGpu(a -> Kernels.mix(a, 1).length);
        Thread closer = new Thread(stream::close);
        closer.start();
        Checks.eventually("it is closing", () -> closer.getState() == Thread.State.TIMED_WAITING);
        GpuFuture<Integer> first = root.thenApplyGpu(a -> a[0]);
        Checks.staysPending(first);
        device.resume();
        assertEquals(1, first.get());
        closer.join();
    }
}
