package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ColumnJoinTest extends ColumnsTest {
    @Test
    void everyBuildRowWithTheKeyMatches() {
        for (int[] buildKeys : intColumns(5003)) {
            int[] payloads = in.ints(buildKeys.length);
            long[] table = Columns.joinTable(buildKeys, payloads);
            same(() -> Columns.joinTable(buildKeys, payloads));
            int[] some = IntStream.concat(Arrays.stream(in.ints(40)), Arrays.stream(buildKeys).limit(8)).toArray();
            probes(table, buildKeys, payloads, some);
            probes(table, buildKeys, payloads, new int[0]);
        }
    }

    @Test
    void everyKeyOfALargeTableIsFound() {
        int rows = many(3001);
        int[] shuffled = in.permutation(rows);
        int[] keys = tabulate(rows, row -> shuffled[row] << 10);
        gives(tabulate(rows, row -> row), () -> Columns.probePairs(Columns.joinTable(keys, keys), keys).buildRows());
    }

    @Test
    void aProbeOfAFullTableEnds() {
        long[] full = new long[3 * 50];
        Arrays.fill(full, Threads.join(99, 1));
        int[] keys = {0, -1, 98, 100};
        gives(new JoinTotals(0, 0), () -> Columns.probeCountSum(full, keys));
        gives(new int[0], () -> Columns.probePairs(full, keys).probeRows());
    }

    @Test
    void aMalformedTableIsSafe() {
        long[] noise = in.longs(3 * 64);
        int[] keys = tabulate(noise.length, at -> (int) (noise[at] >> 32));
        same(() -> Columns.probeCountSum(noise, keys));
        sameFault(IllegalArgumentException.class, () -> Columns.probePairs(noise, keys));
        for (long[] table : new long[][] {{}, new long[4]}) {
            rejects("no join table has " + table.length + " elements", () -> Columns.probeCountSum(table, keys));
        }
    }

    @Test
    void tooManyPairsAreCountedButNotListed() {
        int[] zeros = new int[1 << 16];
        int[] keys = new int[1 << 15];
        long[] table = Columns.joinTable(zeros, tabulate(zeros.length, row -> Integer.MIN_VALUE));
        gives(new JoinTotals(1L << 31, -1L << 62), () -> Columns.probeCountSum(table, keys));
        rejects("the join has more pairs than an array can hold", () -> Columns.probePairs(table, keys));
    }

    private void probes(long[] table, int[] buildKeys, int[] payloads, int[] keys) {
        IntStream.Builder probeRows = IntStream.builder();
        IntStream.Builder buildRows = IntStream.builder();
        long matches = 0;
        long payloadSum = 0;
        for (int probeRow = 0; probeRow < keys.length; probeRow++) {
            for (int buildRow = 0; buildRow < buildKeys.length; buildRow++) {
                if (keys[probeRow] == buildKeys[buildRow]) {
                    probeRows.add(probeRow);
                    buildRows.add(buildRow);
                    matches++;
                    payloadSum += payloads[buildRow];
                }
            }
        }
        gives(new JoinTotals(matches, payloadSum), () -> Columns.probeCountSum(table, keys));
        JoinPairs pairs = Columns.probePairs(table, keys);
        assertArrayEquals(probeRows.build().toArray(), pairs.probeRows());
        assertArrayEquals(buildRows.build().toArray(), pairs.buildRows());
        assertEquals(matches, pairs.probeRows().length);
        same(() -> Columns.probePairs(table, keys));
    }
}
