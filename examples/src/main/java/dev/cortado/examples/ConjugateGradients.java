package dev.cortado.examples;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import dev.cortado.ops.Blas;
import dev.cortado.ops.Sparse;
import java.util.Arrays;

/** Solves Poisson's equation on a square. The whole iteration, with its test for convergence, is one submission. */
public final class ConjugateGradients {
    private ConjugateGradients() {}

    /** A square matrix in compressed sparse rows. */
    @SuppressWarnings("ArrayRecordComponent")
    record Matrix(int n, int[] rowStarts, int[] columns, double[] values) {
        void multiply(double[] x, double[] y) {
            Sparse.spmv(n, n, 1, rowStarts, columns, values, x, 0, y);
        }
    }

    /** Returns x such that {@code a x = b}, for a symmetric positive definite matrix. */
    static double[] solve(Matrix a, double[] b, double tolerance) {
        int n = a.n();
        double[] x = new double[n];
        double[] residual = b.clone();
        double[] direction = b.clone();
        double[] image = new double[n];
        double squared = Blas.ddot(n, residual, residual);
        double goal = tolerance * tolerance * squared;
        for (int step = 0; step < n && squared > goal; step++) {
            a.multiply(direction, image);
            double alpha = squared / Blas.ddot(n, direction, image);
            Blas.daxpy(n, alpha, direction, x);
            Blas.daxpy(n, -alpha, image, residual);
            double next = Blas.ddot(n, residual, residual);
            double beta = next / squared;
            for (int i = 0; i < n; i++) {
                direction[i] = residual[i] + beta * direction[i];
            }
            squared = next;
        }
        return x;
    }

    /** Returns the five-point Laplacian of a grid with this many points on a side. */
    static Matrix laplacian(int side) {
        int n = side * side;
        Matrix a = new Matrix(n, new int[n + 1], new int[5 * n], new double[5 * n]);
        int entries = 0;
        for (int row = 0; row < n; row++) {
            for (int column : new int[] {row - side, row - 1, row, row + 1, row + side}) {
                if (column >= 0 && column < n && (column / side == row / side || column % side == row % side)) {
                    a.columns()[entries] = column;
                    a.values()[entries++] = column == row ? 4 : -1;
                }
            }
            a.rowStarts()[row + 1] = entries;
        }
        return a;
    }

    /** Returns the norm of {@code a x - b} as a fraction of that of {@code b}, computed on the JVM. */
    static double relativeResidual(Matrix a, double[] x, double[] b) {
        double[] difference = new double[b.length];
        a.multiply(x, difference);
        Blas.daxpy(b.length, -1, b, difference);
        return Blas.dnrm2(b.length, difference) / Blas.dnrm2(b.length, b);
    }

    /** Runs on the first GPU, or else, with a coarser grid, on the simulator. */
    public static void main(String[] args) {
        GpuDevice device = ExampleDevice.get();
        Matrix a = laplacian(ExampleDevice.isSimulator() ? 48 : 1024);
        double[] b = new double[a.n()];
        Arrays.fill(b, 1);
        try (GpuExecutor gpu = GpuExecutor.open(device)) {
            double[] x = gpu.submit(() -> solve(a, b, 1e-8)).get();
            System.out.printf("%s: %d unknowns, %d library calls, relative residual %.1e%n",
                    device.name(), a.n(), gpu.stats().libraryCalls(), relativeResidual(a, x, b));
        }
    }
}
