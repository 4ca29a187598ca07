package dev.cortado.bench;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import dev.cortado.bench.workloads.Entry;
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
            new Benchmark("grids", true, List.of("grids"), GridBenchmarks::run),
            new Benchmark("columns", true, List.of("columns"), ColumnBenchmarks::run),
            new Benchmark("break-even", true, List.of(), BreakEven::run),
            new Benchmark("launches", true, List.of("launches"), LaunchBenchmarks::run),
            new Benchmark("transfers", true, List.of("transfers"), TransferBenchmarks::run),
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
        List<String> names = new ArrayList<>(List.of(args));
        boolean listOnly = names.remove("--list");
        boolean prepareOnly = names.remove("--prepare");
        boolean deviceOnly = names.remove("--device-only");
        List<String> known = new ArrayList<>(ALL.stream().map(Benchmark::name).toList());
        known.add(EVERY_WORKLOAD);
        Entry.ALL.forEach(entry -> known.add(entry.name()));
        if (listOnly || !known.containsAll(names)) {
            System.out.println("Benchmarks: " + String.join(" ", known));
            System.exit(listOnly ? 0 : 2);
        }
        List<Benchmark> benchmarks = ALL.stream().filter(b -> names.isEmpty() || names.contains(b.name())).toList();
        List<Entry> workloads = Entry.ALL.stream()
                .filter(entry -> names.isEmpty() || names.contains(EVERY_WORKLOAD) || names.contains(entry.name()))
                .toList();
        List<GpuDevice> gpus = GpuDevice.list();
        if (!gpus.isEmpty()) {
            Set<String> programs = new TreeSet<>(workloads.isEmpty() ? List.of() : WorkloadSuite.PROGRAMS);
            benchmarks.forEach(benchmark -> programs.addAll(benchmark.references()));
            // All at once and before any timing, so that nvcc disturbs no measurement.
            CudaReference.build(List.copyOf(programs));
        }
        if (!prepareOnly) {
            System.out.printf("%s, Java %s, %d cores. Medians by the host's clock.%n",
                    gpus.isEmpty() ? "No GPU" : gpus.get(0).name(), Runtime.version(),
                    Runtime.getRuntime().availableProcessors());
            gpus.stream().limit(1).forEach(WarmUp::run);
            boolean benchmarksSucceeded = benchmarks.isEmpty() || runBenchmarks(benchmarks, gpus);
            boolean workloadsSucceeded = workloads.isEmpty() || runWorkloads(workloads, gpus, deviceOnly);
            System.exit(benchmarksSucceeded && workloadsSucceeded ? 0 : 1);
        }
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
        report.finish(gpus.get(0).name());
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
