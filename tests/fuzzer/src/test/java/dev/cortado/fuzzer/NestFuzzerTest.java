package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Iterator;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The commands {@code nests} and {@code dependents} run more programs. */
class NestFuzzerTest {
    private static final int MOST_OF_A_SHAPE = 20;
    /** A shape, and the rewrites and kinds of kernel that it should reach. */
    private static final String TARGETS = """
            column scratch: expanded
            atax: distributed, updates shared
            trmm: from a copy
            gather from the row: rewritten
            seeded scratch: expanded
            growing scratch: expanded
            growing row: rewritten, expanded
            one array for two: from a copy
            first match: rewritten
            both extremes: rewritten
            sparse in place: fast
            sparse to dense: rewritten
            two cursors: flat
            mirrored: tiled
            triangular totals: over boxes
            time steps: one_block, persistent
            passes in any order: rows, rows_vector, rows_held, rows_wide, rows_wide_vector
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
    private static final String DEPENDENT_TARGETS = """
            running sum: scan, tile_totals
            segmented sum: scan, segment_totals
            running bits: scan
            generator: scan
            modular sum: scan
            sum in memory backwards: store held, scan
            sliding window: scan
            filter: scan
            several cursors: recurrences expanded
            feedback: recurrence apart
            scatter: last store
            rotation: last store
            counting sort: ranked by key
            counting sort in two statements: ranked by key
            two running totals: tile_totals
            breadth first: first claim
            best by index: total
            read ahead: read ahead
            seidel: wavefront
            edit distance: wavefront, totals by rows
            two rows: wavefront
            intervals: wavefront
            all shortest paths: index sets split
            left looking: wavefront
            orthogonalise: accumulator held
            pivoted elimination: one_block, persistent
            until converged: one_block, persistent
            sequential between: one_thread
            """;

    @Test
    void everyRewriteAndFormGivesTheJvmsOutcome() {
        NestCampaign campaign = new NestCampaign(2, 1, false);
        TARGETS.lines().forEach(line -> reach(line, Nest::of, campaign));
    }

    /** Each shape has its own campaign, so that it cannot pass on what another has reached. */
    @Test
    void everyWayToRunDependentIterationsGivesTheJvmsOutcome() {
        DEPENDENT_TARGETS.lines().forEach(line -> reach(line, Nest::dependent, new NestCampaign(2, 1, false)));
    }

    /** The line's shape gets programs until the campaign has reached its targets. */
    private static void reach(String line, LongFunction<Nest> generator, NestCampaign campaign) {
        String shape = line.split(": ")[0];
        List<String> targets = List.of(line.split(": ")[1].split(", "));
        Iterator<Nest> nests = LongStream.iterate(0, seed -> seed + 1).mapToObj(generator)
                .filter(nest -> nest.shape().equals(shape))
                .limit(MOST_OF_A_SHAPE)
                .iterator();
        do {
            assertEquals(List.of(), campaign.run(Stream.of(nests.next())).failures());
        } while (!campaign.covered().containsAll(targets) && nests.hasNext());
        assertTrue(campaign.covered().containsAll(targets), () -> "not all of " + line + " ran in " + campaign);
    }
}
