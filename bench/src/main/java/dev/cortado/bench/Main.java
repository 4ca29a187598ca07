package dev.cortado.bench;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import java.util.ArrayList;
import java.util.List;

/** Runs the benchmarks named by the arguments, or all of them. */
public final class Main {
    static final List<Benchmark> ALL = List.of(
            new Benchmark("maps", true, List.of("maps"), MapBenchmarks::residentMaps),
            new Benchmark("large", true, List.of("maps"), MapBenchmarks::pastTwoGibibytes),
            new Benchmark("reductions", true, List.of("reductions"), ReductionBenchmarks::run),
            new Benchmark("launches", true, List.of("launches"), LaunchBenchmarks::run),
            new Benchmark("transfers", true, List.of("transfers"), TransferBenchmarks::run),
            new Benchmark("overlap", true, List.of("overlap"), OverlapBenchmark::run),
            new Benchmark("soak", true, List.of(), Soak::run),
            new Benchmark("first-result", true, List.of("first_result"), FirstResult::run),
            new Benchmark("compile-time", false, List.of(), CompileTime::run));

    private static final int ARRAY_BYTES = 1 << 30;

    private Main() {}

    public static void main(String[] args) {
        List<String> names = new ArrayList<>(List.of(args));
        boolean listOnly = names.remove("--list");
        boolean prepareOnly = names.remove("--prepare");
        List<String> known = ALL.stream().map(Benchmark::name).toList();
        if (listOnly || !known.containsAll(names)) {
            System.out.println("Benchmarks: " + String.join(" ", known));
            System.exit(listOnly ? 0 : 2);
        }
        List<Benchmark> chosen = ALL.stream().filter(b -> names.isEmpty() || names.contains(b.name())).toList();
        List<GpuDevice> gpus = GpuDevice.list();
        if (!gpus.isEmpty()) {
            // All at once and before any timing, so that nvcc disturbs no measurement.
            CudaReference.build(chosen.stream().flatMap(b -> b.references().stream()).distinct().toList());
        }
        if (!prepareOnly) {
            System.exit(runAll(chosen, gpus) ? 0 : 1);
        }
    }

    private static boolean runAll(List<Benchmark> benchmarks, List<GpuDevice> gpus) {
        GpuDevice device = gpus.isEmpty() ? GpuDevice.simulator() : gpus.get(0);
        System.out.printf("%s, Java %s, %d cores. Medians by the host's clock.%n",
                gpus.isEmpty() ? "No GPU" : device.name(), Runtime.version(),
                Runtime.getRuntime().availableProcessors());
        System.out.println(Row.HEADING);
        boolean succeeded = true;
        for (Benchmark benchmark : benchmarks) {
            if (benchmark.needsGpu() && gpus.isEmpty()) {
                System.out.println(benchmark.name() + ": skipped, needs a GPU");
                continue;
            }
            try (GpuExecutor gpu = GpuExecutor.open(device)) {
                benchmark.body().accept(new Bench(gpu, ARRAY_BYTES, CudaReference::run, System.out::println));
            } catch (RuntimeException e) {
                System.out.println(benchmark.name() + ": FAILED");
                e.printStackTrace(System.out);
                succeeded = false;
            }
        }
        return succeeded;
    }
}
