package dev.cortado.bench;

import dev.cortado.GpuDevice;
import dev.cortado.bench.nests.Ceilings;
import dev.cortado.bench.nests.Instance;
import dev.cortado.bench.nests.Nest;
import dev.cortado.bench.nests.NestClasses;
import dev.cortado.bench.nests.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The benchmark {@code nests}: random loop nests against their floors, to find the cliffs that no list names. */
final class NestBenchmark {
    static final String NAME = "nests";

    private static final int COUNT = 200;
    private static final int LIMIT_SECONDS = 3;

    private final Options options;
    private final Mode mode;
    private final List<Trial> trials;
    private final List<Nest> nests;

    NestBenchmark(Options options, Mode mode) {
        this.options = options;
        this.mode = mode;
        List<Integer> numbers = options.numbers().isEmpty()
                ? IntStream.range(0, Math.max(1, options.number("--count", COUNT))).boxed().toList()
                : options.numbers();
        trials = numbers.stream().map(number -> new Trial(number.toString(), mode)).toList();
        nests = NestSuite.draw(trials, options);
    }

    /** One for each mode that is asked for, or none if the nests are not. */
    static List<NestBenchmark> select(Options options) {
        boolean isSelected = options.selects(NAME) || !options.numbers().isEmpty();
        List<Mode> modes = isSelected ? options.modes(Mode.FAST) : List.of();
        return modes.stream().map(mode -> new NestBenchmark(options, mode)).toList();
    }

    void printSources() {
        nests.forEach(nest -> System.out.printf("// %s%n%s%n", nest, Source.of(nest)));
    }

    void explain(GpuDevice device) {
        NestClasses classes = new NestClasses(nests);
        for (Nest nest : nests) {
            Ceilings.Floor floor = Ceilings.of(device.name()).floor(nest, mode.isFast());
            String heading = String.format("%d: %s, floor %s ms (%s)",
                    nest.number(), nest, Figures.milliseconds(floor.seconds()), floor.cause());
            try (Instance instance = new Instance(nest, classes, null)) {
                Explainer.print(heading, mode, instance.work());
            }
        }
    }

    /** Returns whether every nest ran and was right. */
    boolean run(GpuDevice device) throws IOException {
        Ceilings ceilings = Ceilings.of(device.name());
        System.out.printf("%nNests, %s, against the floors of an %s:%n", mode, ceilings.card());
        List<NestResult> timed = new ArrayList<>();
        new Supervisor(NAME, options.number("--timeout", LIMIT_SECONDS), options, trials, measurement -> {
            NestResult result = NestResult.of(nests.get(timed.size()), ceilings, measurement);
            timed.add(result);
            System.out.println(result);
            if (options.has("--kernels")) {
                measurement.kernels().forEach(System.out::println);
            }
        }).measure(Worker.class);
        List<NestResult> results = timed.parallelStream().map(NestResult::checked).toList();
        String summary = NestReport.summary(results);
        System.out.print(summary);
        Path file = Files.createDirectories(Path.of("build")).resolve(NAME + mode.suffix + ".txt");
        Files.writeString(file, NestReport.lines(results) + summary);
        return results.stream().allMatch(result -> result.measurement().counts());
    }
}
