package dev.cortado.agent.programs;

import static dev.cortado.agent.programs.Scenarios.N;
import static dev.cortado.agent.programs.Scenarios.ramp;
import static dev.cortado.agent.programs.Scenarios.show;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Methods with no loop of their own but a stream, a method of the JDK or recursion. */
final class Pipelines {
    private final int offset;

    private Pipelines(int offset) {
        this.offset = offset;
    }

    record Point(int x, int y) {}

    void fill(int[] out) {
        IntStream.range(0, out.length).parallel().forEach(i -> out[i] = i * i + offset);
    }

    static void roots(double[] out) {
        Arrays.setAll(out, Math::sqrt);
    }

    static long area(List<Point> points) {
        return points.stream().filter(p -> p.x % 3 > 0).mapToLong(p -> (long) p.x * p.y).sum();
    }

    static double sum(double[] a) {
        return Arrays.stream(a).sum();
    }

    static double average(double[] a) {
        return Arrays.stream(a).map(x -> x / 3).average().orElse(0);
    }

    static double parallelSum(double[] a) {
        return Arrays.stream(a).parallel().sum();
    }

    static double parallelReduce(double[] a) {
        return IntStream.range(0, a.length).parallel().mapToDouble(i -> a[i]).reduce(0, Double::sum);
    }

    static int ownAtomic(int[] a) {
        AtomicInteger odd = new AtomicInteger();
        Arrays.stream(a).parallel().forEach(value -> odd.addAndGet(value & 1));
        return odd.get();
    }

    static void ownRandom(int[] out, long seed) {
        Random random = new Random(seed);
        Arrays.setAll(out, i -> random.nextInt());
    }

    static long total(int[] a, int from, int until) {
        int middle = (from + until) >>> 1;
        return until - from == 1 ? a[from] : total(a, from, middle) + total(a, middle, until);
    }

    static void repeat(int[] a, int times) {
        if (times > 0) {
            Kernels.triple(a);
            repeat(a, times - 1);
        }
    }

    static void run() {
        int[] ints = new int[N];
        new Pipelines(7).fill(ints);
        repeat(ints, 3);
        double[] doubles = new double[N];
        roots(doubles);
        Point[] points = new Point[100];
        for (int i = 0; i < points.length; i++) {
            points[i] = new Point(i, 7 - i);
        }
        show("pipelines", ints, doubles, area(List.of(points)), ownAtomic(ints), total(ramp(20), 0, 20));
        ownRandom(ints, 42);
        for (int i = 0; i < N; i++) {
            doubles[i] = Math.scalb((double) ints[i], ints[i] % 40) / 7;
        }
        show("pipelines", ints, sum(doubles), average(doubles), parallelSum(doubles), parallelReduce(doubles));
    }
}
