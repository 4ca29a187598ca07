package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.util.Arrays;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Everyday nests that a thread to each outer iteration would run slowly are spread over the card at real sizes. */
class NoCliffsTest extends DeviceTest {
    private record Size(int rows, int columns) {}

    /** At the real size it has a wide kernel of one of the forms. At the other, those give the JVM's answer. */
    private void spreads(String forms, Size real, Size little, BiFunction<Integer, Integer, GpuSupplier<?>> ofSize) {
        Widths.requireWide(forms, gpu.explain(ofSize.apply(real.rows, real.columns)));
        GpuSupplier<?> small = ofSize.apply(little.rows, little.columns);
        same(small);
        Schedules.force("expanded,distributed," + forms);
        String report = gpu.explain(small).toString();
        assertTrue(Pattern.compile("_(" + forms.replace(',', '|') + ")").matcher(report).find(), report);
        same(small);
    }

    static float[] sums(float[] x, float[] y) {
        float[] out = new float[x.length * y.length];
        int next = 0;
        for (float left : x) {
            for (float right : y) out[next++] = left + right;
        }
        return out;
    }

    @Test
    void anOutputIndexRunsAcrossTheNest() {
        spreads("flat,fast,vector,columns", new Size(50, 100_000), new Size(7, 131), (rows, columns) -> {
            float[] x = in.floats(rows), y = in.floats(columns);
            return () -> sums(x, y);
        });
    }

    /** A few vectors against a matrix, and the first greatest product of each pair. */
    static int[] match(int[] matrix, int[] vectors, int length) {
        int rows = matrix.length / length, count = vectors.length / length;
        int[] out = new int[rows * count];
        for (int r = 0; r < rows; r++) {
            for (int v = 0; v < count; v++) {
                int best = Integer.MIN_VALUE, place = -1;
                for (int k = 0; k < length; k++) {
                    int product = matrix[r * length + k] * vectors[v * length + k];
                    if (product > best) {
                        best = product;
                        place = k;
                    }
                }
                out[r * count + v] = place * 1000 + best;
            }
        }
        return out;
    }

    @Test
    void aFewVectorsShareTheLoadsOfAMatrix() {
        Schedules.force("rows_jammed,rows_vector_jammed");
        for (Size size : new Size[] {new Size(5, 1031), new Size(9, 64), new Size(1, 3)}) {
            int length = size.columns;
            int[] matrix = in.ints(size.rows * length, -9, 9), vectors = in.ints(3 * length, -9, 9);
            GpuSupplier<?> work = () -> match(matrix, vectors, length);
            assertTrue(gpu.explain(work).toString().contains("_jammed"));
            same(work);
        }
    }

    static int[] firstMatches(int[] table, int length) {
        int[] places = new int[table.length / length];
        for (int i = 0; i < places.length; i++) {
            places[i] = -1;
            for (int j = 0; j < length; j++) {
                if (table[i * length + j] == 7) {
                    places[i] = j;
                    break;
                }
            }
        }
        return places;
    }

    @Test
    void aFewLongRowsAreSearched() {
        spreads("rewritten,rows", new Size(4, 2_000_000), new Size(9, 1031), (rows, columns) -> {
            int[] table = in.ints(rows * columns, 0, 700);
            return () -> firstMatches(table, columns);
        });
    }

    static float[] ranges(float[] table, int length) {
        float[] ends = new float[2 * (table.length / length)];
        for (int i = 0; i < ends.length / 2; i++) {
            float high = table[i * length], low = high;
            for (int j = 1; j < length; j++) {
                float value = table[i * length + j];
                if (value > high) high = value;
                else if (value < low) low = value;
            }
            ends[2 * i] = high;
            ends[2 * i + 1] = low;
        }
        return ends;
    }

    @Test
    void bothExtremesOfRowsThatMayStartWithNan() {
        spreads("rewritten,rows", new Size(3, 2_000_000), new Size(3, 20_000), (rows, columns) -> {
            float[] table = in.floats(rows * columns);
            table[columns] = Float.NaN;
            return () -> ranges(table, columns);
        });
    }

