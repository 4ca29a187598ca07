package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Stages on the device and on the host, in any mixture. */
class ChainTest extends DeviceTest {
    record Pair(int[] first, int[] second, int tag) {}

    static Pair twice(int[] values, int tag) {
        return new Pair(values, values, tag);
    }

    private GpuFuture<int[]> ramp() {
        return gpu.submit(() -> Kernels.ramp(N, 0));
    }

    @Test
    void deviceStagesMoveNothingBetweenThem() {
        int[] a = in.ints(N);
        int[] result = gpu.submit(() -> Kernels.plus(a, 1))
                .thenApplyGpu(b -> Kernels.mix(b, 2))
                .thenApplyGpu(c -> Kernels.plus(c, 3))
                .get();
        assertArrayEquals(Kernels.plus(Kernels.mix(Kernels.plus(a, 1), 2), 3), result);
        assertEquals(4L * N, gpu.stats().bytesToDevice());
        assertEquals(4L * N, gpu.stats().bytesToHost());
    }

    @Test
    void scalarsPassFromStageToStage() {
        int[] result = ramp().thenApplyGpu(Kernels::sum).thenApplyGpu(sum -> Kernels.ramp(5, sum)).get();
        assertArrayEquals(Kernels.ramp(5, N * (N - 1) / 2), result);
    }

    @Test
    void branchesShareAResultThatStaysReadable() {
        GpuFuture<int[]> root = ramp();
        GpuFuture<int[]> left = root.thenApplyGpu(a -> Kernels.plus(a, 1));
        GpuFuture<int[]> right = root.thenApplyGpu(a -> Kernels.plus(a, 2));
        assertArrayEquals(Kernels.ramp(N, 0), root.get());
        assertArrayEquals(Kernels.ramp(N, 2), right.get());
        assertArrayEquals(Kernels.ramp(N, 1), left.get());
        assertEquals(0, gpu.stats().bytesToDevice());
    }

    @Test
    void aStageAddedAfterGetSeesTheArrayThatGetGave() {
        GpuFuture<int[]> root = ramp();
        int[] given = root.get();
        given[0] = 99;
        int[] expected = Kernels.mix(given.clone(), 1);
        assertSame(given, root.thenApplyGpu(a -> Kernels.mix(a, 1)).get());
        assertArrayEquals(expected, given);
    }

    @Test
    void anArrayReturnedTwiceIsStillOneArray() {
        GpuFuture<Pair> pair = gpu.submit(() -> twice(Kernels.ramp(N, 0), 7));
        GpuFuture<int[]> mixed = pair.thenApplyGpu(p -> {
            Kernels.mix(p.second(), p.tag());
            return Kernels.plus(p.first(), 0);
        });
        assertArrayEquals(Kernels.mix(Kernels.ramp(N, 0), 7), mixed.get());
        assertSame(pair.get().first(), pair.get().second());
    }

    @Test
    void hostStagesMixInFreely() {
        GpuFuture<Integer> chain = ramp()
                .thenApplyAsync(a -> Arrays.copyOf(a, 10))
                .thenApplyGpu(a -> Kernels.plus(a, 1))
                .thenApplyGpu(a -> Kernels.plus(a, 1))
                .thenApplyAsync(a -> a[9], Runnable::run);
        assertEquals(11, chain.get());
        assertEquals(40, gpu.stats().bytesToDevice());
        assertEquals(4L * N + 40, gpu.stats().bytesToHost());
    }

    @Test
    void aLongChainNeedsNoDeepStack() {
        GpuFuture<int[]> chain = gpu.submit(() -> Kernels.ramp(3, 0));
        for (int i = 0; i < 5000; i++) {
            chain = chain.thenApplyGpu(a -> Kernels.plus(a, 1));
        }
        assertArrayEquals(Kernels.ramp(3, 5000), chain.get());
    }

    @Test
    void aRefusedStageFailsItsFutureAndTheRest() {
        AtomicBoolean ran = new AtomicBoolean();
        GpuFuture<int[]> refused = ramp().thenApplyGpu(Kernels::recurrence);
        assertTrue(refused.isDone());
        Checks.fails(Kind.REJECTED, refused.thenApplyGpu(a -> Kernels.plus(a, 1))::get);
        Checks.fails(Kind.REJECTED, refused.thenApplyAsync(a -> ran.getAndSet(true))::get);
        assertFalse(ran.get());
    }

    @Test
    void stagesAfterAFaultNeverRun() {
        int[] zeros = new int[N];
        try (GpuArray<int[]> witness = GpuArray.allocate(int[].class, N)) {
            GpuFuture<int[]> faulty = ramp().thenApplyGpu(a -> Kernels.divide(a, zeros));
            GpuFuture<int[]> later = faulty.thenApplyGpu(a -> Kernels.mix(witness.array(), a.length));
            assertSame(Checks.fails(Kind.KERNEL_THREW, faulty::get), Checks.fails(Kind.KERNEL_THREW, later::get));
            assertArrayEquals(zeros, witness.toHost().get());
        }
    }

    @Test
    void whatAHostStageThrowsIsTheCause() {
        RuntimeException thrown = new UnsupportedOperationException();
        GpuFuture<int[]> chain = ramp().<int[]>thenApplyAsync(a -> {
            throw thrown;
        }).thenApplyGpu(a -> Kernels.plus(a, 1));
        assertSame(thrown, Checks.fails(Kind.KERNEL_THREW, chain::get).getCause());
    }

    @Test
    void anExecutorThatRejectsAStageFailsIt() {
        GpuFuture<Integer> stage = ramp().thenApplyAsync(a -> a.length, task -> {
            throw new RejectedExecutionException();
        });
        assertInstanceOf(RejectedExecutionException.class, assertThrows(GpuException.class, stage::get).getCause());
    }

    @Test
    void aStageCanFollowWorkOnAClosedStream() {
        GpuFuture<int[]> first;
        try (GpuStream stream = gpu.newStream()) {
            first = stream.submit(() -> Kernels.ramp(N, 0));
        }
        assertArrayEquals(Kernels.ramp(N, 4), first.thenApplyGpu(a -> Kernels.plus(a, 4)).get());
    }
}
