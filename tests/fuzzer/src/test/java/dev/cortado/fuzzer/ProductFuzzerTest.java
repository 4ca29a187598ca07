package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.GpuExecutor;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.TestDevice;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** {@code -Dcortado.fuzz.products=N} runs more programs. */
class ProductFuzzerTest {
    private static final int COUNT = Integer.getInteger("cortado.fuzz.products", 12);
    private static final int FIRST = Integer.getInteger("cortado.fuzz.firstProduct", 0);
    /** Not every product has every tile, so each names one that all have too. */
    private static final List<String> FORMS = List.of("wgmma256x128,wgmma128x64,tensor_mma128", "tensor_wgmma128$",
            "tensor_wgmma64", "tensor_mma128", "tensor_wgmma64", "tensor_mma64");

    @AfterEach
    void release() {
        Schedules.release();
    }

    @Test
    void productsOnTensorCoresAreTheJvms() {
        assumeTrue(TestDevice.get().computeCapability().equals("9.0"));
        List<Program> programs = LongStream.range(FIRST, FIRST + COUNT).mapToObj(ProductGenerator::program).toList();
        Classes classes = new Classes(new Javac().compile(programs));
        int reached = 0;
        try (GpuExecutor gpu = Outcome.executor()) {
            for (Program program : programs) {
                String form = FORMS.get((int) (program.seed() % FORMS.size()));
                Schedules.force("as one nest,updates apart," + form);
                Arguments arguments = new Arguments(program.seed(), Arguments.Twist.NONE);
                Outcome outcome = Outcome.of(gpu, classes.work(program.seed(), arguments));
                assertFalse(outcome.verdict().isFailure() || outcome.verdict() == Outcome.Verdict.REFUSED,
                        () -> form + ": " + outcome.detail() + "\n" + program.source());
                reached += outcome.kernels().toString().contains("mma") ? 1 : 0;
            }
        }
        assertTrue(reached >= COUNT / 2, reached + " of " + COUNT + " ran on tensor cores");
    }
}