    static float[] mirroredGram(float[] a, int n) {
        float[] gram = new float[n * n];
        for (int i = 0, length = a.length / n; i < n; i++) {
            for (int j = 0; j <= i; j++) {
                float sum = 0;
                for (int k = 0; k < length; k++) sum += a[i * length + k] * a[j * length + k];
                gram[i * n + j] = sum;
                gram[j * n + i] = sum;
            }
        }
        return gram;
    }

    @Test
    void aTriangleWithItsDiagonalIsMirrored() {
        spreads("tiled", new Size(1000, 500), new Size(35, 19), (rows, columns) -> {
            float[] a = in.floats(rows * columns);
            return () -> mirroredGram(a, rows);
        });
    }

    static double[] sweeps(double[] a, double[] scratch) {
        int n = scratch.length;
        double[] out = new double[a.length];
        for (int i = 0; i < a.length / n; i++) {
            scratch[0] = a[i * n];
            for (int j = 1; j < n; j++) scratch[j] = a[i * n + j] - scratch[j - 1] * 0.5;
            for (int j = 0; j < n; j++) out[i * n + j] = scratch[n - 1 - j];
        }
        return out;
    }

    @Test
    void aScratchArrayIsFilledByARecurrence() {
        spreads("rows", new Size(2000, 2000), new Size(35, 33), (rows, columns) -> {
            double[] a = in.doubles(rows * columns), scratch = new double[columns];
            return () -> sweeps(a, scratch);
        });
    }

