package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.longs;

import dev.cortado.testing.DeviceTest;
import java.util.function.LongBinaryOperator;
import org.junit.jupiter.api.Test;

/** Every long bytecode on every pair of edge values, and the constant forms that an optimiser rewrites. */
class LongArithmeticTest extends DeviceTest {
    private final long[] left = Edges.leftLongs();
    private final long[] right = Edges.rightLongs();

    private long[] zip(LongBinaryOperator operator) {
        return longs(Edges.PAIRS, i -> operator.applyAsLong(left[i], right[i]));
    }

    @Test
    void carriesCrossTheHalves() {
        same(() -> zip((p, q) -> p + q));
        same(() -> zip((p, q) -> p - q));
        same(() -> zip((p, q) -> p * q - p));
        same(() -> zip((p, q) -> -p));
    }

    @Test
    void productsOfWidenedInts() {
        same(() -> zip((p, q) -> (long) (int) p * (int) q));
        same(() -> zip((p, q) -> (p & 0xffff_ffffL) * (q & 0xffff_ffffL)));
        same(() -> zip((p, q) -> (int) p * (int) q));
    }

    @Test
    void quotientsAndRemainders() {
        same(() -> zip((p, q) -> q == 0 ? 17 : p / q));
        same(() -> zip((p, q) -> q == 0 ? 17 : p % q));
        same(() -> zip((p, q) -> p / -1 + q % -1 + p / 4 + 31 * (q % 4)));
        same(() -> zip((p, q) -> p / 1_000_000_007L + 31 * (q % -(1L << 32)) + p / Long.MIN_VALUE));
    }

    @Test
    void shiftCountsAreMaskedToSixBits() {
        same(() -> zip((p, q) -> p << q));
        same(() -> zip((p, q) -> p >> q));
        same(() -> zip((p, q) -> p >>> q));
        same(() -> zip((p, q) -> (p << 64) + (q >> 65) + (p >>> -1) + (q << 32) + (p >>> 32)));
    }

    @Test
    void theLeastValueIsItsOwnNegation() {
        same(() -> zip((p, q) -> (Math.abs(p) >= 0 ? 1 : 0) | (Math.abs(p - q) > -5 ? 2 : 0) | (-p < 0 ? 4 : 0)));
    }

    @Test
    void bitwiseOperators() {
        same(() -> zip((p, q) -> (p & q) * 3 + (p | q) * 5 + (p ^ ~q)));
    }

    @Test
    void comparisonsSeeAllSixtyFourBits() {
        same(() -> zip((p, q) -> (p < q ? 1 : 0) | (p <= q ? 2 : 0) | (p > q ? 4 : 0) | (p >= q ? 8 : 0)));
        same(() -> zip((p, q) -> (p == q ? 1 : 0) | (p != 0 ? 2 : 0) | (p + 1 > p ? 4 : 0)));
    }
}
