package dev.cortado.bench;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import dev.cortado.bench.workloads.Entry;
import dev.cortado.bench.yardsticks.Case;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Runs the benchmarks named by the arguments, or all of them. */
public final class Main {
    static final List<Benchmark> ALL = List.of(
            new Benchmark("maps", true, List.of("maps"), MapBenchmarks::residentMaps),
            new Benchmark("large", true, List.of("maps"), MapBenchmarks::pastTwoGibibytes),
            new Benchmark("reductions", true, List.of("reductions"), ReductionBenchmarks::run),
            new Benchmark("order", true, List.of("order"), OrderBenchmarks::run),
            new Benchmark("scans", true, List.of("scans"), ScanBenchmarks::run),
            new Benchmark("streams", true, List.of(), StreamBenchmarks::run),
            new Benchmark("objects", true, List.of(), ObjectBenchmarks::run),
            new Benchmark("keep", true, List.of(), KeepBenchmarks::run),
            new Benchmark("pieces", true, List.of("transfers"), PieceBenchmarks::run),
            new Benchmark("segments", true, List.of("device_copy"), Main::segments),
            new Benchmark("decoder", true, List.of("device_copy"), DecoderBenchmarks::run),
            new Benchmark("grids", true, List.of("grids"), GridBenchmarks::run),
            new Benchmark("products", true, List.of("products"), ProductBenchmarks::run),
            new Benchmark("columns", true, List.of("columns"), ColumnBenchmarks::run),
            new Benchmark("break-even", true, List.of(), BreakEven::run),
            new Benchmark("launches", true, List.of("launches"), LaunchBenchmarks::run),
            new Benchmark("transfers", true, List.of("transfers"), TransferBenchmarks::run),
            new Benchmark("copies", true, List.of(), CopyBenchmarks::run),
            new Benchmark("overlap", true, List.of("overlap"), OverlapBenchmark::run),
            new Benchmark("graphs", true, List.of("graphs"), GraphBenchmarks::run),
            new Benchmark("libraries", true, List.of("libraries"), LibraryBenchmarks::run),
            new Benchmark("cudnn", true, List.of("cudnn"), LibraryBenchmarks::convolution),
            new Benchmark("agent", true, List.of(), AgentBenchmarks::nBody),
            new Benchmark("agent-overhead", false, List.of(), AgentBenchmarks::overhead),
            new Benchmark("soak", true, List.of(), Soak::run),
            new Benchmark("first-result", true, List.of("first_result"), FirstResult::run),
            new Benchmark("compile-time", false, List.of(), CompileTime::run));

    private static final int ARRAY_BYTES = 1 << 30;
    private static final String EVERY_WORKLOAD = "workloads";

    private Main() {}

    public static void main(String[] args) throws IOException {
        Options options = Options.of(args);
        if (options.has("--list") || !options.areKnown() || !knownNames().containsAll(options.names())) {
            System.out.println("Benchmarks: " + String.join(" ", knownNames()));
            System.out.println("Options: " + Options.usage());
            System.exit(options.has("--list") ? 0 : 2);
        }
        if (options.names().contains(YardstickBenchmark.REPORT)) {
            YardstickBenchmark.report(options);
        } else if (options.has("--explain") || options.has("--source")) {
            describe(options);
        } else {
            System.exit(run(options) ? 0 : 1);
        }
    }

    /** That class is compiled for a later JDK than this one. */
    @SuppressWarnings("unchecked")
    private static void segments(Bench bench) {
        if (Runtime.version().feature() < 22) {
            System.out.println("segments: skipped, needs JDK 22 or later");
            return;
        }
        try {
            Class<?> type = Class.forName(Main.class.getPackageName() + ".SegmentBenchmarks");
            ((Consumer<Bench>) type.getDeclaredConstructor().newInstance()).accept(bench);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("the benchmarks were built without JDK 22 or later", e);
        }
    }

    static List<String> knownNames() {
        List<String> known = new ArrayList<>(ALL.stream().map(Benchmark::name).toList());
        known.add(EVERY_WORKLOAD);
        Entry.ALL.forEach(entry -> known.add(entry.name()));
        known.addAll(YardstickBenchmark.NAMES);
        Case.ALL.forEach(row -> known.add(row.name()));
        known.addAll(List.of(YardstickBenchmark.REPORT, NestBenchmark.NAME));
        return known;
    }

