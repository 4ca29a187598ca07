package dev.cortado;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException.Reason;
import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Arrays of arrays that are large enough to be packed, checked and built on several threads. */
class RowTransferTest extends DeviceTest {
    private static final int MANY = 140_001;

    private record Table(float[][] cells, float[] lastRow, int[] totals) {}

    private static double[][] points(int count) {
        double[][] points = new double[count][];
        Arrays.setAll(points, i -> new double[] {i, -i, i % 7});
        return points;
    }

    private static void lift(double[][] points) {
        for (int i = 0; i < points.length; i++) {
            if (points[i][2] != 3) points[i][1] += points[i][0] * 2;
        }
    }

    private static void add(double[][] to, double[][] from) {
        for (int i = 0; i < to.length; i++) to[i][0] += from[i][1];
    }

    private static Table table(int rows, int columns) {
        float[][] cells = new float[rows][columns];
        int[] totals = new int[rows * columns];
        for (int i = 0; i < rows; i++) {
            for (int j = 0; j < columns; j++) {
                cells[i][j] = i - 0.5f * j;
                totals[i * columns + j] = i + j;
            }
        }
        return new Table(cells, cells[rows - 1], totals);
    }

    private static short[][][] cube(int side) {
        short[][][] cube = new short[side][side + 1][side + 2];
        for (int i = 0; i < side; i++) {
            for (int j = 0; j <= side; j++) {
                for (int k = 0; k < side + 2; k++) cube[i][j][k] = (short) (i * j - k);
            }
        }
        return cube;
    }

    private static int[][] triangle(int rows) {
        int[][] triangle = new int[rows][];
        for (int i = 0; i < rows; i++) {
            triangle[i] = new int[i + 1];
            for (int j = 0; j <= i; j++) triangle[i][j] = i ^ j;
        }
        return triangle;
    }

    @Test
    void aRowThatIsReplacedBetweenSubmissionsIsSeenAndChecked() {
        double[][] points = points(MANY);
        double[][] expected = points(MANY);
        GpuRunnable work = () -> lift(points);
        for (int round = 0; round < 2; round++) {
            gpu.launch(work).get();
            lift(expected);
            points[MANY - 5] = new double[] {1, 2, round};
            expected[MANY - 5] = new double[] {1, 2, round};
        }
        assertArrayEquals(expected, points);
        points[17] = points[MANY - 2];
        assertEquals(Reason.UNSUPPORTED, refusalOf(work));
    }

    @Test
    void rowsMayRepeatOnlyWhereTheyAreNotWritten() {
        double[][] to = points(MANY / 2);
        double[][] from = points(MANY / 2);
        Arrays.fill(from, 100, 50_000, from[3]);
        GpuRunnable work = () -> add(to, from);
        gpu.launch(work).get();
        assertEquals(40_000 - 3, to[40_000][0]);
        from[MANY / 3] = to[12_345];
        assertEquals(Reason.UNSUPPORTED, refusalOf(work));
    }

    private Reason refusalOf(GpuRunnable work) {
        return assertThrows(GpuException.class, () -> gpu.launch(work)).getReason();
    }

    @Test
    void aLargeResultArrivesInItsRowsAndKeepsTheirIdentities() {
        for (int columns : new int[] {in.opaque(3), in.opaque(1500)}) {
            int rows = 300_000 / columns;
            Table expected = table(rows, columns);
            GpuFuture<Table> future = gpu.submit(() -> table(rows, columns));
            GpuFuture<float[]> second = future.thenApplyGpu(it -> it.cells()[1]);
            Table actual = future.get();
            assertArrayEquals(expected.cells(), actual.cells());
            assertArrayEquals(expected.totals(), actual.totals());
            assertSame(actual.cells()[rows - 1], actual.lastRow());
            assertSame(actual.cells()[1], second.get());
            assertNotSame(actual.cells()[0], actual.cells()[1]);
            actual.cells()[2][0] = 77;
            assertEquals(77, future.thenApplyGpu(it -> it.cells()[2][0]).get());
        }
    }

    @Test
    void resultsOfHigherRankAndRaggedOnesArriveWhole() {
        int side = in.opaque(82);
        assertArrayEquals(cube(side), gpu.submit(() -> cube(side)).get());
        int rows = in.opaque(800);
        assertArrayEquals(triangle(rows), gpu.submit(() -> triangle(rows)).get());
    }
}
