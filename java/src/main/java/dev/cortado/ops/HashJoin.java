package dev.cortado.ops;

import static dev.cortado.ops.Threads.join;

import dev.cortado.Grid;

/**
 * A hash table with linear probing, at most half full, in one {@code long[]} of three words for each slot.
 *
 * <p>A distinct key has one slot, so duplicates make no probe longer. Words {@code 2 s} and {@code 2 s + 1} hold slot
 * {@code s}: its key beside its number of rows, which is zero in a free slot, and the sum of their payloads. The last
 * third is two lists side by side: where each slot's rows start, and all the rows in the order of their keys.
 */
final class HashJoin {
    private static final int WORDS_PER_SLOT = 3;
    private static final int MAX_ROWS = (Integer.MAX_VALUE - 16) / WORDS_PER_SLOT / 2;

    private HashJoin() {}

    /** Where a probe ended. A key that is not there has no rows. */
    private record Match(int slot, long rows, long payloadSum) {}

    static long[] build(int[] keys, int[] payloads) {
        Shapes.sameRows(keys.length, payloads.length);
        int rows = keys.length;
        if (rows > MAX_ROWS) {
            throw new IllegalArgumentException("a join table holds at most " + MAX_ROWS + " rows, not " + rows);
        }
        Sort.Keyed byKey = Sort.withRows(new Words.Ints(keys));
        int[] sorted = ((Words.Ints) byKey.keys()).array();
        int[] order = byKey.rows();
        int[] starts = Filter.rows(rows, at -> at == 0 || sorted[at] != sorted[at - 1]);
        long[] ordered = new long[rows];
        for (int at = 0; at < rows; at++) {
            ordered[at] = payloads[order[at]];
        }
        long[] through = PrefixSum.of(ordered, true);

        int slots = 2 * rows + 1;
        int[] owners = assignSlots(sorted, starts, slots);
        long[] table = new long[WORDS_PER_SLOT * slots];
        for (int slot = 0; slot < slots; slot++) {
            int owner = owners[slot];
            int start = 0;
            if (owner != 0) {
                start = starts[owner - 1];
                int end = owner < starts.length ? starts[owner] : rows;
                table[2 * slot] = join(sorted[start], end - start);
                table[2 * slot + 1] = through[end - 1] - (start > 0 ? through[start - 1] : 0);
            }
            owners[slot] = start;
        }
        for (int at = 0; at < slots; at++) {
            table[2 * slots + at] = join(owners[at], at < rows ? order[at] : 0);
        }
        return table;
    }

    /**
     * Returns for each slot the number of its distinct key, counted from 1. Of two keys that want a slot the greater
     * gets it and the other moves on, so the table does not depend on the order in which threads come.
     */
    private static int[] assignSlots(int[] sorted, int[] starts, int slots) {
        int[] owners = new int[slots];
        if (!Device.canLaunch()) {
            for (int number = starts.length; number > 0; number--) {
                int slot = home(sorted[starts[number - 1]], slots);
                while (owners[slot] != 0) {
                    slot = next(slot, slots);
                }
                owners[slot] = number;
            }
        } else if (starts.length > 0) {
            Grid.of(starts.length).run(ctx -> {
                if (ctx.globalIdx < starts.length) {
                    int slot = home(sorted[starts[ctx.globalIdx]], slots);
                    for (int homeless = ctx.globalIdx + 1; homeless != 0; slot = next(slot, slots)) {
                        homeless = Math.min(homeless, ctx.atomicMax(owners, slot, homeless));
                    }
                }
            });
        }
        return owners;
    }

    static JoinTotals countAndSum(long[] table, int[] keys) {
        int slots = slots(table);
        long matches = 0;
        long payloadSum = 0;
        for (int key : keys) {
            Match match = find(table, slots, key);
            matches += match.rows;
            payloadSum += match.payloadSum;
        }
        return new JoinTotals(matches, payloadSum);
    }

    static JoinPairs pairs(long[] table, int[] keys) {
        int slots = slots(table);
        int[] counts = new int[keys.length];
        int[] listEnds = new int[keys.length];
        long total = 0;
        for (int row = 0; row < keys.length; row++) {
            Match match = find(table, slots, keys[row]);
            long end = match.rows == 0 ? 0 : (table[2 * slots + match.slot] >>> 32) + match.rows;
            if (end > slots) {
                throw new IllegalArgumentException("the join table is malformed at slot " + match.slot);
            }
            counts[row] = (int) match.rows;
            listEnds[row] = (int) end;
            total += match.rows;
        }
        if (total > Integer.MAX_VALUE - 8) {
            throw new IllegalArgumentException("the join has more pairs than an array can hold");
        }
        int[] ends = PrefixSum.of(counts, true);
        int[] probeRows = rowOfEachPair(ends, (int) total);
        int[] buildRows = new int[probeRows.length];
        for (int pair = 0; pair < buildRows.length; pair++) {
            int row = probeRows[pair];
            buildRows[pair] = (int) table[2 * slots + listEnds[row] - (ends[row] - pair)];
        }
        return new JoinPairs(probeRows, buildRows);
    }

    /** On a device each pair searches for its row, so that a row with many matches holds up no thread. */
    private static int[] rowOfEachPair(int[] ends, int pairs) {
        int[] rows = new int[pairs];
        if (!Device.canLaunch()) {
            for (int row = 0, pair = 0; pair < pairs; row++) {
                while (pair < ends[row]) {
                    rows[pair++] = row;
                }
            }
            return rows;
        }
        for (int pair = 0; pair < pairs; pair++) {
            int row = 0;
            for (int left = ends.length; left > 1; left -= left / 2) {
                row += ends[row + left / 2 - 1] <= pair ? left / 2 : 0;
            }
            rows[pair] = row;
        }
        return rows;
    }

    private static int slots(long[] table) {
        if (table.length == 0 || table.length % WORDS_PER_SLOT != 0) {
            throw new IllegalArgumentException("no join table has " + table.length + " elements");
        }
        return table.length / WORDS_PER_SLOT;
    }

    /** Looks at no slot twice, whatever the table holds. A slot's two words are read together, in one access. */
    private static Match find(long[] table, int slots, int key) {
        int slot = home(key, slots);
        long rows = 0;
        long payloadSum = 0;
        for (int left = slots; left > 0; left--) {
            int at = 2 * Threads.within(slot, slots);
            long head = table[at];
            long sum = table[at + 1];
            boolean isKey = (int) (head >> 32) == key;
            if (isKey || rowCount(head) == 0) {
                rows = isKey ? rowCount(head) : 0;
                payloadSum = rows != 0 ? sum : 0;
                break;
            }
            slot = next(slot, slots);
        }
        return new Match(slot, rows, payloadSum);
    }

    private static long rowCount(long word) {
        return word & 0xffffffffL;
    }

    /** MurmurHash3's finaliser, scaled to the table. */
    private static int home(int key, int slots) {
        int hash = (key ^ (key >>> 16)) * 0x85ebca6b;
        hash = (hash ^ (hash >>> 13)) * 0xc2b2ae35;
        return (int) ((Integer.toUnsignedLong(hash ^ (hash >>> 16)) * slots) >>> 32);
    }

    private static int next(int slot, int slots) {
        return slot + 1 == slots ? 0 : slot + 1;
    }
}
