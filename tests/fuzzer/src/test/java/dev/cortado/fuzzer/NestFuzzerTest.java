package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The command {@code nests} runs more programs. */
class NestFuzzerTest {
    private static final int FIRST_SEEDS = 17;
    /** These reach what the first seeds do not. */
    private static final List<String> SHAPES = List.of("trmm", "nearest", "sparse product", "time steps", "transpose",
            "window", "softmax", "loss", "gather from the row", "doitgen", "masked product");

    @Test
    void everyRewriteAndFormGivesTheJvmsOutcome() {
        LongStream chosen = SHAPES.stream().mapToLong(shape -> LongStream.iterate(0, seed -> seed + 1)
                .filter(seed -> Nest.of(seed).shape().equals(shape)).findFirst().orElseThrow());
        NestCampaign campaign =
                new NestCampaign(2, 1, false).run(LongStream.concat(LongStream.range(0, FIRST_SEEDS), chosen));
        assertEquals(List.of(), campaign.failures());
        List<String> missing = Stream.of("expanded", "distributed", "from a copy", "in one block", "updates shared",
                        "tensor", "tensor_vector", "tiled", "tiled_vector", "tiled_split", "rows", "rows_vector",
                        "rows_wide", "rows_wide_vector", "rows_split", "rows_vector_split", "across", "across_split",
                        "flat", "flat_vector", "balanced", "transposed", "columns", "pairs")
                .filter(part -> !campaign.covered().contains(part))
                .toList();
        assertEquals(List.of(), missing, () -> "what never ran in " + campaign);
    }
}
