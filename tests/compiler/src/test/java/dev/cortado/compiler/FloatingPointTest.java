package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.floats;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import org.junit.jupiter.api.Test;

/** Every float and double bytecode on every pair of edge values, bit for bit. */
class FloatingPointTest extends DeviceTest {
    private final float[] leftFloats = Edges.leftFloats();
    private final float[] rightFloats = Edges.rightFloats();
    private final double[] leftDoubles = Edges.leftDoubles();
    private final double[] rightDoubles = Edges.rightDoubles();

    private interface FloatOperator {
        float apply(float x, float y);
    }

    private float[] singles(FloatOperator operator) {
        return floats(Edges.PAIRS, i -> operator.apply(leftFloats[i], rightFloats[i]));
    }

    private double[] wide(DoubleBinaryOperator operator) {
        return doubles(Edges.PAIRS, i -> operator.applyAsDouble(leftDoubles[i], rightDoubles[i]));
    }

    @Test
    void floatOperatorsRoundOnceAndKeepSubnormals() {
        same(() -> singles((x, y) -> x + y));
        same(() -> singles((x, y) -> x - y));
        same(() -> singles((x, y) -> x * y));
        same(() -> singles((x, y) -> x / y));
        same(() -> singles((x, y) -> -x));
    }

    @Test
    void theAbsoluteValueOfNanIsUnordered() {
        same(() -> singles((x, y) -> (Math.abs(x) >= 0 ? 1 : 0) + (Math.abs(y) > -1 ? 2 : 0)));
        same(() -> wide((p, q) -> (Math.abs(p) >= 0 ? 1 : 0) + (Math.abs(q) > -1 ? 2 : 0)));
    }

    @Test
    void constantDividendsAndDivisors() {
        same(() -> singles((x, y) -> x / 4 - y / -0x1p126f));
        same(() -> singles((x, y) -> x / 0x1p127f + y / 0x1p-130f));
        same(() -> singles((x, y) -> 1 / x + y / 3));
        same(() -> wide((p, q) -> 1 / p + q / 0x1p1022));
        same(() -> wide((p, q) -> p / 10 + q / 0x1p-1074));
    }

    @Test
    void oneRoundingInDoubleIsDoneInFloat() {
        List<GpuSupplier<float[]>> narrowed = List.of(
                () -> singles((x, y) -> (float) Math.sqrt(x)),
                () -> singles((x, y) -> (float) (x * 0.5) + (float) ((double) x * y)),
                () -> singles((x, y) -> (float) ((double) x / y)),
                () -> singles((x, y) -> (float) (Math.floor(x) - Math.abs((double) y))),
                () -> singles((x, y) -> (float) Math.max(0.0, Math.min(Math.rint(x), 255.0))));
        for (GpuSupplier<float[]> work : narrowed) {
            same(work);
            assertFalse(gpu.explain(work).ptx().contains(".f64"));
        }
    }

    @Test
    void twoRoundingsInDoubleStayThere() {
        same(() -> singles((x, y) -> (float) (1 / Math.sqrt(x))));
        same(() -> singles((x, y) -> (float) ((double) x * y + x)));
        same(() -> singles((x, y) -> (float) (x * 0.1) + (float) Math.floor((double) x * y)));
    }

    @Test
    void doubleOperators() {
        same(() -> wide(Double::sum));
        same(() -> wide((p, q) -> p - q));
        same(() -> wide((p, q) -> p * q));
        same(() -> wide((p, q) -> p / q));
        same(() -> wide((p, q) -> -q));
    }

    @Test
    void remaindersAreExact() {
        same(() -> singles((x, y) -> x % y));
        same(() -> wide((p, q) -> p % q));
        same(() -> singles((x, y) -> x % 1f));
    }

    @Test
    void productsAreNeitherFusedNorRegrouped() {
        float[] f = in.floats(N);
        double[] d = in.doubles(N);
        same(() -> floats(N, i -> f[i] * f[i] - 0.3f * f[i]));
        same(() -> doubles(N, i -> d[i] * d[i] - 0.3 * d[i]));
        same(() -> floats(N, i -> f[i] + 1e7f - 1e7f + f[i] / 3));
    }

    @Test
    void identitiesThatSignedZeroAndNanBreak() {
        same(() -> singles((x, y) -> x + 0f));
        same(() -> singles((x, y) -> 0f - x));
        same(() -> singles((x, y) -> x * 0f));
        same(() -> singles((x, y) -> x - x));
        same(() -> wide((p, q) -> p / p));
        same(() -> wide((p, q) -> -(p - q)));
        same(() -> wide((p, q) -> p / 0x1p1023 + q / 10));
    }

    @Test
    void comparisonsWithNanAreFalse() {
        same(() -> singles((x, y) -> (x < y ? 1 : 0) | (x <= y ? 2 : 0) | (x > y ? 4 : 0) | (x >= y ? 8 : 0)));
        same(() -> wide((p, q) -> (p < q ? 1 : 0) | (p <= q ? 2 : 0) | (p > q ? 4 : 0) | (p >= q ? 8 : 0)));
        same(() -> singles((x, y) -> (x == y ? 1 : 0) | (x != y ? 2 : 0) | (x == x ? 4 : 0)));
        same(() -> wide((p, q) -> (p == q ? 1 : 0) | (p != q ? 2 : 0) | (p != p ? 4 : 0)));
    }

    @Test
    void negatedComparisonsWithNanAreTrue() {
        same(() -> singles((x, y) -> (!(x < y) ? 1 : 0) | (!(x <= y) ? 2 : 0) | (!(x > y) ? 4 : 0)));
        same(() -> wide((p, q) -> (!(p >= q) ? 1 : 0) | (!(p <= q) ? 2 : 0) | (!(p > q) ? 4 : 0)));
    }

    @Test
    void aChoiceByComparisonIsNotMathMin() {
        same(() -> singles((x, y) -> x < y ? x : y));
        same(() -> wide((p, q) -> p >= q ? p : q));
        same(() -> singles((x, y) -> x < 0 ? -x : x));
    }
}
