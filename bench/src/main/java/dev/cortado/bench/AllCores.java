package dev.cortado.bench;

import dev.cortado.ops.Columns;
import dev.cortado.ops.GroupTotals;
import dev.cortado.ops.JoinTotals;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The operations of {@link Columns} spread over the JVM's cores, most of them with a stretch of rows to each. */
final class AllCores {
    static final int CORES = Runtime.getRuntime().availableProcessors();

    /** A probe takes its keys in batches that stay in the cache. */
    private static final int BATCH = 4096;

    private AllCores() {}

    private interface Stretch<T> {
        T run(int number, int from, int until);
    }

    private static <T> List<T> split(int rows, Stretch<T> stretch) {
        return IntStream.range(0, CORES).parallel()
                .mapToObj(at -> stretch.run(at, (int) ((long) rows * at / CORES), (int) (rows * (at + 1L) / CORES)))
                .toList();
    }

    /** Returns the sum before each count, and then the sum of all. */
    private static int[] starts(List<Integer> counts) {
        int[] starts = new int[counts.size() + 1];
        for (int at = 0; at < counts.size(); at++) {
            starts[at + 1] = starts[at] + counts.get(at);
        }
        return starts;
    }

    private static int[] countsBefore(int[] column, int lo, int hi) {
        return starts(split(column.length, (number, from, until) -> {
            int count = 0;
            for (int row = from; row < until; row++) {
                count += isBetween(column[row], lo, hi);
            }
            return count;
        }));
    }

    /** Returns 1 or 0 with no branch, and in ints, so that the JIT can vectorise. The range must not be empty. */
    private static int isBetween(int value, int lo, int hi) {
        int span = hi - lo;
        int offset = value - lo;
        int borrow = (~span & offset) | ((~span | offset) & (span - offset));
        return ~borrow >>> 31;
    }

    static long countBetween(int[] column, int lo, int hi) {
        return countsBefore(column, lo, hi)[CORES];
    }

    static int[] rowsBetween(int[] column, int lo, int hi) {
        int[] starts = countsBefore(column, lo, hi);
        int[] found = new int[starts[CORES]];
        split(column.length, (number, from, until) -> {
            for (int row = from, next = starts[number]; next < starts[number + 1]; row++) {
                found[next] = row;
                next += isBetween(column[row], lo, hi);
            }
            return number;
        });
        return found;
    }

    static GroupTotals groupCountSum(int[] keys, int[] values, int groups) {
        List<GroupTotals> parts = split(keys.length, (number, from, until) -> {
            long[] counts = new long[groups];
            long[] sums = new long[groups];
            for (int row = from; row < until; row++) {
                counts[keys[row]]++;
                sums[keys[row]] += values[row];
            }
            return new GroupTotals(counts, sums);
        });
        GroupTotals all = parts.get(0);
        for (GroupTotals part : parts.subList(1, CORES)) {
            for (int group = 0; group < groups; group++) {
                all.counts()[group] += part.counts()[group];
                all.sums()[group] += part.sums()[group];
            }
        }
        return all;
    }

    /**
     * Builds tables of counts and sums for the keys, each of a share of the hashes, and returns how many rows went in.
     * They have no lists of rows, so this is less work than {@link Columns#joinTable}.
     */
    static long buildTables(int[] keys, int[] payloads, int shares) {
        return IntStream.range(0, shares).parallel().mapToLong(at -> buildTable(keys, payloads, at, shares)).sum();
    }

    private static long buildTable(int[] keys, int[] payloads, int share, int shares) {
        int slots = 2 * (keys.length / shares) + 256;
        long[] table = new long[2 * slots];
        long rows = 0;
        for (int row = 0; row < keys.length; row++) {
            long scaled = Integer.toUnsignedLong(keys[row] * 0x85ebca6b) * shares;
            if (scaled >>> 32 == share) {
                int slot = (int) (((scaled & 0xffffffffL) * slots) >>> 32);
                while (table[2 * slot] != 0 && table[2 * slot] >> 32 != keys[row]) {
                    slot = slot + 1 == slots ? 0 : slot + 1;
                }
                table[2 * slot] = (table[2 * slot] | (long) keys[row] << 32) + 1;
                table[2 * slot + 1] += payloads[row];
                rows++;
            }
        }
        return rows;
    }

    static JoinTotals probeCountSum(long[] table, int[] keys) {
        return split(keys.length, (number, from, until) -> {
            JoinTotals totals = new JoinTotals(0, 0);
            for (int row = from; row < until; row += BATCH) {
                int[] batch = Arrays.copyOfRange(keys, row, Math.min(row + BATCH, until));
                totals = plus(totals, Columns.probeCountSum(table, batch));
            }
            return totals;
        }).stream().reduce(AllCores::plus).orElseThrow();
    }

    private static JoinTotals plus(JoinTotals a, JoinTotals b) {
        return new JoinTotals(a.matches() + b.matches(), a.payloadSum() + b.payloadSum());
    }

    static int[] prefixSum(int[] column) {
        int[] starts = starts(split(column.length, (number, from, until) -> {
            int sum = 0;
            for (int row = from; row < until; row++) {
                sum += column[row];
            }
            return sum;
        }));
        int[] sums = new int[column.length];
        split(column.length, (number, from, until) -> {
            int sum = starts[number];
            for (int row = from; row < until; row++) {
                sum += column[row];
                sums[row] = sum;
            }
            return sum;
        });
        return sums;
    }

    static int[] sorted(int[] column) {
        int[] sorted = column.clone();
        Arrays.parallelSort(sorted);
        return sorted;
    }
}