    static int[] copyTriangle(int[] from, int read, int[] to, int written, int n) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j <= i; j++) to[written++] = from[read++] + 1;
        }
        return to;
    }

    @Test
    void twoIndicesRunThroughPackedTriangles() {
        int[] a = in.ints(900), b = in.ints(900);
        same(() -> copyTriangle(a, 0, b, 1, 40));
        sameOrRefused(() -> copyTriangle(a, 0, a, 1, 40));
        sameOrRefused(() -> copyTriangle(a, 1, a, 0, 40));
    }

    static float[] normaliseRows(int[] starts, float[] values) {
        for (int r = 0; r < starts.length - 1; r++) {
            float sum = 1;
            for (int e = starts[r]; e < starts[r + 1]; e++) sum += Math.abs(values[e]);
            for (int e = starts[r]; e < starts[r + 1]; e++) values[e] /= sum;
        }
        return values;
    }

    @Test
    void sparseRowsAreScaledInPlace() {
        int[] starts = new int[301];
        Arrays.setAll(starts, r -> r * r / 30);
        float[] values = in.floats(starts[300]);
        same(() -> normaliseRows(starts, values));
        assertTrue(gpu.stats().kernelLaunches() < 10, "there is a launch for each row");
        starts[100] = 0;
        sameOrRefused(() -> normaliseRows(starts, values));
    }

    static void addUp(int[] terms, int[] total) {
        for (int i = 0; i < total.length; i++) total[i] *= 2;
        for (int term : terms) total[1] += term;
    }

    @Test
    void aTotalInAnArrayNeedsNoWait() {
        int[] terms = in.ints(N), total = {3, 4, 5};
        String report = gpu.explain(() -> addUp(terms, total)).toString();
        assertTrue(report.contains(" 0 waits"), report);
        sameEffect(() -> addUp(terms, total));
    }

    static int[] sumsIf(int[] table, int length, long setting) {
        int[] sums = new int[table.length / length];
        for (int i = 0; i < sums.length; i++) {
            int sum = 0;
            for (int j = 0; j < length; j++) {
                int value = table[i * length + j];
                if ((int) (setting % 7) < 3) sum += value;
            }
            sums[i] = sum;
        }
        return sums;
    }

    @Test
    void aSharedLoopTestsASettingThatNeverChanges() {
        long setting = in.opaque(9);
        spreads("rows", new Size(64, 100_000), new Size(5, 1031), (rows, columns) -> {
            int[] table = in.ints(rows * columns);
            return () -> sumsIf(table, columns, setting);
        });
    }

    static float descend(float[] rows, float[] x) {
        float loss = 0;
        for (int i = 0; i < rows.length / x.length; i++) {
            float error = -1;
            for (int j = 0; j < x.length; j++) error += rows[i * x.length + j] * x[j];
            loss += error * error;
            for (int j = 0; j < x.length; j++) rows[i * x.length + j] -= 0.1f * error * x[j];
        }
        return loss;
    }

    @Test
    void aLossIsSummedOverRowsThatAreUpdated() {
        spreads("rows", new Size(4096, 1024), new Size(37, 67), (rows, columns) -> {
            float[] a = in.floats(rows * columns), x = in.floats(columns);
            return () -> descend(a, x);
        });
    }

    static float[] shuffleRows(float[] a, int[] order) {
        int n = order.length;
        float[] scaled = new float[a.length], out = new float[a.length];
        for (int i = 0; i < a.length / n; i++) {
            for (int j = 0; j < n; j++) scaled[i * n + j] = 2 * a[i * n + j];
            for (int j = 0; j < n; j++) out[i * n + j] = scaled[i * n + order[j]];
        }
        return out;
    }

    /** The schedule follows from the table's range, which only a run can tell. */
    @Test
    void aRowIsGatheredFromOnceItIsWritten() {
        float[] a = in.floats(256 * N);
        int[] order = in.permutation(N);
        same(() -> shuffleRows(a, order));
        assertTrue(gpu.stats().kernelLaunches() < 10, () -> gpu.stats().toString());
    }

    static float[] transformRows(float[] a, float[] basis, float[] scratch, int planes, int rows) {
        int n = scratch.length;
        for (int plane = 0; plane < planes; plane++) {
            for (int i = 0; i < rows; i++) {
                int start = (plane * rows + i) * n;
                for (int j = 0; j < n; j++) {
                    scratch[j] = 0;
                    for (int k = 0; k < n; k++) scratch[j] += a[start + k] * basis[k * n + j];
                }
                for (int j = 0; j < n; j++) a[start + j] = scratch[j];
            }
        }
        return a;
    }

    @Test
    void severalLoopsShareOneScratchArray() {
        spreads("tiled", new Size(128, 256), new Size(5, 19), (rows, columns) -> {
            float[] a = in.floats(rows * rows * columns), basis = in.floats(columns * columns);
            float[] scratch = new float[columns];
            return () -> transformRows(a, basis, scratch, rows, rows);
        });
    }

    static int[] argmax(float[] a, int rows) {
        int n = a.length / rows;
        int[] places = new int[rows];
        for (int i = 0; i < rows; i++) {
            int best = 0;
            for (int j = 1; j < n; j++) {
                if (a[i * n + j] > a[i * n + best]) best = j;
            }
            places[i] = best;
        }
        return places;
    }

    @Test
    void theArgmaxOfAFewLongRowsIsTheFirstOfEqualOnes() {
        spreads("split", new Size(16, 500_000), new Size(2, 20_011), (rows, columns) -> {
            float[] a = in.floats(rows * columns);
            a[columns / 3] = a[columns - 5] = 2;
            a[columns + 9] = Float.NaN;
            return () -> argmax(a, rows);
        });
    }

    static float[] columnMaxima(float[] table, int columns) {
        float[] most = new float[columns];
        Arrays.fill(most, Float.NEGATIVE_INFINITY);
        for (int i = 0; i < table.length / columns; i++) {
            for (int j = 0; j < columns; j++) most[j] = Math.max(most[j], table[i * columns + j]);
        }
        return most;
    }

    @Test
    void columnMaximaOfATallTable() {
        spreads("split,binned", new Size(500_000, 16), new Size(3001, 13), (rows, columns) -> {
            float[] table = in.floats(rows * columns);
            table[5 * columns + 1] = Float.NaN;
            return () -> columnMaxima(table, columns);
        });
    }

    static long sumOfProducts(int[] a, int[] b) {
        long sum = 0;
        for (int i = 0; i < a.length; i++) {
            for (int j = 0; j < b.length; j++) sum += a[i] * b[j];
        }
        return sum;
    }

    /** The simulator would take minutes. */
    @Test
    void aTotalOfMoreTermsThanAnIntCounts() {
        int[] a = in.ints(70_001, -999, 999), b = in.ints(70_003, -999, 999);
        GpuSupplier<Long> work = () -> sumOfProducts(a, b);
        Widths.requireWide("split,fast", gpu.explain(work));
        assumeTrue(TestDevice.isGpu());
        long expected = (long) Arrays.stream(a).sum() * Arrays.stream(b).sum();
        assertEquals(expected, gpu.submit(work).get());
        Schedules.force("nested_split");
        assertEquals(expected, gpu.submit(work).get());
    }

    static float[] pull(int[] start, int[] from, float[] ranks) {
        float[] next = new float[ranks.length];
        for (int v = 0; v < ranks.length; v++) {
            float sum = 0;
            for (int e = start[v]; e < start[v + 1]; e++) sum += ranks[from[e]];
            next[v] = 0.15f + 0.85f * sum;
        }
        return next;
    }

    @Test
    void aHubIsSharedByABlock() {
        spreads("balanced", new Size(200_000, 1_000_000), new Size(23, 5003), (vertices, hub) -> {
            int[] start = new int[vertices + 1];
            for (int v = 0; v < vertices; v++) start[v + 1] = start[v] + (v == 11 ? hub : v % 9);
            int[] from = in.ints(start[vertices], 0, vertices);
            float[] ranks = in.floats(vertices);
            return () -> pull(start, from, ranks);
        });
    }

    static long[] reach(int[] start, int[] to, int[] weights) {
        long[] sums = new long[weights.length];
        for (int v = 0; v < weights.length; v++) {
            long sum = v;
            int most = -1;
            for (int e = start[v]; e < start[v + 1]; e++) {
                sum += weights[to[e]];
                most = Math.max(most, to[e]);
            }
            sums[v] = sum * 1_000_000 + most;
        }
        return sums;
    }

    @Test
    void segmentsWhoseOrderIsFreeGetThreadsToSuitTheirLengths() {
        spreads("ragged", new Size(200_000, 1_000_000), new Size(301, 5003), (vertices, hub) -> {
            int[] start = new int[vertices + 1];
            for (int v = 0; v < vertices; v++) start[v + 1] = start[v] + (v == 11 || v == 12 ? hub : v % 9);
            int[] to = in.ints(start[vertices], 0, vertices), weights = in.ints(vertices, -999, 999);
            return () -> reach(start, to, weights);
        });
    }

    static float[] softmax(float[] a, int n) {
        float[] out = new float[a.length];
        for (int i = 0; i < a.length / n; i++) {
            float most = Float.NEGATIVE_INFINITY, sum = 0;
            for (int j = 0; j < n; j++) most = Math.max(most, a[i * n + j]);
            for (int j = 0; j < n; j++) sum += out[i * n + j] = (float) Math.exp(a[i * n + j] - most);
            for (int j = 0; j < n; j++) out[i * n + j] /= sum;
        }
        return out;
    }

    /** {@code Math.exp} may differ in its last bit. */
    @Test
    void softmaxGivesEachRowATeam() {
        float[] large = new float[2048 * 2048], small = in.floats(9 * 259);
        int wide = in.opaque(2048), narrow = in.opaque(259);
        Widths.requireWide("rows", gpu.explain(() -> softmax(large, wide)));
        Schedules.force("as one nest,rows");
        close(1e-6, () -> softmax(small, narrow));
    }

    static float[] convolve(float[] image, float[] weights, int channels, int side) {
        float[] out = new float[image.length];
        for (int o = 0; o < channels; o++) {
            for (int y = 0; y < side; y++) {
                for (int x = 0; x < side; x++) {
                    float sum = 0;
                    for (int c = 0; c < channels; c++) {
                        for (int dy = 0; dy < 3; dy++) {
                            for (int dx = 0; dx < 3; dx++) {
                                int row = y + dy - 1, column = x + dx - 1;
                                if (row < 0 || row >= side || column < 0 || column >= side) continue;
                                sum += image[(c * side + row) * side + column]
                                        * weights[((o * channels + c) * 3 + dy) * 3 + dx];
                            }
                        }
                    }
                    out[(o * side + y) * side + x] = sum;
                }
            }
        }
        return out;
    }

    @Test
    void aConvolutionOverChannelsIsTiled() {
        spreads("tiled", new Size(128, 128), new Size(5, 11), (channels, side) -> {
            float[] image = in.floats(channels * side * side), weights = in.floats(channels * channels * 9);
            weights[0] = Float.POSITIVE_INFINITY;
            return () -> convolve(image, weights, channels, side);
        });
    }
}
