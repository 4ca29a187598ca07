package dev.cortado.fuzzer;

import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** The fuzzers' command line. It exits with 1 if anything failed. */
public final class Main {
    private static final String USAGE = """
            usage: fuzz COMMAND FIRST_SEED COUNT [FILE]
              programs  run generated programs against the JVM; FILE is a corpus that holds those seeds
              corpus    compile the programs into FILE
              show      print each program, and how it fares on each set of arguments
              nests     run generated loop nests against the JVM, under the schedules that are legal for them
              nest      print each nest, and how it fares under every legal schedule
              dependents, dependent
                        the same two, for loops whose iterations depend on each other
              classes   give the compiler damaged class files
            -Dcortado.fuzz.shrink=N shrinks the first N failures (default 3).
            -Dcortado.fuzz.schedules=N forces N schedules on each program (default 3); 12 reach every legal one.
              For nests it is the number for each set of arguments (default 4).
            -Dcortado.fuzz.bulky=N gives N% of the nests several tiles along every loop (default 3).
            -Dcortado.fuzz.chains=N makes N% of the loops runs over the same elements (default 20).""";

    private Main() {}

    public static void main(String[] args) throws IOException {
        String seeds = " \\d{1,15} [1-9]\\d{0,8}";
        String commands = "(programs|corpus)" + seeds + " .+|(programs|show|nests?|dependents?|classes)" + seeds;
        if (!String.join(" ", args).matches(commands)) {
            System.err.println(USAGE);
            System.exit(2);
        }
        long start = System.nanoTime();
        Path file = args.length > 3 ? Path.of(args[3]) : null;
        List<String> failures = run(args[0], Long.parseLong(args[1]), Integer.parseInt(args[2]), file);
        System.out.printf("%.0f s%n", (System.nanoTime() - start) / 1e9);
        System.exit(failures.isEmpty() ? 0 : 1);
    }

    private static List<String> run(String command, long first, int count, Path file) throws IOException {
        if (command.equals("corpus")) {
            Corpus.write(file, first, count);
            return List.of();
        }
        if (command.equals("classes")) {
            ClassFileFuzzer.Result result = ClassFileFuzzer.run(first, count);
            result.failures().forEach(System.out::println);
            System.out.println(result);
            return result.failures();
        }
        int shrinks = Integer.getInteger("cortado.fuzz.shrink", 3);
        if (command.matches("nests?|dependents?")) {
            boolean verbose = !command.endsWith("s");
            int schedules = verbose ? Integer.MAX_VALUE : Integer.getInteger("cortado.fuzz.schedules", 4);
            NestCampaign campaign = new NestCampaign(schedules, shrinks, verbose).run(LongStream
                    .range(first, first + count).mapToObj(command.startsWith("nest") ? Nest::of : Nest::dependent));
            System.out.println("on " + TestDevice.get().name() + ", " + campaign);
            return campaign.failures();
        }
        boolean show = command.equals("show");
        for (long seed = first; show && seed < first + count; seed++) {
            System.out.print(Generator.program(seed).source());
        }
        Map<String, byte[]> corpus = file == null ? Map.of() : Corpus.read(file);
        Tally tally = new Campaign(corpus, shrinks, show).run(first, count);
        System.out.println("on " + TestDevice.get().name() + ", " + tally);
        return tally.failures();
    }
}
