package dev.cortado.bench;

import dev.cortado.GpuArray;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuRunnable;
import dev.cortado.bench.workloads.Entry;
import dev.cortado.bench.workloads.Operand;
import dev.cortado.bench.workloads.Workload;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;

/**
 * Checks and times workloads.
 *
 * @param references what the CUDA C programs printed for these workloads
 * @param deviceOnly whether to leave out the times on the JVM and with transfers
 */
record WorkloadSuite(GpuExecutor gpu, Map<String, Double> references, boolean deviceOnly) {
    static final List<String> PROGRAMS = List.of("workload_ports", "workload_libraries");

    /** The references may fuse and regroup, so their checksums agree only roughly. */
    private static final double CHECKSUM_TOLERANCE = 1e-3;

    /** Runs the reference programs, one after the other. */
    static Map<String, Double> measureReferences(List<Entry> entries) {
        List<String> arguments = entries.stream().map(entry -> entry.name() + "=" + entry.size()).toList();
        Map<String, Double> figures = new LinkedHashMap<>();
        PROGRAMS.forEach(program -> figures.putAll(CudaReference.run(program, arguments)));
        return figures;
    }

    WorkloadResult measure(Entry entry, int size) {
        Workload<?> workload = entry.factory().apply(size);
        workload.runOnJvm();
        Map<String, Double> alternatives = new LinkedHashMap<>();
        Timing exact;
        Timing fast;
        try {
            workload.inputs().forEach(Operand::moveToDevice);
            exact = checkAndTime(workload, false, workload::run);
            workload.alternatives(gpu).forEach((name, action) -> alternatives.put(name, medianSeconds(action)));
            fast = checkAndTime(workload, true, workload::runFast);
        } finally {
            workload.inputs().forEach(Operand::moveToHeap);
            workload.output().moveToHeap();
        }
        long computed = workload.jvmRanges().stream().mapToLong(range -> range.until() - range.from()).sum();
        double share = (double) computed / workload.items();
        return new WorkloadResult(
                entry,
                exact.seconds(),
                fast.seconds(),
                reference(entry.name() + " port", exact.checksum()),
                reference(entry.name() + " library", exact.checksum()),
                floorSeconds(workload.cost()),
                deviceOnly ? Double.NaN : medianSeconds(workload::runOnJvm) / share,
                share < 1,
                deviceOnly ? Double.NaN : medianSeconds(() -> gpu.launch(workload::run).get()),
                alternatives);
    }

    private record Timing(double seconds, double checksum) {}

    private Timing checkAndTime(Workload<?> workload, boolean fastMath, GpuRunnable work) {
        GpuArray<?> resident = workload.output().zeroOnDevice();
        double seconds = medianSeconds(() -> gpu.launch(work).get());
        Object output = resident.toHost().get();
        double error = Outputs.relativeError(workload, output);
        Bench.check(error <= workload.tolerance(fastMath), (fastMath ? "fastMath" : "exact") + " is off by " + error);
        return new Timing(seconds, Outputs.checksum(output));
    }

    /** A reference's time counts only if it computed what Cortado did. */
    private double reference(String name, double checksum) {
        double theirs = references.getOrDefault(name + " checksum", checksum);
        Bench.check(Math.abs(theirs - checksum) <= CHECKSUM_TOLERANCE * checksum,
                name + " has the checksum " + theirs + ", not " + checksum);
        return Bench.figure(references, name);
    }

    private double floorSeconds(Workload.Cost cost) {
        return Math.max(
                cost.bytes() * Bench.figure(references, "copied byte"),
                cost.floatOperations() * Bench.figure(references, "float operation"));
    }

    /** As {@code brief_median_seconds} in workloads.cuh: a warm-up, then 3 to 31 samples, for about 0.1 s. */
    private static double medianSeconds(Runnable action) {
        action.run();
        DoubleStream.Builder samples = DoubleStream.builder();
        double total = 0;
        for (int count = 0; count < 3 || (count < 31 && total < 0.1); count++) {
            double seconds = Bench.seconds(action);
            samples.add(seconds);
            total += seconds;
        }
        return Bench.median(samples.build().toArray());
    }
}
