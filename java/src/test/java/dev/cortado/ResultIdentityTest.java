package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException.Kind;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A result is one object, whichever stages pass it on and whenever the application looks at it. */
class ResultIdentityTest extends DeviceTest {
    static final class Batch {
        int amount;
        int[] data;
    }

    static final class Counter {
        int count;
    }

    record Pair(int[] left, int[] right) {}

    record Two<T>(T a, T b) {}

    record Point(int x, int y) {}

    record Named(int id, Pair pair) {}

    private static Named named(int id) {
        return new Named(id, new Pair(Kernels.ramp(N, id), Kernels.ramp(N, -id)));
    }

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

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anObjectThatAConditionChoosesIsTheOneThatTheStageWasGiven(boolean isFetchedFirst) {
        GpuFuture<Two<Named>> first = gpu.submit(() -> new Two<>(named(1), named(2)));
        if (isFetchedFirst) first.get();
        for (boolean flag : List.of(false, true)) {
            GpuFuture<Named> chosen = first.thenApplyGpu(two -> flag ? two.a() : two.b());
            GpuFuture<Pair> part = chosen.thenApplyGpu(it -> it.pair());
            GpuFuture<Integer> sum = chosen.thenApplyGpu(it -> it.id() + Kernels.sum(it.pair().left()));
            Pair pair = part.get();
            Named expected = flag ? first.get().a() : first.get().b();
            assertSame(expected.pair(), pair);
            assertSame(expected, chosen.get());
            assertEquals(expected.id() + Kernels.sum(expected.pair().left()), sum.get());
        }
    }

    @Test
    void aMutableObjectThatALoopChoosesIsTheOneThatTheStageWasGiven() {
        GpuFuture<Two<Counter>> first = gpu.submit(() -> new Two<>(new Counter(), new Counter()));
        for (int wanted : List.of(3, -1)) {
            GpuFuture<Counter> chosen = first.thenApplyGpu(two -> {
                Counter found = two.a();
                for (int value : Kernels.ramp(N, 0)) {
                    if (value == wanted) found = two.b();
                }
                return found;
            });
            assertSame(chosen.get(), wanted == 3 ? first.get().b() : first.get().a());
        }
    }

    @Test
    void theLeastOfSomeRecordsIsThatVeryRecord() {
        Point[] points = {new Point(3, 0), new Point(1, 1), new Point(2, 2)};
        GpuFuture<Point> least = gpu.submit(() -> {
            Point best = points[0];
            for (Point point : points) {
                if (point.x() < best.x()) best = point;
            }
            return best;
        });
        assertArrayEquals(Kernels.ramp(N, 1), least.thenApplyGpu(it -> Kernels.ramp(N, it.y())).get());
        assertSame(points[1], least.get());
    }

    @Test
    void aChainThatMayKeepItsArgumentKeepsOnlyTheLastObjectMade() {
        GpuFuture<Pair> last = gpu.submit(() -> new Pair(Kernels.ramp(N, 0), null));
        GpuFuture<Pair> lastMade = last;
        for (int step = 0; step < 60; step++) {
            boolean keeps = step >= 30;
            last = last.thenApplyGpu(it -> keeps ? it : new Pair(Kernels.plus(it.left(), 1), null));
            lastMade = keeps ? lastMade : last;
        }
        finished(last);
        Checks.afterCollection("the other arrays were freed", () -> gpu.stats().deviceBytesInUse() == 4 * N);
        assertArrayEquals(Kernels.ramp(N, 30), last.get().left());
        assertSame(lastMade.get(), last.get());
        assertEquals(4L * N, gpu.stats().bytesToHost());
    }

    @Test
    void aChosenObjectIsNeverTakenToDifferFromItself() {
        boolean flag = gpu.isAvailable();
        var chosen = gpu.submit(() -> new Two<>(named(1), named(2)))
                .thenApplyGpu(two -> new Two<>(two.a(), flag ? two.a() : two.b()));
        GpuFuture<Boolean> isSame = chosen.thenApplyGpu(two -> two.a() == two.b());
        Checks.fails(Kind.REJECTED, isSame::get);
        // The refusal can come before the first kernel has been launched.
        chosen.get();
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
