package dev.cortado.agent.programs;

import dev.cortado.GpuExclude;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints all that a program could notice of its calls, each line after the name of its scenario. */
public final class Scenarios {
    static final int N = 2000;

    private Scenarios() {}

    public static void main(String[] args) throws InterruptedException {
        results();
        show("threads", Thread.activeCount());
        aliasing();
        faults();
        fields();
        nesting();
        Initialisation.run();
        threads();
        Threading.run();
        rounding();
        Receivers.run();
        Particles.run();
        Sharing.run();
        Pipelines.run();
        Buffers.run();
        show("members", Stream.of(Kernels.class.getDeclaredMethods(), Kernels.class.getDeclaredFields(),
                Kernels.class.getDeclaredClasses()).flatMap(Stream::of).map(Object::toString).sorted().toList());
        int total = 0;
        for (int call = 0; call < 1500; call++) {
            total = hotCaller(total);
        }
        show("hot", total);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> show("exit", Kernels.add(ramp(3), ramp(3)))));
    }

    static void show(String scenario, Object... values) {
        System.out.println(scenario + " " + Arrays.deepToString(values));
    }

    @GpuExclude
    static int[] ramp(int n) {
        return IntStream.range(0, n).toArray();
    }

    @GpuExclude
    static float[] fractions() {
        float[] a = new float[N];
        IntStream.range(0, N).forEach(i -> a[i] = 1f / (i + 1));
        return a;
    }

    private static int hotCaller(int seed) {
        return Kernels.hot(new int[] {1, 2, 3}, seed);
    }

    private static void results() {
        show("results", Kernels.add(ramp(N), ramp(N)), Kernels.extent(ramp(N)));
        double[] x = IntStream.range(0, 70).mapToDouble(i -> i * 0.37 % 5).toArray();
        double[] mass = x.clone();
        double[] v = new double[x.length];
        Kernels.gravitate(x, mass, v, 0.01);
        Kernels.gravitate(x, mass, v, 0.01);
        show("results", x, v);
        byte[] b = {1, 2, 127};
        short[] s = new short[3];
        char[] c = {0, 1, 2};
        boolean[] z = {false, true, false};
        long[] l = new long[3];
        float[] f = {0, -0f, Float.NaN};
        show("results", Kernels.everyType(b, s, c, z, l, f, 2.5, (byte) 3, true, 1L << 40), b, s, c, z, l, f);

        int[] a = ramp(N);
        int[][] square = {ramp(3), ramp(3), ramp(3)};
        int[][] ragged = {ramp(2), ramp(0), ramp(5)};
        show("identity", Kernels.doubled(a) == a, a);
        show("identity", Kernels.lastRow(square) == square[2], Kernels.lastRow(ragged) == ragged[2], square, ragged);
    }

    private static void aliasing() {
        int[] a = ramp(N);
        int[] b = new int[N];
        Kernels.shift(a, b);
        Kernels.square(a, a);
        Kernels.shift(a, a);
        int[] row = ramp(4);
        show("aliasing", a, b, Kernels.lastRow(new int[][] {row, row, row}));
    }

    private static void faults() {
        int[] zeroInside = ramp(N);
        zeroInside[0] = 1;
        int[] sound = zeroInside.clone();
        zeroInside[N / 2] = 0;
        for (int[] divisors : Arrays.asList(zeroInside, new int[] {1, 1}, null, sound)) {
            int[] out = new int[N];
            try {
                Kernels.divide(ramp(N), divisors, out);
            } catch (RuntimeException e) {
                show("faults", e, e.getStackTrace());
            }
            show("faults", out);
        }
    }

    private static void fields() {
        show("fields", Kernels.lookUp(6));
        Kernels.gain = 5;
        Kernels.table = new int[] {7, 8};
        show("fields", Kernels.lookUp(6));
        int[] a = ramp(5);
        Kernels.counted(a);
        show("fields", Kernels.calls, a);
    }

    private static void nesting() {
        int[] a = ramp(5);
        Kernels.twice(a);
        Kernels.recurse(a, 2);
        show("nesting", a);
        Kernels.locked(a);
        show("excluded", a);
        Kernels.callsExcluded(a);
        show("excluded", a);
    }

    @GpuExclude
    private static void add(long[] shared, int part) {
        for (int round = 0; round < 25; round++) {
            Kernels.addToPart(shared, part * N, (part + 1) * N);
        }
    }

    private static void threads() throws InterruptedException {
        long[] shared = new long[4 * N];
        List<Thread> threads = IntStream.range(0, 4).mapToObj(part -> new Thread(() -> add(shared, part))).toList();
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        show("threads", shared);

        Thread.currentThread().interrupt();
        show("interrupts", Kernels.add(ramp(9), ramp(9)), Thread.interrupted());

        CompletableFuture.delayedExecutor(300, TimeUnit.MILLISECONDS, Runnable::run).execute(() -> Kernels.stop = true);
        Kernels.untilStopped(ramp(N));
        show("volatile", Kernels.stop);
    }

    private static void rounding() {
        float[] bins = new float[3];
        Kernels.scatter(IntStream.range(0, N).map(i -> i % 3).toArray(), fractions(), bins);
        double[] angles = IntStream.range(0, N).asDoubleStream().toArray();
        Kernels.sines(angles);
        float[] a = fractions();
        Kernels.fastPolynomial(a);
        show("rounding", Kernels.sum(fractions()), Kernels.fastSum(fractions()), bins, angles, a);
    }
}
