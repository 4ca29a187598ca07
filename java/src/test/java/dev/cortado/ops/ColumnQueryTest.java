package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuArray;
import dev.cortado.GpuGraph;
import dev.cortado.GpuStream;
import dev.cortado.Grid;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** The operations among loops, stages, resident arrays and graphs. */
class ColumnQueryTest extends ColumnsTest {
    static GroupTotals revenueByShop(int[] day, int[] shop, int[] price, int[] quantity, int shops) {
        int[] rows = Columns.rowsBetween(day, 100, 199);
        int[] keys = new int[rows.length];
        long[] revenue = new long[rows.length];
        for (int i = 0; i < rows.length; i++) {
            keys[i] = shop[rows[i]];
            revenue[i] = (long) price[rows[i]] * quantity[rows[i]];
        }
        return Columns.groupCountSum(keys, revenue, shops);
    }

    @Test
    void besideLoops() {
        int[] day = in.ints(N, 0, 365);
        int[] shop = in.ints(N, 0, 12);
        int[] price = in.ints(N);
        same(() -> revenueByShop(day, shop, price, day, 12));
    }

    @Test
    void onRowsOfATableInALoop() {
        int[][] table = {in.ints(N), in.ints(N)};
        same(() -> {
            long[] found = new long[table.length];
            for (int at = 0; at < table.length; at++) {
                found[at] = Columns.countBetween(Columns.prefixSum(table[at]), 0, Integer.MAX_VALUE);
            }
            return found;
        });
        same(() -> Columns.sorted(table[1]));
    }

    @Test
    void insideAGridEachThreadRunsTheLoop() {
        int[] out = new int[8];
        sameEffect(() -> Grid.of(8).block(8).run(
                ctx -> out[ctx.globalIdx] = Columns.prefixSum(new int[] {ctx.globalIdx, 5, 6})[1]));
    }

    @Test
    void aResidentTableAndColumnNeverMove() {
        int[] keys = in.ints(N, 0, 500);
        JoinTotals expected = Columns.probeCountSum(Columns.joinTable(keys, keys), keys);
        try (GpuArray<int[]> column = GpuArray.wrap(keys);
                GpuArray<long[]> table =
                        gpu.submit(() -> Columns.joinTable(column.array(), column.array())).toGpuArray()) {
            assertEquals(expected, gpu.submit(() -> Columns.probeCountSum(table.array(), column.array())).get());
            assertEquals(4L * N, gpu.stats().bytesToDevice());
            assertTrue(gpu.stats().bytesToHost() < 4L * N);
        }
    }

    @Test
    void totalsGoOnToALaterStage() {
        int[] keys = in.ints(N, 0, 9);
        assertArrayEquals(Columns.prefixSum(Columns.groupCountSum(keys, keys, 9).counts()),
                gpu.submit(() -> Columns.groupCountSum(keys, keys, 9))
                        .thenApplyGpu(totals -> Columns.prefixSum(totals.counts()))
                        .get());
    }

    @Test
    void aGraphStartsAfreshAtEachReplay() {
        try (GpuArray<int[]> column = GpuArray.allocate(int[].class, N);
                GpuStream stream = gpu.newStream();
                GpuGraph graph = stream.capture(() ->
                        System.arraycopy(Columns.prefixSum(Columns.sorted(column.array())), 0, column.array(), 0, N))) {
            for (int replay = 0; replay < 2; replay++) {
                int[] values = in.ints(N);
                column.write(values);
                graph.replay().get();
                int[] expected = Arrays.stream(values).sorted().toArray();
                Arrays.parallelPrefix(expected, Integer::sum);
                assertArrayEquals(expected, column.toHost().get());
            }
        }
    }

    @Test
    void aNullColumnThrowsAsOnTheJvm() {
        int[] missing = null;
        sameFault(NullPointerException.class, () -> Columns.countBetween(missing, 0, 1));
        sameFault(NullPointerException.class, () -> Columns.prefixSum(missing));
    }
}
