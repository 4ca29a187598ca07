package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuExecutor;
import dev.cortado.fuzzer.Arguments.Twist;
import dev.cortado.internal.compile.Schedules;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** {@code -Dcortado.fuzz.layers=N} runs more programs. */
class LayerFuzzerTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.layers", 12);
    /** At these sizes the cost model would seldom choose a team. */
    private static final List<String> FORMS =
            List.of("as one nest,one by one,packed$,rows_vector$,rows$", "packed_,rows$,across$,columns,flat");

    @Test
    void packedProductsAndJoinedLaunchesBehaveAsOnTheJvm() {
        List<Program> programs = LongStream.range(0, COUNT).mapToObj(LayerGenerator::program).toList();
        Classes classes = new Classes(new Javac().compile(programs));
        List<String> kernels = new ArrayList<>();
        try (GpuExecutor gpu = Outcome.executor()) {
            for (Program program : programs) {
                for (String forms : FORMS) {
                    Schedules.force(forms);
                    Outcome outcome = Outcome.of(gpu, classes.work(program.seed(), new Arguments(0, Twist.NONE)));
                    assertFalse(outcome.verdict().isFailure(), forms + ": " + outcome.detail() + program.source());
                    kernels.addAll(outcome.kernels());
                }
            }
        } finally {
            Schedules.release();
        }
        for (String part : List.of("packed", "packed_wide", "packed_narrow", "and", "then")) {
            long count = kernels.stream().filter(part::equals).count();
            System.out.println("kernels with " + part + ": " + count);
            assertTrue(count > 0, part);
        }
    }
}
