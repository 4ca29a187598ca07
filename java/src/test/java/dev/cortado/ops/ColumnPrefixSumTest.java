package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.cortado.Grid;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class ColumnPrefixSumTest extends ColumnsTest {
    @Test
    void ints() {
        for (int[] column : intColumns(many(40_009))) {
            int[] through = column.clone();
            Arrays.parallelPrefix(through, Integer::sum);
            gives(column.length, through, () -> Columns.prefixSum(column));
            gives(column.length, tabulate(column.length, row -> through[row] - column[row]),
                    () -> Columns.exclusivePrefixSum(column));
        }
    }

    @Test
    void longs() {
        for (long[] column : longColumns(many(20_011))) {
            long[] through = column.clone();
            Arrays.parallelPrefix(through, Long::sum);
            long[] before = new long[column.length];
            Arrays.setAll(before, row -> through[row] - column[row]);
            gives(column.length, through, () -> Columns.prefixSum(column));
            gives(column.length, before, () -> Columns.exclusivePrefixSum(column));
        }
    }

    @Test
    void wholeTiles() {
        int[] ones = tabulate(3 << 13, row -> 1);
        gives(tabulate(ones.length, row -> row + 1), () -> Columns.prefixSum(ones));
    }

    /** On the simulator each tile ends before the next begins, so only posts made up here send it further back. */
    @Test
    void aTileLooksBackPastUnfinishedOnes() {
        int tile = 100;
        long[] sums = in.longs(tile);
        for (int running : new int[] {-1, 0, 35, 67, 68, 99}) {
            long expected = Arrays.stream(sums, Math.max(running, 0), tile).sum();
            assertArrayEquals(new long[] {expected, (int) expected}, gpu.submit(() -> new long[] {
                lookBack(sums, running, true), (int) lookBack(sums, running, false)
            }).get());
        }
    }

    private static long lookBack(long[] sums, int running, boolean isWide) {
        LookBack lookBack = LookBack.of(sums.length + 1, isWide);
        long[] found = new long[1];
        Grid.of(32 * sums.length).block(32).run(ctx -> lookBack.post(
                ctx, ctx.groupIdx, ctx.groupIdx == running ? LookBack.RUNNING : LookBack.OWN, sums[ctx.groupIdx]));
        Grid.of(32).block(32).run(ctx -> found[0] = lookBack.sumBefore(ctx, sums.length, 5));
        return found[0];
    }
}
