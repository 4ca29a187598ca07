package dev.cortado.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Prints the table of workloads as its rows are measured, and then writes it under build/. */
final class WorkloadReport {
    private final List<WorkloadResult> results = new ArrayList<>();

    private WorkloadReport() {}

    /** Takes what the CUDA C programs printed. */
    static WorkloadReport begin(Map<String, Double> references) {
        System.out.printf("%nThe floor: a device copy moves %.0f GB/s, and fused multiply-adds reach %.1f TFLOP/s.%n%n",
                1e-9 / Bench.figure(references, "copied byte"), 1e-12 / Bench.figure(references, "float operation"));
        System.out.print(WorkloadTable.HEADING);
        return new WorkloadReport();
    }

    void add(WorkloadResult result) {
        results.add(result);
        System.out.print(WorkloadTable.row(result));
    }

    void finish() throws IOException {
        String rows = results.stream().map(WorkloadTable::row).collect(Collectors.joining());
        String summary = WorkloadTable.summary(results);
        System.out.print(summary);
        Path directory = Files.createDirectories(Path.of("build"));
        Files.writeString(directory.resolve("workloads.md"), WorkloadTable.HEADING + rows + summary);
    }
}
