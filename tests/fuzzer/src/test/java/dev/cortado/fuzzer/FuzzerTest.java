package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuDevice;
import dev.cortado.GpuExecutor;
import dev.cortado.fuzzer.Arguments.Twist;
import dev.cortado.testing.TestDevice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FuzzerTest {
    @Test
    void generatedProgramsGiveTheJvmsOutcome() {
        // A GPU's driver takes a second over each program's kernels, one at a time, and its card may choose others.
        boolean isSimulated = TestDevice.get().equals(GpuDevice.simulator());
        Tally tally = new Campaign(Map.of(), 1, false).run(0, isSimulated ? 300 : 30);
        assertEquals(List.of(), tally.failures());
        assertTrue(tally.launchedShare() > 0.5, () -> "too few programs reach the device: " + tally);
        Set<String> everyKind = Set.of("checked", "fast", "vector", "binned", "total", "search", "tiled", "transposed",
                "columns", "rows", "rows_vector", "across", "terms", "checked_terms", "count_terms", "in_order",
                "fold", "partition", "short_segments", "sequential");
        assertTrue(!isSimulated || tally.kernelKinds().containsAll(everyKind), () -> "a kind never ran: " + tally);
    }

    @Test
    void damagedClassFilesCompileOrAreRefused() {
        ClassFileFuzzer.Result result = ClassFileFuzzer.run(0, 300);
        assertEquals(List.of(), result.failures());
        assertTrue(result.compiled() > 0 && result.compiled() < result.tried() * 3 / 4, result::toString);
    }

    @Test
    void aCorpusHoldsTheProgramsOfItsSeeds(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("corpus.zip");
        Corpus.write(file, 40, 5);
        assertEquals(new Campaign(Map.of(), 0, false).run(40, 5).toString(),
                new Campaign(Corpus.read(file), 0, false).run(40, 5).toString());
    }

    @Test
    void aDeviceThatRunsOtherCodeIsCaught() {
        Classes classes = new Classes(storing("i"), storing("i | 1"));
        try (GpuExecutor gpu = Outcome.executor()) {
            Outcome outcome = Outcome.of(gpu, classes.work(0, new Arguments(0, Twist.NONE)));
            assertEquals(Outcome.Verdict.WRONG, outcome.verdict(), outcome::detail);
        }
    }

    @Test
    void shrinkingLeavesLittleButTheCause() {
        Javac javac = new Javac();
        Program program = Generator.program(0);
        for (long seed = 1; program.source().length() < 2000 || !program.source().contains(">>>"); seed++) {
            program = Generator.program(seed);
        }
        String shrunk = Shrinker.shrink(program, candidate -> candidate.source().contains(">>>")
                && !javac.compile(List.of(candidate)).isEmpty()).source();
        assertTrue(shrunk.contains(">>>") && shrunk.length() < program.source().length() / 2, shrunk);
    }

    private static Map<String, byte[]> storing(String value) {
        String method = "static Object run(PARAMETERS) {\nfor (int i = 0; i < n; i++) ia[i] = %s;\nreturn null;\n}";
        return new Javac().compile(List.of(new Program(0, Node.statement(method.formatted(value)))));
    }
}
