package dev.cortado.compiler;

import dev.cortado.GpuException.Reason;
import java.util.Arrays;
import dev.cortado.Parallel;
import org.junit.jupiter.api.Test;

/** Stores whose indices come from data or from a permutation have Java's outcome, with no annotation. */
class ScatterTest extends KernelFormTest {
    private static final String LAST_WINS = "the last iteration's store is kept";

    @Test
    void theLastStoreWinsForEveryWidth() {
        int[] where = in.ints(N, 0, 300), ints = in.ints(N), toInts = in.ints(301);
        double[] doubles = in.edgeDoubles(N), toDoubles = in.doubles(300);
        byte[] toBytes = in.bytes(300);
        runsSaying(LAST_WINS, () -> {
            for (int i = 0; i < where.length; i++) {
                toInts[where[i]] = ints[i];
                if (ints[i] > 0) toInts[where[i] + 1] = -i;
                toDoubles[where[i]] = doubles[i];
                toBytes[where[i]] = (byte) ints[i];
            }
            return toInts;
        });
    }

    @Test
    void theLastStoreWinsAcrossANestAndGoingDown() {
        int[] where = in.ints(40 * 50, 0, 99), out = in.ints(99);
        runsSaying(LAST_WINS, () -> {
            for (int y = 39; y >= 0; y--) for (int x = 0; x < 50; x++) out[where[y * 50 + x]] = y * x;
            return out;
        });
    }

    @Test
    void aScatterThrowsForItsEarliestBadIndex() {
        int[] where = in.ints(N, 0, 300), out = in.ints(300);
        where[900] = -1;
        where[400] = 300;
        sameFault(ArrayIndexOutOfBoundsException.class, () -> Loops.scatter(where, out));
    }

    static int[] rotate(int[] a, int[] out, int by, int modulus) {
        for (int i = 0; i < a.length; i++) out[(i + by) % modulus] = a[i];
        return out;
    }

    @Test
    void permutationsAreProvedAndNeedOneLaunch() {
        int[] a = in.ints(1024), out = in.ints(1024);
        int bits = in.opaque(10), by = in.opaque(77);
        sameInLaunches(1, () -> rotate(a, out, by, 1024));
        sameInLaunches(1, () -> {
            for (int i = 0; i < a.length; i++) out[i ^ 1] = a[i];
            return out;
        });
        sameInLaunches(1, () -> {
            for (int i = 0; i < a.length; i++) out[Integer.reverse(i) >>> (32 - bits)] = a[i];
            return out;
        });
        sameInLaunches(1, () -> {
            for (int i = 0; i < a.length; i++) out[(5 * i + by) & (a.length - 1)] = a[i];
            return out;
        });
    }

    @Test
    void whatOnlyLooksLikeAPermutationStillKeepsTheLastStore() {
        int[] a = in.ints(1024), out = in.ints(1024);
        int by = in.opaque(77), few = in.opaque(1023), bits = in.opaque(9);
        runsSaying(LAST_WINS, () -> rotate(a, out, by, few));
        runsSaying(LAST_WINS, () -> {
            for (int i = 0; i < a.length; i++) out[Integer.reverse(i) >>> (32 - bits)] = a[i];
            return out;
        });
        runsSaying(LAST_WINS, () -> {
            for (int i = 0; i < a.length; i++) out[(4 * i + by) & few] = a[i];
            return out;
        });
    }

    @Test
    void updatesAtARotationMayWrapAroundAndAVouchedLoopIsNotTested() {
        int[] a = in.ints(1024), bins = in.ints(100);
        int by = in.opaque(77);
        same(() -> {
            for (int i = 0; i < a.length; i++) bins[(i + by) % bins.length] += a[i];
            return bins;
        });
        sameInLaunches(1, () -> {
            for (@Parallel int i = 0; i < a.length; i++) if (i < bins.length) bins[(i + by) % bins.length] = a[i];
            return bins;
        });
    }

