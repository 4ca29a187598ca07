package dev.cortado.libraries;

import dev.cortado.testing.DeviceTest;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;

/** Calls of published libraries, unchanged, with the loops that a user writes around their scalar routines. */
abstract class LibraryTest extends DeviceTest {
    /** Past one block, and small enough for the simulator to run long routines. */
    static final int COUNT = 263;

    static final int SIDE = 20;

    /** For results that pass through several of {@code Math}'s functions, whose last bits are open. */
    static final double ROUNDING = 1e-9;

    final double[] xs = in.doubles(COUNT);
    final double[] ys = in.doubles(COUNT);

    static double[] each(int n, IntToDoubleFunction f) {
        double[] out = new double[n];
        for (int i = 0; i < n; i++) out[i] = f.applyAsDouble(i);
        return out;
    }

    static long[] eachLong(int n, IntToLongFunction f) {
        long[] out = new long[n];
        for (int i = 0; i < n; i++) out[i] = f.applyAsLong(i);
        return out;
    }

    /** A routine of two numbers between 0 and 1, for each of many pairs. */
    interface Routine {
        double of(double x, double y);
    }

    final void sameForEach(Routine routine) {
        closeForEach(0, routine);
    }

    final void closeForEach(double tolerance, Routine routine) {
        double[] x = xs;
        double[] y = ys;
        close(tolerance, () -> each(x.length, i -> routine.of(x[i], y[i])));
    }

    final double[][] rows(int height, int width) {
        double[][] rows = new double[height][];
        for (int i = 0; i < height; i++) rows[i] = in.doubles(width);
        return rows;
    }

    final double[][] positiveDefinite() {
        double[][] a = rows(SIDE, SIDE);
        for (int i = 0; i < SIDE; i++) {
            for (int j = 0; j < i; j++) a[i][j] = a[j][i];
            a[i][i] += SIDE;
        }
        return a;
    }
}
