package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuSupplier;
import dev.cortado.ops.Columns;
import dev.cortado.ops.GroupTotals;
import dev.cortado.ops.JoinTotals;
import java.util.Arrays;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** The operations of {@link Columns} on resident columns, against a device copy, CUB and CUDA C. */
final class ColumnBenchmarks {
    private static final String COPY = "a device copy";
    private static final int GROUPS = 512;
    private static final long CHECKSUM_MODULUS = 999_999_937;
    private static final double WARM_UP_SECONDS = 0.3;

    private final Bench bench;
    private final ToDoubleFunction<Runnable> timer;
    private final int rows;
    private final int smallTable;
    private final int largeTable;
    private final Map<String, Double> references;

    private ColumnBenchmarks(Bench bench, ToDoubleFunction<Runnable> timer) {
        this.bench = bench;
        this.timer = timer;
        rows = bench.arrayBytes() / Integer.BYTES;
        smallTable = Math.max(rows >> 10, 1);
        largeTable = rows >> 4;
        references = bench.references().run("columns", rows, smallTable, largeTable);
    }

    static void run(Bench bench) {
        run(bench, ColumnBenchmarks::warmMedian);
    }

    static void run(Bench bench, ToDoubleFunction<Runnable> timer) {
        ColumnBenchmarks benchmarks = new ColumnBenchmarks(bench, timer);
        int[] host = ColumnData.randomInts(benchmarks.rows);
        try (GpuArray<int[]> column = GpuArray.wrap(host)) {
            benchmarks.filter(host, column);
            benchmarks.group("512 groups", ColumnData.groupKeys(host.length, GROUPS), GROUPS, host, column);
            benchmarks.group("512 groups, all keys equal", new int[host.length], GROUPS, host, column);
            int many = Math.max(host.length >> 8, 1);
            benchmarks.group(many + " groups", ColumnData.groupKeys(host.length, many), many, host, column);
            benchmarks.scanAndSort(host, column);
        }
        benchmarks.scanAndSortLongs();
        benchmarks.probe("probe, small table", benchmarks.smallTable);
        benchmarks.probe("probe, large table", benchmarks.largeTable);
    }

    private void filter(int[] host, GpuArray<int[]> column) {
        // An eighth of the rows.
        int hi = 1 << 28;
        long count = Columns.countBetween(host, -hi, hi);
        againstCopy("filter and count", 4L * rows,
                toHost("count", () -> Columns.countBetween(column.array(), -hi, hi), found -> found == count));
        againstCopy("filter to rows", 4L * (rows + count), onDevice("rows",
                () -> Columns.rowsBetween(column.array(), -hi, hi), equalTo(Columns.rowsBetween(host, -hi, hi))));
    }

    private void group(String name, int[] hostKeys, int groups, int[] hostValues, GpuArray<int[]> values) {
        GroupTotals expected = AllCores.groupCountSum(hostKeys, hostValues, groups);
        try (GpuArray<int[]> keys = GpuArray.wrap(hostKeys)) {
            againstCopy("GROUP BY, " + name, 8L * rows, toHost(name,
                    () -> Columns.groupCountSum(keys.array(), values.array(), groups),
                    found -> Arrays.equals(found.counts(), expected.counts())
                            && Arrays.equals(found.sums(), expected.sums())));
        }
    }

    private void scanAndSort(int[] host, GpuArray<int[]> column) {
        againstCub("prefix sum, int", () -> Columns.prefixSum(column.array()), equalTo(AllCores.prefixSum(host)));
        int[] sorted = AllCores.sorted(host);
        againstCub("sort, int", () -> Columns.sorted(column.array()), equalTo(sorted));
        againstCub("sorted rows, int", () -> Columns.sortedRows(column.array()),
                order -> IntStream.range(0, rows).parallel().allMatch(at -> host[order[at]] == sorted[at]
                        && (at == 0 || sorted[at - 1] < sorted[at] || order[at - 1] < order[at])));
    }

    private void scanAndSortLongs() {
        long[] host = ColumnData.randomLongs(rows / 2);
        try (GpuArray<long[]> column = GpuArray.wrap(host)) {
            againstCub("prefix sum, long", () -> Columns.prefixSum(column.array()), equalTo(Columns.prefixSum(host)));
            Arrays.parallelSort(host);
            againstCub("sort, long", () -> Columns.sorted(column.array()), equalTo(host));
        }
    }

    private void probe(String name, int buildRows) {
        int[] buildKeys = ColumnData.buildKeys(buildRows);
        int[] payloads = IntStream.range(0, buildRows).toArray();
        LongSummaryStatistics matched = IntStream.range(0, rows).parallel()
                .mapToLong(row -> ColumnData.buildRowOf(row, buildRows))
                .filter(row -> row < buildRows)
                .summaryStatistics();
        JoinTotals expected = new JoinTotals(matched.getCount(), matched.getSum());
        double checksum = Bench.figure(references, name + " checksum");
        Bench.check(Double.isNaN(checksum) || checksum == (matched.getCount() + matched.getSum()) % CHECKSUM_MODULUS,
                name + " in CUDA C");
        try (GpuArray<long[]> table = bench.gpu().submit(() -> Columns.joinTable(buildKeys, payloads)).toGpuArray();
                GpuArray<int[]> keys = GpuArray.wrap(ColumnData.probeKeys(rows, buildRows))) {
            double seconds = toHost(name, () -> Columns.probeCountSum(table.array(), keys.array()), expected::equals);
            bench.bandwidth(name, bench.arrayBytes(), seconds, "CUDA C", Bench.figure(references, name));
        }
    }

    /** A copy moves twice the bytes of its array. */
    private void againstCopy(String name, long bytes, double seconds) {
        bench.bandwidth(name, bytes, seconds, COPY, Bench.figure(references, "copy") * bytes / (8.0 * rows));
    }

    /** The rate counts the input alone. */
    private <T> void againstCub(String name, GpuSupplier<T> work, Predicate<T> isRight) {
        bench.bandwidth(name, bench.arrayBytes(), onDevice(name, work, isRight), "CUB", Bench.figure(references, name));
    }

    private <T> double toHost(String name, GpuSupplier<T> work, Predicate<T> isRight) {
        Bench.check(isRight.test(bench.gpu().submit(work).get()), name);
        return timer.applyAsDouble(() -> bench.gpu().submit(work).get());
    }

    private <T> double onDevice(String name, GpuSupplier<T> work, Predicate<T> isRight) {
        Bench.check(isRight.test(bench.gpu().submit(work).get()), name);
        try (ResidentRunner runner = new ResidentRunner(bench.gpu())) {
            return timer.applyAsDouble(() -> runner.run(work));
        }
    }

    /** Five calls would leave the path of a submission in the JVM's interpreter. */
    private static double warmMedian(Runnable action) {
        for (double left = WARM_UP_SECONDS; left > 0; ) {
            left -= Bench.seconds(action);
        }
        return Bench.medianSeconds(action);
    }

    private static <T> Predicate<T> equalTo(T expected) {
        return found -> Objects.deepEquals(expected, found);
    }
}
