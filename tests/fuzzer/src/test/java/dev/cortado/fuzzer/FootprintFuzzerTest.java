package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuException;
import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuSupplier;
import dev.cortado.fuzzer.Arguments.Twist;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** {@code -Dcortado.fuzz.footprints=N} runs more programs. */
class FootprintFuzzerTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.footprints", 100);

    @Test
    void workOnPartsOfArraysBehavesAsOnTheJvm() {
        Map<Outcome.Verdict, Integer> verdicts = new SeedRunner().requireNoFailure(FootprintGenerator::program, COUNT);
        assertTrue(verdicts.get(Outcome.Verdict.SAME_RESULT) > COUNT * 3 / 4, verdicts::toString);
    }

    @Test
    void elementsThatTheWorkDoesNotWriteKeepWhatAnotherThreadWrites() {
        runBesideAWriter(COUNT);
    }

    static void runBesideAWriter(int count) {
        List<Program> programs = LongStream.range(0, count).mapToObj(FootprintGenerator::program).toList();
        Classes classes = new Classes(new Javac().compile(programs));
        try (GpuExecutor gpu = Outcome.executor()) {
            long ran = programs.stream().filter(program -> runsBesideAWriter(gpu, classes, program)).count();
            assertTrue(ran > count * 3 / 4 && gpu.stats().kernelLaunches() > ran);
        }
    }

    private static boolean runsBesideAWriter(GpuExecutor gpu, Classes classes, Program program) {
        int[] expected = outputOnTheJvm(classes, program, 0);
        int[] fromOtherValues = outputOnTheJvm(classes, program, -1);
        int[] unwritten = IntStream.range(0, expected.length).filter(i -> expected[i] != fromOtherValues[i]).toArray();
        Arguments arguments = new Arguments(program.seed(), Twist.NONE);
        int[] output = output(arguments, 0);
        GpuSupplier<?> work = classes.work(program.seed(), arguments);
        try {
            GpuFuture<?> future = gpu.submit(work);
            while (!future.isDone()) {
                for (int i : unwritten) {
                    expected[i]++;
                    output[i]++;
                }
            }
            future.get();
        } catch (GpuException e) {
            assertTrue(e.getKind() == GpuException.Kind.REJECTED, e::toString);
            return false;
        }
        assertArrayEquals(expected, output, program::source);
        return true;
    }

    private static int[] outputOnTheJvm(Classes classes, Program program, int initial) {
        Arguments arguments = new Arguments(program.seed(), Twist.NONE);
        int[] output = output(arguments, initial);
        classes.work(program.seed(), arguments).get();
        return output;
    }

    private static int[] output(Arguments arguments, int initial) {
        int[] output = (int[]) arguments.get(FootprintGenerator.OUTPUT, int[].class);
        Arrays.fill(output, initial);
        return output;
    }
}
