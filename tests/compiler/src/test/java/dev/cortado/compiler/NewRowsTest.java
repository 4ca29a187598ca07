package dev.cortado.compiler;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Arrays of arrays whose rows the work creates one by one. */
class NewRowsTest extends DeviceTest {
    private static final int ROWS = 70;

    private final int[] counts = in.ints(ROWS, 0, 20);
    private final int[][] ragged = new int[ROWS][];

    NewRowsTest() {
        Arrays.setAll(ragged, row -> in.ints(counts[row]));
    }

    static long[][] triangle(int n) {
        long[][] rows = new long[n][];
        for (int i = 0; i < n; i++) {
            rows[i] = new long[i + 1];
            for (int j = 0; j <= i; j++) rows[i][j] = (long) i * j;
        }
        return rows;
    }

    static int[][] sized(int[] lengths, int n) {
        int[][] rows = new int[n][];
        for (int i = 0; i < lengths.length; i++) rows[i] = new int[lengths[i]];
        return rows;
    }

    @Test
    void aTriangle() {
        same(() -> triangle(ROWS));
        same(() -> triangle(3));
        sameEvenIfIdle(() -> triangle(0));
    }

    @Test
    void eachRowIsFilledBeforeItIsStored() {
        same(() -> {
            float[][] halves = new float[ragged.length][];
            for (int i = 0; i < ragged.length; i++) {
                float[] row = new float[ragged[i].length];
                for (int j = 0; j < row.length; j++) row[j] = ragged[i][j] / 2f;
                halves[i] = row;
            }
            return halves;
        });
    }

    @Test
    void aDeepCopy() {
        same(() -> {
            int[][] copy = new int[ragged.length][];
            for (int i = copy.length - 1; i >= 0; i--) copy[i] = ragged[i].clone();
            return copy;
        });
    }

    @Test
    void rowsThatAreNeverStoredStayNull() {
        same(() -> sized(counts, ROWS + 5));
        same(() -> {
            int[][] some = new int[ROWS][];
            for (int i = 0; i < ROWS; i++) {
                if (counts[i] > 9) some[i] = new int[counts[i]];
            }
            return some;
        });
    }

    @Test
    void aLaterLoopUsesTheRows() {
        same(() -> {
            long[][] rows = triangle(ROWS);
            long[] totals = new long[ROWS];
            for (int i = 0; i < ROWS; i++) {
                for (long value : rows[i]) totals[i] += value;
            }
            return totals;
        });
        same(() -> triangle(ROWS)[9]);
    }

    @Test
    void faultsAreTheJvms() {
        int[] lengths = in.ints(ROWS, -2, 9);
        sameFault(NegativeArraySizeException.class, () -> sized(lengths, ROWS));
        sameFault(ArrayIndexOutOfBoundsException.class, () -> sized(counts, ROWS - 1));
        sameFault(NullPointerException.class, () -> sized(counts, ROWS + 1)[ROWS].length);
    }

    @Test
    void aLengthThatTheLoopChangesIsNeverMisjudged() {
        sameOrRefused(() -> {
            int[][] rows = new int[ROWS][];
            for (int i = 0; i < ROWS; i++) {
                counts[i] += 50;
                rows[i] = new int[counts[i]];
                Arrays.fill(rows[i], i);
            }
            return rows;
        });
    }

    @Test
    void aRowThatIsCreatedTwiceStartsAsZeros() {
        sameOrRefused(() -> {
            int[][] rows = new int[ROWS][];
            for (int round = 0; round < 2; round++) {
                for (int i = 0; i < ROWS; i++) {
                    rows[i] = new int[2];
                    rows[i][round] = 1;
                }
            }
            return rows;
        });
    }
}
