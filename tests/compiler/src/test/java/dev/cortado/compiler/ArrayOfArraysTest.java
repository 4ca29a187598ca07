package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

/** Rectangular and ragged arrays of arrays, as inputs, outputs and results. */
class ArrayOfArraysTest extends DeviceTest {
    private static final int[][] SOBEL = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};

    private int[][] rows(int count, IntUnaryOperator length) {
        int[][] rows = new int[count][];
        Arrays.setAll(rows, r -> in.ints(length.applyAsInt(r), -99, 99));
        return rows;
    }

    static int[][] increment(int[][] rows) {
        for (int r = 0; r < rows.length; r++) {
            for (int c = 0; c < rows[r].length; c++) rows[r][c] += r + c;
        }
        return rows;
    }

    static long total(int[][] rows) {
        long total = 0;
        for (int[] row : rows) {
            for (int v : row) total += v;
        }
        return total;
    }

    @Test
    void rowsAreWrittenInPlace() {
        int[][] rectangle = rows(23, r -> 41), ragged = rows(50, r -> r * 7 % 13);
        same(() -> increment(rectangle));
        same(() -> increment(ragged));
    }

    @Test
    void forEachOverRows() {
        int[][] ragged = rows(50, r -> r * 7 % 13), none = {};
        same(() -> total(ragged));
        sameEvenIfIdle(() -> total(none));
    }

    static double[][] multiply(int[][] a, int[][] b) {
        double[][] c = new double[a.length][b[0].length];
        for (int i = 0; i < c.length; i++) {
            for (int j = 0; j < c[i].length; j++) {
                for (int k = 0; k < b.length; k++) c[i][j] += a[i][k] * 0.1 * b[k][j];
            }
        }
        return c;
    }

    @Test
    void aMatrixProductIsReturned() {
        int[][] a = rows(19, r -> 11), b = rows(11, r -> 35), square = rows(9, r -> 9);
        same(() -> multiply(a, b));
        same(() -> multiply(square, square));
    }

    @Test
    void aShortRowFaultsWithItsOwnLength() {
        int[][] a = rows(19, r -> r == 12 ? 7 : 11), b = rows(11, r -> 35);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> multiply(a, b));
        sameFault(ArrayIndexOutOfBoundsException.class, () -> ints(30, r -> b[r][0]));
    }

    @Test
    void aNullRowFaultsOnlyIfUsed() {
        int[][] rows = rows(20, r -> 5);
        rows[13] = null;
        sameFault(NullPointerException.class, () -> increment(rows));
        same(() -> ints(20, r -> rows[r] == null ? -1 : rows[r][4]));
    }

    @Test
    void oneArrayAsTwoRows() {
        int[][] rows = rows(20, r -> 33);
        rows[15] = rows[2];
        same(() -> total(rows));
        sameOrRefused(() -> increment(rows));
    }

    @Test
    void aRowThatIsAlsoPassedAlone() {
        int[][] rows = rows(20, r -> 33);
        int[] third = rows[3];
        sameOrRefused(() -> IntArrays.sum(third) + total(increment(rows)) + IntArrays.sum(third));
    }

    @Test
    void aRowAsAnOrdinaryArray() {
        int[][] rows = rows(3, r -> N);
        same(() -> IntArrays.add(rows[0], rows[1], new int[N]));
        same(() -> IntArrays.add(rows[0], rows[1], rows[2]));
    }

    @Test
    void aStaticTableOfRows() {
        int[][] image = rows(20, r -> 31);
        same(() -> {
            int[][] edges = new int[20][31];
            for (int y = 1; y < 19; y++) {
                for (int x = 1; x < 30; x++) {
                    for (int k = 0; k < 9; k++) {
                        edges[y][x] += SOBEL[k / 3][k % 3] * image[y + k / 3 - 1][x + k % 3 - 1];
                    }
                }
            }
            return edges;
        });
    }

    @Test
    void gridsSwapBetweenTimeSteps() {
        int[][] first = rows(12, r -> 17), second = rows(12, r -> 17);
        same(() -> {
            int[][] now = first, next = second;
            for (int step = 0; step < 3; step++) {
                for (int y = 1; y < 11; y++) {
                    for (int x = 1; x < 16; x++) next[y][x] = now[y - 1][x] + now[y][x + 1];
                }
                int[][] held = now;
                now = next;
                next = held;
            }
            return now;
        });
    }

    @Test
    void threeDimensions() {
        int[][][] volume = {rows(4, r -> 5), rows(4, r -> 5), rows(4, r -> 5)};
        same(() -> ints(60, i -> volume[i / 20][i / 5 % 4][i % 5]));
    }

    @Test
    void rowsThatTheWorkReplaces() {
        int[][] rows = rows(8, r -> 4);
        sameOrRefused(() -> {
            for (int r = 0; r < rows.length; r++) rows[r] = new int[r];
            return rows;
        });
    }
}
