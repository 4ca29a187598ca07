package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.cortado.Grid;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ColumnSortTest extends ColumnsTest {
    @Test
    void ints() {
        for (int[] column : intColumns(many(8209))) {
            gives(column.length, Arrays.stream(column).sorted().toArray(), () -> Columns.sorted(column));
            gives(column.length, order(column.length, Comparator.comparingInt(row -> column[row])),
                    () -> Columns.sortedRows(column));
        }
    }

    @Test
    void longs() {
        for (long[] column : longColumns(many(5003))) {
            gives(column.length, Arrays.stream(column).sorted().toArray(), () -> Columns.sorted(column));
            gives(column.length, order(column.length, Comparator.comparingLong(row -> column[row])),
                    () -> Columns.sortedRows(column));
        }
    }

    @Test
    void doublesGoInTheOrderOfCompare() {
        double[] column = in.edgeDoubles(N);
        column[3] = Double.longBitsToDouble(0xfff8_0000_0000_0001L);
        gives(Arrays.stream(column).sorted().toArray(), () -> Columns.sorted(column));
        gives(order(N, Comparator.comparingDouble(row -> column[row])), () -> Columns.sortedRows(column));
    }

    /** On the simulator each tile ends before the next begins, so only posts made up here send it further back. */
    @Test
    void aDigitLooksBackPastUnfinishedTiles() {
        // Counts of 3, then 40 so far, then 0 and 5.
        int[] ofTiles = {3 + 1, ~40, 1, 5 + 1};
        int[] posts = tabulate(4 * Sort.DIGITS, at -> ofTiles[at / Sort.DIGITS]);
        int[] counts = new int[5];
        gpu.launch(Grid.of(5).block(5),
                ctx -> counts[ctx.localIdx] = SortPass.countInTilesBefore(posts, ctx.localIdx * Sort.DIGITS + 9)).get();
        assertArrayEquals(new int[] {0, 3, 40, 40, 45}, counts);
    }

    private static int[] order(int rows, Comparator<Integer> comparator) {
        return IntStream.range(0, rows).boxed().sorted(comparator).mapToInt(row -> row).toArray();
    }
}
