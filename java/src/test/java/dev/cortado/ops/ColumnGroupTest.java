package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnGroupTest extends ColumnsTest {
    /** The last two are the most groups that fit in shared memory, and more. */
    @ParameterizedTest
    @ValueSource(ints = {1, 513, 4096, 30_000})
    void totalsOfEachType(int groups) {
        int[] skewed = Arrays.stream(in.ints(N, 0, 8 * groups)).map(key -> Math.min(key, groups - 1)).toArray();
        for (int[] keys : List.of(new int[0], new int[3], skewed, in.ints(many(8195), 0, groups))) {
            int[] ints = in.ints(keys.length);
            long[] longs = in.longs(keys.length);
            // Whole numbers, whose sums are exact in any order.
            double[] doubles = Arrays.stream(ints).asDoubleStream().toArray();
            long[] counts = sums(keys, groups, row -> 1);
            long[] intSums = sums(keys, groups, row -> ints[row]);
            gives(keys.length, new long[][] {counts, intSums}, () -> both(Columns.groupCountSum(keys, ints, groups)));
            gives(keys.length, new long[][] {counts, sums(keys, groups, row -> longs[row])},
                    () -> both(Columns.groupCountSum(keys, longs, groups)));
            DoubleGroupTotals totals = Columns.groupCountSum(keys, doubles, groups);
            assertArrayEquals(counts, totals.counts());
            assertArrayEquals(Arrays.stream(intSums).asDoubleStream().toArray(), totals.sums());
            sameEvenIfIdle(() -> Columns.groupCountSum(keys, doubles, groups));
        }
    }

    @Test
    void doubleSumsKeepNanInfinitiesAndSubnormals() {
        double inf = Double.POSITIVE_INFINITY;
        int[] keys = {0, 0, 1, 1, 2, 2, 3, 3, 4};
        double[] values = {1, Double.NaN, inf, -inf, inf, 1, Double.MIN_VALUE, Double.MIN_VALUE, -0.0};
        gives(new double[] {Double.NaN, Double.NaN, inf, 2 * Double.MIN_VALUE, 0.0},
                () -> Columns.groupCountSum(keys, values, 5).sums());
    }

    @ParameterizedTest
    @ValueSource(ints = {7, 5000})
    void theFirstStrayKeyIsNamed(int groups) {
        int[] keys = in.ints(9002, 0, groups);
        int[][] strays = {{9001, groups}, {4100, Integer.MIN_VALUE}, {4095, -1}, {0, Integer.MAX_VALUE}};
        for (int[] stray : strays) {
            keys[stray[0]] = stray[1];
            rejects("row " + stray[0] + " has the key " + stray[1] + ", which is not a group",
                    () -> Columns.groupCountSum(keys, keys, groups));
        }
    }

    @Test
    void badShapes() {
        int[] keys = {4, 5};
        for (int groups : new int[] {0, -1}) {
            rejects(groups == 0 ? "row 0 has the key 4, which is not a group" : "groups is negative: -1",
                    () -> Columns.groupCountSum(keys, keys, groups));
        }
        int[] values = new int[3];
        rejects("the columns differ in length: 2 and 3", () -> Columns.groupCountSum(keys, values, 9));
    }

    private static long[][] both(GroupTotals totals) {
        return new long[][] {totals.counts(), totals.sums()};
    }

    private static long[] sums(int[] keys, int groups, IntToLongFunction value) {
        long[] sums = new long[groups];
        for (int row = 0; row < keys.length; row++) {
            sums[keys[row]] += value.applyAsLong(row);
        }
        return sums;
    }
}
