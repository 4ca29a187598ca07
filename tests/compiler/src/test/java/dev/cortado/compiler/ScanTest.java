package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.cortado.GpuException.Reason;
import dev.cortado.GpuSupplier;
import org.junit.jupiter.api.Test;

/** Loops that carry running values run in parallel, with the JVM's answer. */
class ScanTest extends KernelFormTest {
    /** Several tiles, the last of them short. */
    private static final int LONG = 25_001;

    static int[] prefixSums(int[] a) {
        int[] out = new int[a.length];
        int sum = 0;
        for (int i = 0; i < a.length; i++) {
            sum += a[i];
            out[i] = sum;
        }
        return out;
    }

    @Test
    void aPrefixSumIsOneLaunchAtAnyLength() {
        for (int n : new int[] {1, 33, 4096, 4097, 150_001}) {
            int[] a = in.ints(n);
            sameInLaunches(1, () -> prefixSums(a));
        }
        int[] none = {};
        sameEvenIfIdle(() -> prefixSums(none));
    }

    @Test
    void runningTotalsInPlaceInEitherDirection() {
        int[] a = in.ints(LONG);
        long[] b = in.longs(LONG);
        byte[] c = in.bytes(LONG);
        runsAs("scan", () -> {
            for (int i = 1; i < a.length; i++) a[i] += a[i - 1];
            for (int i = b.length - 2; i >= 0; i--) b[i] ^= b[i + 1];
            for (int i = 1; i < c.length; i++) c[i] += c[i - 1];
            return a;
        });
    }

    @Test
    void maximaMinimaAndBitsWithAndWithoutRestarts() {
        int[] a = in.ints(LONG), heads = in.ints(LONG, 0, 50);
        runsAs("scan", () -> {
            int[][] out = new int[4][a.length];
            int top = a[0], low = 7, bits = -1, sum = 3;
            for (int i = 0; i < a.length; i++) {
                if (a[i] > top) top = a[i];
                low = heads[i] == 0 ? a[i] : Math.min(low, a[i]);
                bits = (bits & (a[i] | 0x7ffffffe)) ^ heads[i];
                sum = heads[i] == 1 ? 0 : sum + a[i];
                out[0][i] = top;
                out[1][i] = low;
                out[2][i] = bits;
                out[3][i] = sum;
            }
            return out;
        });
    }

    @Test
    void floatExtremesKeepJavasWayWithNanAndZeros() {
        for (double[] a : new double[][] {in.edgeDoubles(LONG), in.doubles(LONG), {Double.NaN, 1, 2},
                {0.0, -0.0, 0.0, -0.0}}) {
            runsAs("scan", () -> {
                int n = a.length;
                double[] out = new double[4 * n];
                double p = a[0], q = a[0], r = a[0], s = a[0];
                for (int i = 0; i < n; i++) {
                    p = Math.max(p, a[i]);
                    q = q > a[i] ? q : a[i];
                    r = a[i] <= r ? a[i] : r;
                    if (!Double.isNaN(a[i])) s = s > a[i] ? s : a[i];
                    out[i] = p;
                    out[n + i] = q;
                    out[2 * n + i] = r;
                    out[3 * n + i] = s;
                }
                return out;
            });
        }
    }

    @Test
    void aSeededGeneratorFillsAnArrayAndFeedsACount() {
        int n = in.opaque(LONG);
        runsAs("scan", () -> {
            int[] out = new int[n];
            long seed = 42 ^ 0x5DEECE66DL;
            int hits = 0;
            for (int i = 0; i < n; i++) {
                seed = (seed * 0x5DEECE66DL + 0xBL) & ((1L << 48) - 1);
                if ((seed >>> 40) < 100) hits++;
                out[i] = (int) (seed >>> 16) + hits;
            }
            return out;
        });
    }

    @Test
    void hashesAndRecurrencesOfSeveralVariables() {
        int[] a = in.ints(LONG);
        long[] terms = in.longs(LONG);
        runsAs("scan", () -> Loops.hash(a));
        runsAs("scan", () -> {
            for (int i = 2; i < terms.length; i++) terms[i] = 3 * terms[i - 1] - terms[i - 2] + a[i];
            return terms;
        });
    }

    static long[] modular(int[] a, long modulus) {
        long[] out = new long[a.length];
        long sum = 0, hash = 5;
        for (int i = 0; i < a.length; i++) {
            sum = (sum + a[i]) % modulus;
            hash = (hash * 131 + a[i]) % modulus;
            out[i] = sum ^ hash;
        }
        return out;
    }

