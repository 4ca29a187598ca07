package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import java.util.function.IntBinaryOperator;
import org.junit.jupiter.api.Test;

/** Every int bytecode on every pair of edge values, and the constant forms that an optimiser rewrites. */
class IntArithmeticTest extends DeviceTest {
    private final int[] left = Edges.leftInts();
    private final int[] right = Edges.rightInts();

    private int[] zip(IntBinaryOperator operator) {
        return ints(Edges.PAIRS, i -> operator.applyAsInt(left[i], right[i]));
    }

    @Test
    void sumsAndProductsWrap() {
        same(() -> zip((x, y) -> x + y));
        same(() -> zip((x, y) -> x - y));
        same(() -> zip((x, y) -> x * y));
        same(() -> zip((x, y) -> -x));
        same(() -> zip((x, y) -> x * y + x));
    }

    @Test
    void divisionTruncatesAndOverflows() {
        same(() -> zip((x, y) -> y == 0 ? 17 : x / y));
        same(() -> zip((x, y) -> y == 0 ? 17 : x % y));
    }

    @Test
    void divisionByConstants() {
        same(() -> zip((x, y) -> x / 1 + 3 * (y / -1) + 5 * (x % 1) + 7 * (y % -1)));
        same(() -> zip((x, y) -> x / 2 + 31 * (y % 2)));
        same(() -> zip((x, y) -> x / -8 + 31 * (y % -8)));
        same(() -> zip((x, y) -> x / 7 + 31 * (y % 10)));
        same(() -> zip((x, y) -> x / Integer.MIN_VALUE + 31 * (y % Integer.MIN_VALUE)));
        same(() -> zip((x, y) -> (x >>> 1) / 4 + (y & 255) % 16));
    }

    @Test
    void shiftCountsAreMasked() {
        same(() -> zip((x, y) -> x << y));
        same(() -> zip((x, y) -> x >> y));
        same(() -> zip((x, y) -> x >>> y));
        same(() -> zip((x, y) -> (x << 32) + (y >> 33) + (x >>> -1)));
        same(() -> zip((x, y) -> (x << 20 << 20) + (y >> 20 >> 20) + (x << 8 >> 8) + (y << 8 >>> 8)));
    }

    @Test
    void bitwiseOperators() {
        same(() -> zip((x, y) -> x & y));
        same(() -> zip((x, y) -> x | y));
        same(() -> zip((x, y) -> x ^ ~y));
    }

    @Test
    void comparisonsAreSigned() {
        same(() -> zip((x, y) -> (x < y ? 1 : 0) | (x <= y ? 2 : 0) | (x > y ? 4 : 0) | (x >= y ? 8 : 0)));
        same(() -> zip((x, y) -> (x == y ? 1 : 0) | (x != y ? 2 : 0) | (x == 0 ? 4 : 0) | (x != 0 ? 8 : 0)));
        same(() -> zip((x, y) -> (x < 0 ? 1 : 0) | (x <= 0 ? 2 : 0) | (x > 0 ? 4 : 0) | (x >= 0 ? 8 : 0)));
    }

    @Test
    void identitiesThatOverflowBreaks() {
        same(() -> zip((x, y) -> x + 1 > x ? 1 : 0));
        same(() -> zip((x, y) -> x - y < 0 ? 1 : 0));
        same(() -> zip((x, y) -> x * 2 / 2));
        same(() -> zip((x, y) -> Math.abs(x) >= 0 ? 1 : 0));
        same(() -> zip((x, y) -> x * x >= 0 ? 1 : 0));
    }

    @Test
    void aNegatedOperandInAChainOfExtremes() {
        same(() -> zip((x, y) -> Math.max(y, Math.abs(x))));
        same(() -> zip((x, y) -> Math.max(Math.max(y, -x), 7)));
        same(() -> zip((x, y) -> Math.min(Math.min(x * -1, y), x ^ y)));
    }

    @Test
    void incrementsOfEveryWidth() {
        same(() -> zip((x, y) -> x++ + ++x * y-- - --y));
        same(() -> zip((x, y) -> (x += 30_000) ^ (y -= 129)));
    }
}
