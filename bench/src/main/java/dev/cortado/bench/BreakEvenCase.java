package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.ops.Columns;
import dev.cortado.ops.GroupTotals;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** One operation at one size, as each side of the break-even page runs it. */
final class BreakEvenCase implements AutoCloseable {
    static final List<Operation> OPERATIONS = List.of(
            new Operation("Filter and count", "`countBetween` on random ints, of which an eighth match.", 0,
                    BreakEvenCase::count),
            new Operation("Filter to rows", "`rowsBetween` on the same.", 0, BreakEvenCase::rows),
            new Operation("GROUP BY", "`groupCountSum` of ints, with random keys in 512 groups.", 0,
                    BreakEvenCase::group),
            new Operation("Join build", "`joinTable` of distinct keys. The JVM inserts them into a plain hash table "
                    + "of counts and sums, a share of the hashes to each core. That has no lists of rows, so it is "
                    + "less work. With transfers, the keys go up and the table stays on the device.", 1,
                    BreakEvenCase::build),
            new Operation("Join probe", "`probeCountSum` in a table of a sixteenth as many rows. Half the keys match. "
                    + "With transfers, the table goes up too.", 1, BreakEvenCase::probe),
            new Operation("Prefix sum", "`prefixSum` of ints.", 0, BreakEvenCase::prefixSum),
            new Operation("Sort", "`sorted` on random ints. The JVM has `Arrays.sort` and `Arrays.parallelSort`.", 1,
                    BreakEvenCase::sort));

    private static final int HI = 1 << 28;
    private static final int GROUPS = 512;

    /** An operation that is slow on the JVM stops {@code sizesFewer} sizes before the others. */
    record Operation(String name, String description, int sizesFewer, BiConsumer<BreakEvenCase, Integer> setUp) {}

    Supplier<?> oneCore = () -> 0;
    Supplier<?> allCores = () -> 0;
    Runnable resident = () -> {};
    Runnable withTransfers = () -> {};

    private final GpuExecutor gpu;
    private final ResidentRunner runner;
    private final List<GpuArray<?>> arrays = new ArrayList<>();

    BreakEvenCase(GpuExecutor gpu) {
        this.gpu = gpu;
        runner = new ResidentRunner(gpu);
    }

    private void count(int rows) {
        int[] host = ColumnData.randomInts(rows);
        GpuArray<int[]> column = wrap(host);
        returnsTotals(() -> Columns.countBetween(host, -HI, HI), () -> AllCores.countBetween(host, -HI, HI),
                () -> Columns.countBetween(column.array(), -HI, HI));
    }

    private void rows(int rows) {
        int[] host = ColumnData.randomInts(rows);
        GpuArray<int[]> column = wrap(host);
        returnsColumn(() -> Columns.rowsBetween(host, -HI, HI), () -> AllCores.rowsBetween(host, -HI, HI),
                () -> Columns.rowsBetween(column.array(), -HI, HI));
    }

    private void group(int rows) {
        int[] hostKeys = ColumnData.groupKeys(rows, GROUPS);
        int[] hostValues = ColumnData.randomInts(rows);
        GpuArray<int[]> keys = wrap(hostKeys);
        GpuArray<int[]> values = wrap(hostValues);
        returnsTotals(() -> Columns.groupCountSum(hostKeys, hostValues, GROUPS),
                () -> AllCores.groupCountSum(hostKeys, hostValues, GROUPS),
                () -> Columns.groupCountSum(keys.array(), values.array(), GROUPS));
    }

    private void build(int rows) {
        int[] hostKeys = ColumnData.buildKeys(rows);
        int[] hostPayloads = ColumnData.randomInts(rows);
        GpuArray<int[]> keys = wrap(hostKeys);
        GpuArray<int[]> payloads = wrap(hostPayloads);
        oneCore = () -> AllCores.buildTables(hostKeys, hostPayloads, 1);
        allCores = () -> AllCores.buildTables(hostKeys, hostPayloads, AllCores.CORES);
        resident = () -> runner.run(() -> Columns.joinTable(keys.array(), payloads.array()));
        withTransfers = () -> runner.run(() -> Columns.joinTable(hostKeys, hostPayloads));
        long matches = gpu.submit(() ->
                Columns.probeCountSum(Columns.joinTable(keys.array(), payloads.array()), keys.array()).matches()).get();
        Bench.check(matches == rows && allCores.get().equals(matches), "join build");
    }

    private void probe(int rows) {
        int[] buildKeys = ColumnData.buildKeys(rows / 16);
        long[] hostTable = gpu.submit(() -> Columns.joinTable(buildKeys, buildKeys)).get();
        int[] hostKeys = ColumnData.probeKeys(rows, buildKeys.length);
        GpuArray<long[]> table = wrap(hostTable);
        GpuArray<int[]> keys = wrap(hostKeys);
        returnsTotals(() -> Columns.probeCountSum(hostTable, hostKeys),
                () -> AllCores.probeCountSum(hostTable, hostKeys),
                () -> Columns.probeCountSum(table.array(), keys.array()));
    }

    private void prefixSum(int rows) {
        int[] host = ColumnData.randomInts(rows);
        GpuArray<int[]> column = wrap(host);
        returnsColumn(() -> Columns.prefixSum(host), () -> AllCores.prefixSum(host),
                () -> Columns.prefixSum(column.array()));
    }

    private void sort(int rows) {
        int[] host = ColumnData.randomInts(rows);
        GpuArray<int[]> column = wrap(host);
        returnsColumn(() -> Columns.sorted(host), () -> AllCores.sorted(host), () -> Columns.sorted(column.array()));
    }

    private <T> GpuArray<T> wrap(T host) {
        GpuArray<T> array = GpuArray.wrap(host);
        arrays.add(array);
        return array;
    }

    /** The same lambda runs on one core and, with transfers, on the device. */
    private <T> void returnsTotals(GpuSupplier<T> onHeap, Supplier<T> parallel, GpuSupplier<T> onResident) {
        oneCore = onHeap;
        allCores = parallel;
        resident = () -> gpu.submit(onResident).get();
        withTransfers = () -> gpu.submit(onHeap).get();
        T expected = parallel.get();
        Bench.check(agree(expected, gpu.submit(onHeap).get()) && agree(expected, gpu.submit(onResident).get()),
                "the device and the JVM differ");
    }

    private <T> void returnsColumn(GpuSupplier<T> onHeap, Supplier<T> parallel, GpuSupplier<T> onResident) {
        returnsTotals(onHeap, parallel, onResident);
        resident = () -> runner.run(onResident);
    }

    private static boolean agree(Object a, Object b) {
        if (a instanceof GroupTotals x && b instanceof GroupTotals y) {
            return agree(x.counts(), y.counts()) && agree(x.sums(), y.sums());
        }
        return Objects.deepEquals(a, b);
    }

    @Override
    public void close() {
        arrays.forEach(GpuArray::close);
        runner.close();
    }
}