    static int[] countingSort(int[] keys, int range, int room) {
        int[] next = new int[range + 1], order = new int[room];
        for (int key : keys) next[key + 1]++;
        for (int k = 0; k < range; k++) next[k + 1] += next[k];
        for (int i = 0; i < keys.length; i++) order[next[keys[i]]++] = i;
        return order;
    }

    @Test
    void aCountingSortIsStable() {
        for (int range : new int[] {1, 50, 700}) {
            int[] keys = in.ints(5003, 0, range);
            runsSaying("a stable sort", () -> countingSort(keys, range, keys.length));
        }
        int[] keys = in.ints(N, 0, 9);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> countingSort(keys, 9, N - 50));
    }

    @Test
    void countersGoDownAndBySizesFromData() {
        int[] keys = in.ints(N, 0, 20), sizes = in.ints(N, -3, 9), ends = in.ints(20);
        long[] used = in.longs(20);
        runsSaying("a stable sort", () -> {
            long[] places = new long[2 * keys.length];
            for (int i = keys.length - 1; i >= 0; i--) places[i] = --ends[keys[i]];
            for (int i = 0; i < keys.length; i++) {
                if (sizes[i] == 0) continue;
                places[keys.length + i] = used[keys[i]];
                used[keys[i]] += sizes[i];
            }
            return places;
        });
    }

    static int[] levels(int[] start, int[] to, int[] parent) {
        int[] level = new int[start.length - 1];
        Arrays.fill(level, -1);
        level[0] = 0;
        boolean changed = true;
        for (int depth = 0; changed; depth++) {
            changed = false;
            for (int v = 0; v < level.length; v++) {
                if (level[v] != depth) continue;
                for (int e = start[v]; e < start[v + 1]; e++) {
                    if (level[to[e]] < 0) {
                        level[to[e]] = depth + 1;
                        parent[to[e]] = v;
                        changed = true;
                    }
                }
            }
        }
        return level;
    }

    @Test
    void aBreadthFirstSearchFindsJavasParents() {
        int[] start = new int[301], degrees = in.ints(300, 1, 5);
        for (int v = 0; v < 300; v++) start[v + 1] = start[v] + degrees[v];
        int[] to = in.ints(start[300], 0, 300), parent = new int[300];
        runsSaying("the first to mark", () -> levels(start, to, parent));
    }

    @Test
    void onlyTheFirstOfEachValueIsKept() {
        int[] a = in.ints(N, 0, 400), out = in.ints(400);
        runsSaying("the first to mark", () -> {
            boolean[] seen = new boolean[400];
            int count = 0;
            for (int v : a) {
                if (!seen[v]) {
                    seen[v] = true;
                    out[count++] = v;
                }
            }
            return count;
        });
    }

    @Test
    void aMarkThatLaterIterationsCanSeeIsNoClaim() {
        int[] to = in.ints(2000, 0, 2000), level = in.ints(2000, -1, 2);
        int mark = in.opaque(1);
        sameOrRefused(() -> {
            for (int v = 0; v < to.length; v++) if (level[v] == 1 && level[to[v]] < 0) level[to[v]] = mark;
            return level;
        });
        refused(Reason.LOOP_DEPENDENCE, () -> {
            for (int i = 0; i < to.length; i++) level[to[i]] = level[i] + 1;
            return level;
        });
    }

    @Test
    void aCountingSortMayMoveItsCountInAStatementOfItsOwn() {
        int[] keys = in.ints(N, 0, 5000), sorted = new int[N], ends = new int[50];
        for (int key : keys) for (int digit = key / 100; digit < ends.length; digit++) ends[digit]++;
        runsSaying("a stable sort", () -> {
            for (int i = keys.length - 1; i >= 0; i--) {
                sorted[ends[keys[i] / 100] - 1] = keys[i];
                ends[keys[i] / 100]--;
            }
            return sorted;
        });
    }
}