    @Test
    void modularArithmeticIsAScanForTermsThatAreNotNegative() {
        int[] a = in.ints(LONG, 0, Integer.MAX_VALUE);
        runsAs("scan", () -> modular(a, 1_000_000_007));
        sameInLaunches(1, () -> modular(a, 1_000_000_007));
        runsAs("scan", () -> {
            int sum = 0, wrapped = 0;
            for (int v : a) {
                sum = Math.floorMod(sum - (v >> 2), 1009);
                wrapped += v & 63;
                if (wrapped >= 97) wrapped -= 97;
            }
            return sum * 100 + wrapped;
        });
    }

    @Test
    void modularArithmeticThatOverflowsOrGoesNegativeRunsInOrder() {
        int[] negative = in.ints(N), positive = in.ints(N, 0, Integer.MAX_VALUE);
        same(() -> modular(negative, 1_000_000_007));
        for (long modulus : new long[] {Long.MAX_VALUE / 7, -5, 1}) same(() -> modular(positive, modulus));
        same(() -> {
            int sum = 0;
            for (int v : positive) sum = (sum + v) % 1_000_000_007;
            return sum;
        });
    }

    @Test
    void floatRunningTotalsKeepJavasOrder() {
        for (int n : new int[] {5, 4095, 4096, 30_011}) {
            float[] a = in.floats(n);
            double[] b = in.doubles(n);
            runsSaying("tile_totals", () -> {
                for (int i = 1; i < a.length; i++) a[i] += a[i - 1];
                double[] out = new double[b.length];
                double sum = -0.0;
                for (int i = 0; i < b.length; i++) {
                    out[i] = sum;
                    if (b[i] > 0.1) sum -= b[i] - 0.55;
                }
                out[0] = sum;
                return out;
            });
        }
    }

    @Test
    void segmentedFloatTotalsKeepJavasOrder() {
        float[] a = in.floats(LONG), edges = in.edgeFloats(LONG);
        int[] heads = in.ints(LONG, 0, 40);
        for (float[] terms : new float[][] {a, edges}) {
            runsSaying("segment_totals", () -> {
                float sum = 1;
                for (int i = 0; i < terms.length; i++) {
                    if (heads[i] == 0) sum = 0;
                    sum += terms[i];
                    terms[i] = sum;
                }
                return sum;
            });
        }
    }

    static int filter(int[] a, int[] kept) {
        int count = 0;
        for (int v : a) if (v % 3 == 0) kept[count++] = v;
        return count;
    }

    @Test
    void aFilterByCounterIsOnePass() {
        int[] a = in.ints(LONG), kept = in.ints(LONG);
        runsAs("scan", () -> filter(a, kept));
        assertFalse(gpu.explain(() -> filter(a, kept)).toString().contains("first pass"));
    }

    @Test
    void aFilterThatRunsOutOfRoomThrowsAtItsFirstSuchStore() {
        int[] a = in.ints(LONG), kept = in.ints(500);
        throwsAs("scan", ArrayIndexOutOfBoundsException.class, () -> filter(a, kept));
        sameFault(NullPointerException.class, () -> filter(a, null));
        int[] table = in.ints(50), keys = in.ints(LONG, 0, 50);
        keys[8000] = -4;
        keys[7000] = 50;
        throwsAs("scan", ArrayIndexOutOfBoundsException.class, () -> {
            int sum = 0;
            for (int i = 0; i < keys.length; i++) a[i] = sum += table[keys[i]];
            return sum;
        });
    }

    @Test
    void cursorsThatMoveBySeveralOrBackwardsOrByRows() {
        int[] a = in.ints(N, 0, 5), pairs = in.ints(2 * N), back = in.ints(N), runs = in.ints(5 * N),
                rows = in.ints(7 * N);
        int width = in.opaque(7);
        GpuSupplier<?> work = () -> {
            int at = 0, top = back.length, next = 0, row = 0;
            for (int i = 0; i < a.length; i++) {
                if (a[i] == 1) {
                    pairs[at++] = i;
                    pairs[at++] = -i;
                }
                if (a[i] > 2) back[--top] = i;
            }
            for (int i = 0; i < a.length; i++) {
                int count = a[i];
                for (int k = 0; k < count; k++) runs[next++] = i + k;
            }
            for (int i = 0; i < a.length; i++) {
                if (a[i] != 0) continue;
                for (int k = 0; k < width; k++) rows[row * width + k] = i * k;
                row++;
            }
            return at + top + next + row;
        };
        runsAs("scan", work);
        assertFalse(gpu.explain(work).toString().contains("first pass"), gpu.explain(work)::toString);
    }

