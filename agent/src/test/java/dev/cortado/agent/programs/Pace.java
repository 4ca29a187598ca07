package dev.cortado.agent.programs;

import java.util.Arrays;

/** Makes tiny calls and copy-bound ones for a second or so, or, given a size, a few n-body steps. */
public final class Pace {
    private Pace() {}

    public static void main(String[] args) {
        if (args.length > 0) {
            double[] x = Arrays.stream(Scenarios.ramp(Integer.parseInt(args[0]))).asDoubleStream().toArray();
            double[] v = new double[x.length];
            double[] mass = x.clone();
            for (int step = 0; step < 3; step++) {
                Kernels.gravitate(x, mass, v, 1e-6);
            }
            System.out.println(Arrays.hashCode(x));
            return;
        }
        int[] small = Scenarios.ramp(8);
        int[] large = new int[1 << 22];
        int total = 0;
        int calls = 0;
        for (long end = System.nanoTime() + 1_500_000_000L; System.nanoTime() < end; calls++) {
            total = Kernels.hot(small, 1);
            Kernels.increment(large);
        }
        System.out.println(total + " " + (large[7] == calls));
    }
}
