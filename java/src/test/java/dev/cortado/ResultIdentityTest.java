package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A result is one object, whichever stages pass it on and whenever the application looks at it. */
class ResultIdentityTest extends DeviceTest {
    static final class Batch {
        int amount;
        int[] data;
    }

    record Pair(int[] left, int[] right) {}

    private static int[] add(int[] values, int amount) {
        for (int i = 0; i < values.length; i++) values[i] += amount;
        return values;
    }

    private static <T> GpuFuture<T> finished(GpuFuture<T> future) {
        Checks.eventually("the work ended", future::isDone);
        return future;
    }

    private GpuFuture<Batch> batch() {
        return gpu.submit(() -> {
            Batch made = new Batch();
            made.amount = 1;
            made.data = Kernels.ramp(N, 0);
            return made;
        });
    }

    @AfterEach
    void theDeviceRan() {
        assertTrue(gpu.stats().kernelLaunches() > 0);
    }

    @Test
    void aStageReadsAndWritesTheRowsThatGetGave() {
        GpuFuture<int[][]> grid = gpu.submit(() -> new int[4][N]);
        int[][] rows = grid.get();
        rows[1][0] = 5;
        assertEquals(6, grid.thenApplyGpu(g -> add(g[1], 1)[0]).get());
        assertSame(rows, grid.get());
        assertEquals(1, rows[1][1]);
    }

    @Test
    void aStageReadsAndWritesTheFieldsThatGetGave() {
        GpuFuture<Batch> future = batch();
        future.get().amount = 7;
        assertEquals(7, future.thenApplyGpu(it -> add(it.data, it.amount)[0]).get());
        assertArrayEquals(Kernels.ramp(N, 7), future.get().data);
    }

    @Test
    void aStageThatReturnsItsArgumentReturnsTheSameArray() {
        GpuFuture<int[]> first = gpu.submit(() -> Kernels.ramp(N, 0));
        GpuFuture<int[]> second = first.thenApplyGpu(a -> add(a, 1));
        int[] early = first.get();
        second.thenApplyGpu(a -> add(a, 1).length).get();
        assertSame(early, second.get());
        assertArrayEquals(Kernels.ramp(N, 2), early);
    }

    @Test
    void partsOfAResultKeepTheirIdentityInLaterResults() {
        GpuFuture<Batch> first = batch();
        GpuFuture<Batch> same = first.thenApplyGpu(it -> {
            add(it.data, 1);
            return it;
        });
        GpuFuture<Pair> pair = same.thenApplyGpu(it -> new Pair(it.data, Kernels.plus(it.data, 1)));
        assertSame(pair.get().left(), first.get().data);
        assertSame(first.get(), same.get());
        assertArrayEquals(Kernels.ramp(N, 2), pair.get().right());
    }

    @Test
    void aReturnedRowIsTheOneThatTheWorkHad() {
        int[] first = new int[N];
        int[][] rows = {first, new int[N]};
        GpuFuture<int[]> future = finished(gpu.submit(() -> add(rows[0], 1)));
        rows[0] = rows[1];
        assertSame(first, future.get());
    }

    @Test
    void aResultThatWasMovedOutToMakeRoomIsStillOneArray() {
        gpu.close();
        gpu = GpuExecutor.builder().device(TestDevice.get()).memoryLimit(15 * N).open();
        GpuFuture<int[]> first = gpu.submit(() -> Kernels.ramp(N, 1));
        GpuFuture<int[]> second = finished(first.thenApplyGpu(a -> add(a, 1)));
        List<GpuFuture<int[]>> unread =
                Stream.generate(() -> finished(gpu.submit(() -> Kernels.ramp(N, 0)))).limit(5).toList();
        second.thenApplyGpu(a -> add(a, 1).length).get();
        assertArrayEquals(Kernels.ramp(N, 3), first.get());
        assertSame(first.get(), second.get());
        unread.forEach(future -> assertArrayEquals(Kernels.ramp(N, 0), future.get()));
    }
}
