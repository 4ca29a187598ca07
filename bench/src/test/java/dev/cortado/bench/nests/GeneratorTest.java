package dev.cortado.bench.nests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Pins what the generator covers, and the arithmetic of a floor. */
class GeneratorTest {
    private static final List<Nest> NESTS = IntStream.range(0, 200).mapToObj(n -> Generator.draw(1, n, true)).toList();

    @Test
    void aSeedAndANumberDecideANest() {
        assertEquals(NESTS.get(7), Generator.draw(1, 7, true));
        assertNotEquals(NESTS.get(7), Generator.draw(2, 7, true));
    }

    @Test
    void everyFloorIsAtLeastFiftyMicrosecondsOnEitherCard() {
        for (Ceilings card : List.of(Ceilings.H100, Ceilings.H200)) {
            assertTrue(NESTS.stream().allMatch(nest -> card.floor(nest, true).seconds() >= 50e-6));
        }
    }

    @Test
    void everyKindOfNestIsDrawn() {
        assertEquals(5, NESTS.stream().map(nest -> nest.extents().size()).distinct().count());
        assertEquals(3 * 5, NESTS.stream().map(nest -> List.of(nest.type(), nest.reduction())).distinct().count());
        assertTrue(NESTS.stream().anyMatch(nest -> nest.triangle() != null));
        assertTrue(NESTS.stream().anyMatch(nest -> nest.reduced().contains(0) && nest.length(nest.output()) > 1));
        assertTrue(NESTS.stream().anyMatch(nest -> nest.extents().contains(3)));
        assertTrue(NESTS.stream().anyMatch(nest -> nest.extents().stream().anyMatch(extent -> extent > 1_000_000)));
    }

    @Test
    void theFloorOfAProductCountsItsBytesItsOperationsAndItsChain() {
        Nest product = new Nest(0, Element.FLOAT, List.of(1000, 2000, 4096), List.of(plain(0, 2), plain(2, 1)), false,
                Reduction.SUM, plain(1, 0), false, null);
        assertEquals("float sum ik*kj->ji, i<1000 j<2000 k<4096", product.toString());
        Ceilings.Floor fast = Ceilings.H100.floor(product, true);
        Ceilings.Floor exact = Ceilings.H100.floor(product, false);
        assertEquals(4 * (3000 * 4096 + 2e6) / 3030e9, fast.bytes(), 1e-12);
        assertEquals(2e6 * 4096 / (128 * 132 * 1.98e9), fast.seconds(), 1e-12);
        assertEquals(2 * fast.seconds(), exact.seconds(), 1e-12);
        assertEquals(4096 * 2.05e-9, exact.chain(), 1e-12);
    }

    private static Tensor plain(Integer... layout) {
        return new Tensor(List.of(layout), Function.NONE);
    }
}