    @Test
    void storesThatOverlapAtACursorKeepTheLast() {
        int[] a = in.ints(N, 0, 4), out = in.ints(N + 2), ends = in.ints(N);
        same(() -> {
            int count = 0;
            for (int v : a) {
                out[count] = v + count;
                count += v > 1 ? 1 : 0;
            }
            return count;
        });
        same(() -> {
            int count = 0;
            for (int i = 0; i < a.length; i++) {
                if (a[i] == 0) continue;
                out[count + 1] = -i;
                out[count++] = i;
            }
            return count;
        });
        same(() -> {
            int low = 0, high = ends.length;
            for (int i = 0; i < a.length; i++) ends[a[i] < 2 ? low++ : --high] = i;
            return low;
        });
    }

    @Test
    void aFilterInPlaceAndOneAcrossANest() {
        int[] a = in.ints(LONG), image = in.ints(37 * 131, 0, 9), found = in.ints(37 * 131);
        int width = in.opaque(131);
        runsAs("scan", () -> {
            int count = 0;
            for (int i = 0; i < a.length; i++) if (a[i] > 0) a[count++] = a[i];
            return count;
        });
        runsAs("scan", () -> {
            int count = 0;
            for (int y = 0; y < image.length / width; y++) {
                for (int x = 0; x < width; x++) if (image[y * width + x] == 0) found[count++] = y << 16 | x;
            }
            return count;
        });
    }

    @Test
    void runLengthsWindowsAndFlagsDependOnEachOtherInStages() {
        int[] a = in.ints(LONG, 0, 3), starts = in.ints(LONG);
        double[] x = in.doubles(N);
        runsAs("scan", () -> {
            int previous = -1, runs = 0, length = 0, longest = 0, where = -1;
            boolean quoted = false;
            for (int i = 0; i < a.length; i++) {
                if (a[i] == 2) quoted = !quoted;
                length = a[i] == previous ? length + 1 : 1;
                if (a[i] != previous && !quoted) starts[runs++] = i;
                if (length > longest) {
                    longest = length;
                    where = i;
                }
                previous = a[i];
            }
            return runs + 31L * longest + 977L * where;
        });
        runsAs("scan", () -> {
            double left = x[0], middle = x[1];
            for (int i = 2; i < x.length; i++) {
                double right = x[i];
                x[i] = left + middle + right;
                left = middle;
                middle = right;
            }
            return middle;
        });
    }

    @Test
    void aScanFeedsASearchAHistogramAndAnExactSum() {
        int[] costs = in.ints(LONG, 0, 100), bins = new int[64];
        double[] x = in.doubles(LONG);
        same(() -> Loops.withinBudget(costs, 300_000));
        same(() -> Loops.withinBudget(costs, Long.MAX_VALUE));
        same(() -> {
            int seed = 1;
            double length = 0, last = 0;
            for (double v : x) {
                seed = seed * 1664525 + 1013904223;
                bins[seed >>> 26]++;
                length += Math.abs(v - last);
                last = v;
            }
            return length;
        });
    }

    @Test
    void recurrencesThatAreNoScansAreRefusedWhenTheyAreAllThereIs() {
        int[] a = in.ints(LONG);
        float[] x = in.floats(LONG);
        refused(Reason.LOOP_DEPENDENCE, () -> {
            int state = 1;
            for (int i = 0; i < a.length; i++) a[i] = state = state * state + a[i];
            return state;
        });
        refused(Reason.LOOP_DEPENDENCE, () -> {
            for (int i = 1; i < x.length; i++) x[i] = 0.9f * x[i - 1] + 0.1f * x[i];
            return x;
        });
    }

    @Test
    void severalExactTotalsAndOneBesideACursor() {
        double[] a = in.doubles(N), sums = new double[N];
        float[] squares = new float[N];
        int[] keys = in.ints(N, 0, 2);
        same(() -> {
            double sum = 0;
            float square = 0;
            for (int i = 0; i < a.length; i++) {
                sums[i] = sum += a[i];
                squares[i] = square += (float) (a[i] * a[i]);
            }
            return sum + square;
        });
        same(() -> {
            int groups = 0;
            double sum = 0;
            for (int i = 0; i < a.length; i++) {
                sum += a[i];
                if (i == a.length - 1 || keys[i] != keys[i + 1]) {
                    sums[groups++] = sum;
                    sum = 0;
                }
            }
            return groups;
        });
    }
}