    /** Prints sources and schedules, and runs nothing. */
    private static void describe(Options options) {
        List<NestBenchmark> nests = NestBenchmark.select(options);
        if (options.has("--source")) {
            nests.forEach(NestBenchmark::printSources);
        }
        if (options.has("--explain")) {
            YardstickBenchmark.explain(YardstickBenchmark.select(options), options);
            nests.forEach(benchmark -> benchmark.explain(Runner.defaultDevice()));
        }
    }

    private static boolean run(Options options) throws IOException {
        List<Benchmark> benchmarks = ALL.stream().filter(benchmark -> options.selects(benchmark.name())).toList();
        List<Entry> workloads = Entry.ALL.stream()
                .filter(entry -> options.selects(EVERY_WORKLOAD) || options.selects(entry.name()))
                .toList();
        List<GpuDevice> gpus = GpuDevice.list();
        if (!gpus.isEmpty()) {
            Set<String> programs = new TreeSet<>(workloads.isEmpty() ? List.of() : WorkloadSuite.PROGRAMS);
            benchmarks.forEach(benchmark -> programs.addAll(benchmark.references()));
            // All at once and before any timing, so that nvcc disturbs no measurement.
            CudaReference.build(List.copyOf(programs));
        }
        if (options.has("--prepare")) {
            return true;
        }
        System.out.printf("%s, Java %s, %d cores. Medians by the host's clock.%n",
                gpus.isEmpty() ? "No GPU" : gpus.get(0).name(), Runtime.version(),
                Runtime.getRuntime().availableProcessors());
        if (!benchmarks.isEmpty() || !workloads.isEmpty()) {
            gpus.stream().limit(1).forEach(WarmUp::run);
        }
        boolean succeeded = benchmarks.isEmpty() || runBenchmarks(benchmarks, gpus);
        succeeded &= workloads.isEmpty() || runWorkloads(workloads, gpus, options.has("--device-only"));
        succeeded &= runSupervised(options);
        return succeeded;
    }

    /** These run in processes of their own, and at small sizes on the simulator too. */
    private static boolean runSupervised(Options options) throws IOException {
        List<Case> rows = YardstickBenchmark.select(options);
        List<NestBenchmark> nests = NestBenchmark.select(options);
        if (rows.isEmpty() && nests.isEmpty()) {
            return true;
        }
        GpuDevice device = Runner.defaultDevice();
        if (device.equals(GpuDevice.simulator()) && !options.has("--small")) {
            System.out.println("everyday, poly and nests: skipped, need a GPU or --small");
            return true;
        }
        boolean succeeded = rows.isEmpty() || YardstickBenchmark.run(rows, options, device);
        for (NestBenchmark benchmark : nests) {
            succeeded &= benchmark.run(device);
        }
        return succeeded;
    }

    private static boolean runBenchmarks(List<Benchmark> benchmarks, List<GpuDevice> gpus) {
        System.out.println(Row.HEADING);
        boolean succeeded = true;
        for (Benchmark benchmark : benchmarks) {
            if (benchmark.needsGpu() && gpus.isEmpty()) {
                System.out.println(benchmark.name() + ": skipped, needs a GPU");
                continue;
            }
            succeeded &= attempt(benchmark.name(), gpus.isEmpty() ? GpuDevice.simulator() : gpus.get(0), gpu ->
                    benchmark.body().accept(new Bench(gpu, ARRAY_BYTES, CudaReference::run, System.out::println)));
        }
        return succeeded;
    }

    private static boolean runWorkloads(List<Entry> entries, List<GpuDevice> gpus, boolean deviceOnly)
            throws IOException {
        if (gpus.isEmpty()) {
            System.out.println("workloads: skipped, need a GPU");
            return true;
        }
        Map<String, Double> references = WorkloadSuite.measureReferences(entries);
        WorkloadReport report = WorkloadReport.begin(references);
        boolean succeeded = true;
        for (Entry entry : entries) {
            succeeded &= attempt(entry.name(), gpus.get(0), gpu ->
                    report.add(new WorkloadSuite(gpu, references, deviceOnly).measure(entry, entry.size())));
        }
        report.finish();
        return succeeded;
    }

    /** Runs one measurement on an executor of its own. A failure is printed, and the others still run. */
    private static boolean attempt(String name, GpuDevice device, Consumer<GpuExecutor> measurement) {
        try (GpuExecutor gpu = GpuExecutor.open(device)) {
            measurement.accept(gpu);
            return true;
        } catch (RuntimeException e) {
            System.out.println(name + ": FAILED");
            e.printStackTrace(System.out);
            return false;
        }
    }
}
