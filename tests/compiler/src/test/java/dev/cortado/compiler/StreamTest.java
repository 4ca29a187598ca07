package dev.cortado.compiler;

import static dev.cortado.GpuException.Reason.UNSUPPORTED;
import static dev.cortado.compiler.Tabulate.ints;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Streams give the JDK's results, from the loops that {@code for} would give. */
class StreamTest extends DeviceTest {
    private final int[] a = in.ints(N, -999, 999);
    private final long[] wide = in.longs(N);
    private final double[] x = in.doubles(N);
    private final Point[] points = IntStream.range(0, N).mapToObj(i -> new Point(x[i], a[i])).toArray(Point[]::new);

    record Point(double x, int k) {}

    @Test
    void aPipelineIsPlannedAsItsLoopIs() {
        samePlan(() -> Arrays.stream(a).parallel().filter(v -> v > 0).mapToLong(v -> 3L * v).sum(), () -> {
            long sum = 0;
            for (int v : a) if (v > 0) sum += 3L * v;
            return sum;
        });
        samePlan(() -> IntStream.range(0, x.length).mapToDouble(i -> x[i] * i).toArray(), () -> {
            double[] out = new double[x.length];
            for (int i = 0; i < x.length; i++) out[i] = x[i] * i;
            return out;
        });
        samePlan(() -> Arrays.stream(a).anyMatch(v -> v > 990), () -> {
            for (int v : a) if (v > 990) return true;
            return false;
        });
    }

    private void samePlan(GpuSupplier<?> stream, GpuSupplier<?> loop) {
        same(stream);
        assertEquals(plan(loop), plan(stream));
    }

    /** The report without its title, and without the names of lines, variables and methods. */
    private List<String> plan(GpuSupplier<?> work) {
        return gpu.explain(work).toString().lines().skip(1)
                .map(line -> line.replaceAll("\\w+\\.java:\\d+|`\\w+`|kernel \\w+_|(\\d+) of \\1 checks", ""))
                .toList();
    }

    @Test
    void pipelinesFuse() {
        sameInLaunches(1, () -> Arrays.stream(Arrays.stream(x).map(v -> v + 1).toArray()).map(v -> v * v).toArray());
    }

    @Test
    void sources() {
        same(() -> LongStream.rangeClosed(1, N).map(v -> v * v).toArray());
        same(() -> IntStream.rangeClosed(Integer.MAX_VALUE - N, Integer.MAX_VALUE).toArray());
        same(() -> Arrays.stream(wide, 7, N - 7).map(v -> ~v).toArray());
        same(() -> IntStream.iterate(1, v -> 5 * v + 3).limit(N).toArray());
        same(() -> IntStream.iterate(1, i -> i < N, i -> i + 3).map(i -> a[i]).toArray());
        same(() -> DoubleStream.generate(() -> x[0]).limit(N).toArray());
        same(() -> IntStream.concat(IntStream.of(a), IntStream.concat(IntStream.of(4), IntStream.empty())).toArray());
        sameEvenIfIdle(() -> IntStream.range(a.length, 0).map(i -> a[i]).toArray());
    }

    @Test
    void stages() {
        same(() -> Arrays.stream(a).filter(v -> v > 0).asDoubleStream().toArray());
        same(() -> Arrays.stream(a).skip(5).map(v -> 2 * v).limit(900).boxed().mapToInt(v -> v).toArray());
        same(() -> Arrays.stream(a).filter(v -> v > 0).skip(100).sum());
        same(() -> Arrays.stream(a).takeWhile(v -> v < 990).sum() + Arrays.stream(a).dropWhile(v -> v < 990).count());
        same(() -> IntStream.range(0, 40).flatMap(i -> IntStream.range(0, i).map(j -> a[i * j % N])).toArray());
        same(() -> IntStream.range(0, N).map(i -> Arrays.stream(a, 0, i % 9).max().orElse(-1)).toArray());
        same(() -> Arrays.stream(a).sorted().skip(3).toArray());
    }

    @Test
    void aLongPipelineIsNotRecursion() {
        same(() -> Arrays.stream(a).map(v -> v + 1).map(v -> v * 3).map(v -> v ^ 5).map(v -> v - 7).map(v -> ~v)
                .map(v -> v + 2).map(v -> v * 5).map(v -> v ^ 9).map(v -> v - 1).map(v -> -v).sum());
    }

    @Test
    void anInnerLimitLeavesTheOuterOneToEndTheStream() {
        same(() -> ints(N, i -> IntStream.range(0, 9).flatMap(j -> IntStream.range(j, 9).limit(3)).limit(i % 9).sum()));
    }

    @Test
    void aSearchAfterDropWhileEndsAtItsFirstElement() {
        same(() -> ints(N, i -> IntStream.of(i, 3, 4).dropWhile(v -> v % 2 == 0).anyMatch(v -> v > 5) ? 1 : 0));
    }

