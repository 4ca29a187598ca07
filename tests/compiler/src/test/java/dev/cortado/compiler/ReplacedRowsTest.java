package dev.cortado.compiler;

import dev.cortado.GpuException.Reason;
import dev.cortado.testing.DeviceTest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Rows of arrays of arrays that are replaced, swapped or shared. */
class ReplacedRowsTest extends DeviceTest {
    private static final int M = 40;

    private final double[][] a = rows();

    /** Part of what each check compares. */
    private double[][] oldRows;

    private double[][] rows() {
        double[][] rows = new double[M][];
        Arrays.setAll(rows, i -> in.doubles(M));
        return rows;
    }

    private static double[] doubled(double[] row) {
        double[] out = new double[row.length];
        for (int j = 0; j < out.length; j++) out[j] = 2 * row[j];
        return out;
    }

    private static void swap(double[][] a, int i, int j) {
        double[] row = a[i];
        a[i] = a[j];
        a[j] = row;
    }

    private static double[][] eliminate(double[][] a, boolean byHelper) {
        for (int k = 0; k < a.length - 1; k++) {
            int best = k;
            for (int i = k; i < a.length; i++) if (Math.abs(a[i][k]) > Math.abs(a[best][k])) best = i;
            double[] pivot;
            if (byHelper) {
                if (best != k) swap(a, best, k);
                pivot = a[k];
            } else {
                pivot = a[best];
                a[best] = a[k];
                a[k] = pivot;
            }
            for (int i = k + 1; i < a.length; i++) {
                for (int j = k + 1; j < a.length; j++) a[i][j] -= a[i][k] / pivot[k] * pivot[j];
            }
        }
        return a;
    }

    @Test
    void anInputsRowsChangePlacesAndKeepTheirIdentity() {
        same(() -> eliminate(a, false));
        same(() -> eliminate(a, true));
    }

    @Test
    void aCopysRowsChangePlaces() {
        same(() -> {
            double[][] copy = new double[a.length][];
            for (int i = 0; i < a.length; i++) copy[i] = a[i].clone();
            return eliminate(copy, true);
        });
    }

    @Test
    void rowsAreReplacedByTheResultsOfAHelper() {
        same(() -> {
            double[][] out = new double[a.length][a[0].length];
            for (int i = 0; i < a.length; i++) out[i] = doubled(a[i]);
            return out;
        });
    }

    @Test
    void anInputsReplacedRowKeepsWhatWasWrittenToIt() {
        oldRows = a.clone();
        same(() -> {
            for (int i = 0; i < a.length; i++) {
                a[i][0] = i;
                if (i % 3 == 0) a[i] = doubled(a[i]);
                a[i][1] = -i;
            }
            return a.length;
        });
    }

    @Test
    void rowsAreMadeByTwoLoopsAndARunningIndex() {
        double[] x = in.doubles(N);
        same(() -> {
            int side = x.length / 200;
            int next = 0;
            double[][] tiles = new double[side * side][];
            for (int r = 0; r < side; r++) {
                for (int c = 0; c < side; c++) tiles[next++] = new double[c == side - 1 ? 3 : 8];
            }
            for (int t = 0; t < tiles.length; t++) for (int k = 0; k < tiles[t].length; k++) tiles[t][k] = x[8 * t + k];
            return tiles;
        });
    }

    @Test
    void anInputWithNoRowsIsFilled() {
        double[][] out = new double[M][];
        same(() -> {
            for (int i = 0; i < M; i++) out[i] = doubled(a[i]);
            return null;
        });
        int[][] triangle = new int[N][];
        same(() -> {
            for (int i = 0; i < N; i++) {
                triangle[i] = new int[i % 9];
                for (int j = 0; j < i % 9; j++) triangle[i][j] = i * j;
            }
            return triangle;
        });
    }

    @Test
    void aNewArraySharesTheRowsOfAnInput() {
        int[] picks = in.ints(N, 0, M);
        same(() -> {
            double[][] sample = new double[picks.length][];
            for (int i = 0; i < picks.length; i++) sample[i] = a[picks[i]];
            return sample;
        });
        sameEvenIfIdle(() -> a.clone());
    }

    @Test
    void aRowInTwoPlacesIsNeverSplit() {
        sameOrRefused(() -> {
            a[1] = a[0];
            for (double[] row : a) row[0] += 1;
            return a;
        });
        sameOrRefused(() -> {
            a[1] = a[0];
            a[0] = a[1];
            for (double[] row : a) row[0] += 1;
            return a;
        });
        sameOrRefused(() -> {
            double[] old = a[2];
            for (int i = 0; i < a.length; i++) a[i] = doubled(a[i]);
            return old[0];
        });
    }

    @Test
    void aNewRowInTwoArraysIsNeverSplit() {
        sameOrRefused(() -> {
            int[][] first = new int[N][];
            int[][] second = new int[N][];
            for (int i = 0; i < N; i++) first[i] = second[i] = new int[5];
            for (int i = 0; i < N; i++) first[i][0] = i;
            return second;
        });
        sameOrRefused(() -> {
            int[][] rows = new int[N][];
            List<int[]> list = new ArrayList<>();
            for (int i = 0; i < N; i++) list.add(rows[i] = new int[5]);
            for (int i = 0; i < N; i++) rows[i][0] = i;
            return list;
        });
    }

    @Test
    void aSwappedRowIsStillTheOneThatWasCaptured() {
        double[] row = a[3];
        sameOrRefused(() -> {
            swap(a, 3, 4);
            return a[4] == row;
        });
    }

    @Test
    void aRowOfAnotherLengthIsRefused() {
        refused(Reason.UNSUPPORTED, () -> {
            for (int i = 0; i < a.length; i++) a[i] = new double[3];
            return a;
        });
    }
}
