package dev.cortado.bench;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import dev.cortado.bench.BreakEvenCase.Operation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Times each column operation at each size on the JVM and on the GPU, and writes docs/break-even.md. */
final class BreakEven {
    private static final List<Integer> SIZES = List.of(1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000);
    private static final Path PAGE = Path.of("docs", "break-even.md");
    /** Calls go on for this long, first to warm up and then to be timed. */
    private static final double SECONDS = 0.06;
    /** For the first size, when the JIT has yet to compile either side's code. */
    private static final double FIRST_WARM_UP_SECONDS = 0.3;
    private static final int MIN_SAMPLES = 3;

    /** Keeps the JVM from dropping work whose result nobody reads. */
    static volatile Object sink = 0;

    private BreakEven() {}

    /** Seconds for one call. */
    record Times(int rows, double oneCore, double allCores, double resident, double withTransfers) {}

    static void run(Bench bench) {
        List<BreakEvenPage.Section> sections = new ArrayList<>();
        for (Operation operation : BreakEvenCase.OPERATIONS) {
            List<Integer> sizes = SIZES.subList(0, SIZES.size() - operation.sizesFewer());
            List<Times> times = sizes.stream()
                    .map(rows -> measure(bench.gpu(), operation, rows,
                            rows.equals(sizes.get(0)) ? FIRST_WARM_UP_SECONDS : SECONDS))
                    .toList();
            sections.add(new BreakEvenPage.Section(operation.name(), operation.description(), times));
            Times last = times.get(times.size() - 1);
            bench.duration(String.format("%s, %,d rows, with transfers", operation.name(), last.rows()),
                    last.withTransfers(), "the JVM on all cores", last.allCores());
        }
        String machine = GpuDevice.list().get(0).name() + ", " + AllCores.CORES + " CPU cores and JDK "
                + Runtime.version().feature();
        try {
            Files.createDirectories(PAGE.toAbsolutePath().getParent());
            Files.writeString(PAGE, BreakEvenPage.render(machine, sections));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        System.out.println("Wrote " + PAGE.toAbsolutePath());
    }

    static Times measure(GpuExecutor gpu, Operation operation, int rows, double warmUpSeconds) {
        try (BreakEvenCase sides = new BreakEvenCase(gpu)) {
            operation.setUp().accept(sides, rows);
            return new Times(rows, median(kept(sides.oneCore), warmUpSeconds),
                    median(kept(sides.allCores), warmUpSeconds), median(sides.resident, warmUpSeconds),
                    median(sides.withTransfers, warmUpSeconds));
        }
    }

    private static Runnable kept(Supplier<?> work) {
        return () -> sink = work.get();
    }

    private static double median(Runnable action, double warmUpSeconds) {
        sample(action, 1, warmUpSeconds);
        return Bench.median(sample(action, MIN_SAMPLES, Math.min(warmUpSeconds, SECONDS)));
    }

    private static double[] sample(Runnable action, int count, double seconds) {
        List<Double> samples = new ArrayList<>();
        long start = System.nanoTime();
        while (samples.size() < count || System.nanoTime() - start < seconds * 1e9) {
            samples.add(Bench.seconds(action));
        }
        return samples.stream().mapToDouble(Double::doubleValue).toArray();
    }
}