    @Test
    void reductionsAndSearches() {
        double[] edges = in.edgeDoubles(N);
        same(() -> Arrays.stream(edges).filter(v -> v == v).min());
        same(() -> Arrays.stream(wide).average());
        same(() -> Arrays.stream(a).filter(v -> v > 5000).max());
        same(() -> Arrays.stream(x).reduce(0.5, Double::sum));
        same(() -> Arrays.stream(a).filter(v -> v % 7 == 0).reduce((p, q) -> p ^ q));
        same(() -> Arrays.stream(a).filter(v -> v > 990).findFirst());
        same(() -> IntStream.iterate(1, i -> i + 1).filter(i -> i * i > 900_000 && a[i % N] > 900).findFirst());
        same(() -> Arrays.stream(a).allMatch(v -> v < 999) && Arrays.stream(x).noneMatch(v -> v < 0));
        same(() -> Arrays.stream(a).boxed().collect(Collectors.summingLong(v -> v)));
        assertEquals(Arrays.stream(a).summaryStatistics().toString(),
                gpu.submit(() -> Arrays.stream(a).summaryStatistics()).get().toString());
    }

    @Test
    void streamsOfObjects() {
        List<Point> list = new ArrayList<>(List.of(points));
        same(() -> Stream.of(points).filter(p -> p.k() > 0).mapToInt(Point::k).sum());
        same(() -> list.parallelStream().mapToDouble(Point::x).max());
        same(() -> list.stream().filter(p -> p.k() > 990).findFirst().orElseThrow());
        same(() -> list.stream().reduce(new Point(0, 0), (p, q) -> new Point(p.x() + q.x(), p.k() + q.k())));
    }

    @Test
    void comparatorsKeepTheEarliestOfEqualElements() {
        same(() -> Stream.of(points).min(Comparator.comparingInt(p -> p.k() / 100)).orElseThrow());
        same(() -> Stream.of(points).max(Comparator.comparing((Point p) -> p.k() / 100).reversed()).orElseThrow());
        same(() -> IntStream.range(0, N).mapToObj(i -> new Point(x[i], a[i] / 100))
                .max((p, q) -> Integer.compare(p.k(), q.k())).orElseThrow());
        double[] edges = in.edgeDoubles(N);
        same(() -> IntStream.range(0, N).boxed().max(Comparator.comparingDouble(i -> edges[i])));
    }

    @Test
    void theParallelMethodsOfArrays() {
        sameEffect(() -> Arrays.parallelSetAll(x, i -> a[i] * 0.5));
        sameEffect(() -> Arrays.parallelPrefix(a, Integer::sum));
        sameEffect(() -> Arrays.parallelPrefix(wide, 3, N - 3, Math::max));
    }

    @Test
    void aStreamThatIsGivenToAPoolRunsAtOnce() {
        ForkJoinPool pool = ForkJoinPool.commonPool();
        sameInLaunches(1, () -> pool.submit(() -> Arrays.stream(a).parallel().map(v -> v * v).toArray()).join());
        sameEffect(() -> pool.submit(() -> IntStream.range(0, N).parallel().forEach(i -> x[i] += a[i])).join());
        refused(UNSUPPORTED, () -> pool.submit(() -> Arrays.stream(a).map(v -> 1 / (v - a[7])).sum()).join());
    }

    @Test
    void countRunsTheStagesOnlyWhereTheJdkDoes() {
        same(() -> {
            int[] visits = new int[N];
            Random random = new Random(1);
            long count = IntStream.range(0, N).peek(i -> visits[i] += 1).count() + random.ints(N).count()
                    + IntStream.iterate(0, i -> i + 1).limit(N).peek(i -> visits[i] += 2).count();
            return count + Arrays.stream(visits).sum() + random.nextInt();
        });
    }

    @Test
    void faultsAreTheJvms() {
        sameFault(ArrayIndexOutOfBoundsException.class, () -> IntStream.range(0, N).map(i -> a[i + 1]).sum());
        sameFault(ArithmeticException.class, () -> IntStream.range(0, N).map(i -> 5 / (i - 2)).skip(9).sum());
        sameFault(ArrayIndexOutOfBoundsException.class, () -> Arrays.stream(a, 5, N + 1).sum());
        sameFault(NoSuchElementException.class, () -> Arrays.stream(a).filter(v -> v > 5000).min().getAsInt());
        sameFault(IllegalStateException.class, () -> {
            IntStream once = Arrays.stream(a);
            return once.sum() + once.count();
        });
    }

    @Test
    void whatTheModelLacksIsRefusedByName() {
        String message = refused(UNSUPPORTED, () -> Arrays.stream(a).distinct().count()).getMessage();
        assertTrue(message.startsWith("StreamTest.java:") && message.contains("IntStream.distinct cannot"), message);
    }

    @Test
    void stagesThatWriteAreNotRunTwiceToFindALength() {
        int[] visits = new int[N];
        sameOrRefused(() -> IntStream.range(0, N).peek(i -> visits[i]++).flatMap(i -> IntStream.of(i, i)).toArray());
        same(() -> IntStream.range(0, N).peek(i -> visits[i]++).asDoubleStream().sum());
    }
}
