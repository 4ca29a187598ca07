package dev.cortado.fuzzer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.cortado.GpuDevice;
import dev.cortado.internal.compile.Pieces;
import dev.cortado.testing.TestDevice;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The other fuzzers' programs, in forced pieces. {@code -Dcortado.fuzz.pieces=N} runs N of each kind, and
 * {@code -Dcortado.fuzz.pieceBytes=N} sets the size of a piece.
 */
class PiecesFuzzerTest {
    private static final int COUNT =
            Integer.getInteger("cortado.fuzz.pieces", TestDevice.get().equals(GpuDevice.simulator()) ? 16 : 6);
    private static final int FIRST = Integer.getInteger("cortado.fuzz.first", 0);

    @BeforeEach
    void forcePieces() {
        Pieces.force(Integer.getInteger("cortado.fuzz.pieceBytes", 1500));
    }

    @AfterEach
    void releasePieces() {
        Pieces.release();
    }

    @Test
    void programs() {
        assertEquals(List.of(), new Campaign(Map.of(), 1, false).run(FIRST, COUNT).failures());
    }

    @Test
    void nests() {
        NestCampaign campaign = new NestCampaign(2, 1, false);
        assertEquals(List.of(), campaign.run(LongStream.range(FIRST, FIRST + COUNT / 4).mapToObj(Nest::of)).failures());
    }

    @Test
    void dependentLoops() {
        NestCampaign campaign = new NestCampaign(0, 1, false);
        campaign.run(LongStream.range(FIRST, FIRST + COUNT / 4).mapToObj(Nest::dependent));
        assertEquals(List.of(), campaign.failures());
    }

    @Test
    void partsOfArrays() {
        new SeedRunner().requireNoFailure(seed -> FootprintGenerator.program(FIRST + seed), COUNT);
    }

    @Test
    void elementsThatTheWorkDoesNotWriteKeepWhatAnotherThreadWrites() {
        FootprintFuzzerTest.runBesideAWriter(COUNT);
    }
}
