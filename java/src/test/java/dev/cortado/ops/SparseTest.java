package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuArray;
import dev.cortado.GpuException;
import dev.cortado.GpuFuture;
import dev.cortado.GpuGraph;
import dev.cortado.GpuRunnable;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class SparseTest extends OperationTest {
    /** Three rows of three, the middle one empty. */
    private final int[] starts = {0, 2, 2, 3};

    private final int[] columns = {2, 0, 1};
    private final float[] values = {1, 2, 3};
    private final float[] x = {1, 10, 100};
    private final float[] y = new float[3];

    @Test
    void theDefinitionsGiveWorkedExamples() {
        Sparse.spmv(3, 3, 2, starts, columns, values, x, 0, y);
        assertArrayEquals(new float[] {204, 0, 60}, y);
        float[] c = {1, 1, 1, 1, 1, 1};
        Sparse.spmm(3, 2, 3, 1, starts, columns, values, new float[] {1, 2, 3, 4, 5, 6}, 1, c);
        assertArrayEquals(new float[] {8, 11, 1, 1, 10, 13}, c);
    }

    @Test
    void productsWithUnevenAndEmptyRows() {
        for (int longest : new int[] {40, 0}) {
            int m = 301, k = 97;
            int[] rowStarts = in.ints(m + 1, 0, longest + 1);
            rowStarts[0] = 0;
            Arrays.parallelPrefix(rowStarts, Integer::sum);
            int[] indices = new int[rowStarts[m]];
            Arrays.setAll(indices, entry -> entry * 31 % k);
            float[] a = floats(indices.length), b = floats(k * 5), v = poisoned(m), c = floats(m * 5);
            float[] fresh = poisoned(m * 5);
            double[] da = doubles(a.length), db = doubles(b.length), dv = doubles(m), dc = doubles(c.length);
            String what = " with " + a.length;
            agrees("spmv" + what, SINGLE, v, () -> Sparse.spmv(m, k, 2, rowStarts, indices, a, b, 0, v));
            agrees("spmm" + what, SINGLE, c, () -> Sparse.spmm(m, 5, k, 2, rowStarts, indices, a, b, 0.5f, c));
            agrees("beta 0" + what, SINGLE, fresh, () -> Sparse.spmm(m, 5, k, 2, rowStarts, indices, a, b, 0, fresh));
            agrees("double spmv" + what, DOUBLE, dv, () -> Sparse.spmv(m, k, 2, rowStarts, indices, da, db, 3, dv));
            agrees("double spmm" + what, DOUBLE, dc, () -> Sparse.spmm(m, 5, k, 2, rowStarts, indices, da, db, 3, dc));
        }
    }

    @Test
    void badIndicesAreRejectedBeforeAnyCall() {
        rejects("rowStarts[2] is less than the element before it", multiply(new int[] {0, 3, 2, 3}, columns));
        rejects("rowStarts[0] is 1, not 0", multiply(new int[] {1, 2, 2, 3}, columns));
        rejects("columns has 3 elements, and its shape needs 4", multiply(new int[] {0, 2, 2, 4}, columns));
        rejects("10 entries are more than the matrix has places", multiply(new int[] {0, 2, 2, 10}, columns));
        rejects("rowStarts has 3 elements, and its shape needs 4", multiply(new int[3], columns));
        rejects("column 3 is outside a matrix of 3 columns", multiply(starts, new int[] {0, 3, 1}));
        rejects("column -1 is outside a matrix of 3 columns", multiply(starts, new int[] {0, 1, -1}));
    }

    @Test
    void aColumnThatIsTwiceInARowIsRejected() {
        rejects("row 0 has column 2 more than once", multiply(starts, new int[] {2, 2, 1}));
        rejects("row 2 has column 1 more than once", multiply(new int[] {0, 0, 0, 3}, new int[] {1, 0, 1}));
        int[] twice = {0, 0, 1};
        double[] a = doubles(3), b = doubles(6), c = doubles(6);
        rejects("row 0 has column 0 more than once", () -> Sparse.spmm(3, 2, 3, 1, starts, twice, a, b, 0, c));
    }

    @Test
    void aColumnMayEndOneRowAndStartTheNext() {
        agrees("neighbours", SINGLE, y, multiply(starts, new int[] {2, 1, 1}));
    }

    @Test
    void oneArrayMayHoldBothTheStartsAndTheColumns() {
        int[] both = {0, 1, 2, 3};
        agrees("identity", SINGLE, y, multiply(both, both));
    }

    @Test
    void residentColumnsAreCheckedAgainForOtherStarts() {
        try (GpuArray<int[]> rowStarts = GpuArray.wrap(starts);
                GpuArray<int[]> indices = GpuArray.wrap(new int[] {2, 1, 1})) {
            GpuRunnable work = () -> Sparse.spmv(3, 3, 1, rowStarts.array(), indices.array(), values, x, 0, y);
            gpu.launch(work).get();
            long downloaded = gpu.stats().bytesToHost();
            gpu.launch(work).get();
            assertEquals(y.length * Float.BYTES, gpu.stats().bytesToHost() - downloaded);

            try (GpuGraph graph = gpu.newStream().capture(work)) {
                rowStarts.write(new int[] {0, 1, 3, 3});
                assertRejected("row 1 has column 1 more than once", graph.replay());
                assertRejected("row 1 has column 1 more than once", gpu.launch(work));
            }
        }
    }

    @Test
    void residentIndicesAreCheckedOnceUntilTheyAreWritten() {
        try (GpuArray<int[]> indices = GpuArray.wrap(columns)) {
            GpuRunnable work = () -> Sparse.spmv(3, 3, 1, starts, indices.array(), values, x, 0, y);
            gpu.launch(work).get();
            long downloaded = gpu.stats().bytesToHost();
            gpu.launch(work).get();
            assertEquals(y.length * Float.BYTES, gpu.stats().bytesToHost() - downloaded);

            try (GpuGraph graph = gpu.newStream().capture(work)) {
                gpu.launch(() -> shift(indices.array(), 5));
                assertOutside(7, graph.replay());
                assertOutside(7, gpu.launch(work));
                indices.write(new int[] {0, 1, 2});
                graph.replay().get();
                assertArrayEquals(new float[] {21, 0, 300}, y);
                indices.write(new int[] {0, 1, 9});
                assertOutside(9, graph.replay());
            }
        }
    }

    @Test
    void indicesThatTheWorkChangesAreCheckedAgain() {
        sameFault(IllegalArgumentException.class, () -> {
            for (int round = 0; round < 2; round++) {
                Sparse.spmv(3, 3, 1, starts, columns, values, x, 0, y);
                shift(columns, 1);
            }
            return y;
        });
        assertEquals(1, gpu.stats().libraryCalls());
    }

    @Test
    void aLoopOfEmptyProductsStillChecksItsIndices() {
        starts[0] = 1;
        rejects("rowStarts[0] is 1, not 0", () -> {
            for (int i = 0; i < x.length; i++) Sparse.spmv(0, 3, 1, starts, columns, values, x, 0, y);
        });
    }

    private GpuRunnable multiply(int[] rowStarts, int[] indices) {
        return () -> Sparse.spmv(3, 3, 1, rowStarts, indices, values, x, 0, y);
    }

    private static void shift(int[] indices, int amount) {
        for (int i = 0; i < indices.length; i++) indices[i] += amount;
    }

    private static void assertOutside(int column, GpuFuture<?> future) {
        assertRejected("column " + column + " is outside a matrix of 3 columns", future);
    }

    private static void assertRejected(String message, GpuFuture<?> future) {
        assertEquals(message, assertThrows(GpuException.class, future::get).getCause().getMessage());
    }
}
