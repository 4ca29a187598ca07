package dev.cortado.bench.unchanged;

import java.util.Arrays;
import java.util.Random;

/** A gravitational simulation that knows nothing of Cortado. Its arguments are the numbers of bodies and of steps. */
public final class NBodyProgram {
    private static final double SOFTENING = 1e-4;
    private static final double DT = 1e-3;

    private NBodyProgram() {}

    static void step(double[] x, double[] y, double[] z, double[] vx, double[] vy, double[] vz, double[] mass) {
        int n = mass.length;
        for (int i = 0; i < n; i++) {
            double ax = 0;
            double ay = 0;
            double az = 0;
            for (int j = 0; j < n; j++) {
                double dx = x[j] - x[i];
                double dy = y[j] - y[i];
                double dz = z[j] - z[i];
                double squared = dx * dx + dy * dy + dz * dz + SOFTENING;
                double pull = mass[j] / (squared * Math.sqrt(squared));
                ax += pull * dx;
                ay += pull * dy;
                az += pull * dz;
            }
            vx[i] += DT * ax;
            vy[i] += DT * ay;
            vz[i] += DT * az;
        }
        for (int i = 0; i < n; i++) {
            x[i] += DT * vx[i];
            y[i] += DT * vy[i];
            z[i] += DT * vz[i];
        }
    }

    /** Prints the median seconds of a step, and a hash of every bit of the final positions. */
    public static void main(String[] args) {
        int n = Integer.parseInt(args[0]);
        Random random = new Random(1);
        double[] x = random.doubles(n).toArray();
        double[] y = random.doubles(n).toArray();
        double[] z = random.doubles(n).toArray();
        double[] mass = random.doubles(n, 0, 2.0 / n).toArray();
        double[][] v = new double[3][n];
        double[] seconds = new double[Integer.parseInt(args[1])];
        for (int step = 0; step < seconds.length; step++) {
            long start = System.nanoTime();
            step(x, y, z, v[0], v[1], v[2], mass);
            seconds[step] = (System.nanoTime() - start) / 1e9;
        }
        Arrays.sort(seconds);
        System.out.println("step " + seconds[seconds.length / 2]);
        System.out.println("hash " + Arrays.deepHashCode(new double[][] {x, y, z}));
    }
}
