package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The command {@code nests} runs more programs. */
class NestFuzzerTest {
    private static final int MOST_OF_A_SHAPE = 20;
    /** A shape, and the rewrites and kinds of kernel that it should reach. */
    private static final String TARGETS = """
            column scratch: expanded
            atax: distributed, updates shared
            trmm: from a copy
            gather from the row: rewritten
            seeded scratch: expanded
            first match: rewritten
            both extremes: rewritten
            sparse in place: fast
            sparse to dense: rewritten
            two cursors: flat
            mirrored: tiled
            triangular totals: over boxes
            time steps: in one block, rows_wide, rows_wide_vector
            passes in any order: rows, rows_vector, rows_held
            extremes of rows: rows_split, rows_vector_split
            nearest: pairs, tiled_folded
            masked product: tiled, tiled_vector, flat_in_step
            gram: tensor, tensor_vector, tiled_split
            einsum: across, across_split, rows_nested_split, rows_jammed_split, across_jammed_split
            permuted: flat, flat_vector
            sparse product: balanced, ragged
            transpose: transposed
            window: columns
            tree: distributed
            """;

    /** Each shape gets programs until it has reached its targets. */
    @Test
    void everyRewriteAndFormGivesTheJvmsOutcome() {
        NestCampaign campaign = new NestCampaign(2, 1, false);
        for (String line : TARGETS.lines().toList()) {
            String shape = line.split(": ")[0];
            List<String> targets = List.of(line.split(": ")[1].split(", "));
            long[] seeds = LongStream.iterate(0, seed -> seed + 1)
                    .filter(seed -> Nest.of(seed).shape().equals(shape))
                    .limit(MOST_OF_A_SHAPE)
                    .toArray();
            for (int at = 0; at == 0 || (at < seeds.length && !campaign.covered().containsAll(targets)); at++) {
                assertEquals(List.of(), campaign.run(LongStream.of(seeds[at])).failures());
            }
            assertTrue(campaign.covered().containsAll(targets), () -> "not all of " + line + " ran in " + campaign);
        }
    }
}
