package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.Grid;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The launches around products of a matrix and a vector become one wherever no block would need another's results. */
class JoinedLaunchTest extends DeviceTest {
    private static final int SIZE = 96;

    private final float[] x = in.floats(SIZE);
    private final float[] y = in.floats(SIZE);
    private final float[] first = in.floats(SIZE * SIZE);
    private final float[] second = in.floats(SIZE * SIZE);

    @BeforeEach
    void preferTeams() {
        Schedules.force("as one nest,rows_vector$");
    }

    static void multiply(float[] weights, float[] from, int rows, float[] to, int start) {
        for (int row = 0; row < rows; row++) {
            float sum = 0;
            for (int i = 0; i < from.length; i++) sum += weights[row * from.length + i] * from[i];
            to[start + row] = sum;
        }
    }

    static float[] product(float[] weights, float[] from) {
        float[] to = new float[from.length];
        multiply(weights, from, to.length, to, 0);
        return to;
    }

    static float[] add(float[] to, float[] change) {
        for (int i = 0; i < to.length; i++) to[i] += change[i];
        return to;
    }

    static float[] normalise(float[] from) {
        float squares = 0;
        for (float value : from) squares += value * value;
        float scale = 1 / (float) Math.sqrt(squares);
        float[] to = new float[from.length];
        for (int i = 0; i < to.length; i++) to[i] = from[i] * scale;
        return to;
    }

    static void scaleByLargest(float[] from, int count, float[] to) {
        for (int t = 0; t < count; t++) {
            float largest = 0;
            for (int i = 0; i < to.length; i++) largest = Math.max(largest, from[t * to.length + i]);
            for (int i = 0; i < to.length; i++) to[t * to.length + i] = from[t * to.length + i] / largest;
        }
    }

    @Test
    void independentProductsOfDifferentSizesIntoOneArray() {
        int few = in.opaque(40);
        sameInLaunches(1, () -> {
            float[] all = new float[x.length + 2 * few];
            multiply(first, x, x.length, all, 0);
            multiply(second, x, few, all, x.length);
            multiply(first, y, few, all, x.length + few);
            return all;
        });
    }

    @Test
    void aResidualIsAnEpilogue() {
        sameInLaunches(1, () -> add(y, product(first, x)));
    }

    @Test
    void aGateJoinsBothOfItsProducts() {
        sameInLaunches(1, () -> {
            float[] gates = product(first, x);
            float[] ups = product(second, x);
            for (int i = 0; i < gates.length; i++) gates[i] = Math.max(0, gates[i]) * ups[i];
            return gates;
        });
    }

    @Test
    void aNormalisationIsAPrologueWhoseResultIsStillStored() {
        sameInLaunches(1, () -> {
            scaleByLargest(x, 1, y);
            return add(product(first, y), product(second, y));
        });
    }

    @Test
    void smallLoopsInARowAreOneBlock() {
        sameInLaunches(2, () -> product(first, normalise(x)));
    }

    @Test
    void oneBlockMakesEachUpdateOnceWhereItGoesRoundTwice() {
        int[] counts = in.ints(6000, -99, 99);
        sameInLaunches(2, () -> {
            int sum = 0;
            for (int i = 0; i < counts.length; i++) sum += ++counts[i];
            for (int i = 0; i < x.length; i++) x[i] += sum;
            return product(first, x);
        });
    }

    @Test
    void whatNeedsAllOfAResultWaitsForIt() {
        sameInLaunches(2, () -> product(second, product(first, x)));
    }

    @Test
    void anEpilogueMayNotWriteWhatOtherBlocksRead() {
        sameInLaunches(2, () -> add(x, product(first, x)));
    }

    @Test
    void aShiftedReadIsNoEpilogue() {
        sameInLaunches(2, () -> {
            float[] longer = new float[x.length + 1];
            multiply(first, x, x.length, longer, 0);
            for (int i = 0; i < y.length; i++) y[i] += longer[i + 1];
            return y;
        });
    }

    @Test
    void anExceptionAfterAProductIsTheJvms() {
        float[] longer = new float[SIZE + 1];
        sameFault(ArrayIndexOutOfBoundsException.class, () -> add(longer, product(first, x)));
    }

    @Test
    void aResidualAndANormalisationNeedNoWait() {
        Schedules.release();
        needsNoWait(() -> normalise(add(x, y)));
    }

    @Test
    void aGatherBeforeAWarpsSumNeedsNoWait() {
        int[] order = in.permutation(SIZE);
        needsNoWait(() -> {
            float[] gathered = new float[x.length];
            for (int i = 0; i < gathered.length; i++) gathered[i] = x[order[i]];
            float[] sums = new float[SIZE];
            Grid.of(SIZE).block(32).run(ctx -> sums[ctx.globalIdx] = ctx.simdSum(gathered[ctx.globalIdx]));
            return sums;
        });
    }

    private void needsNoWait(GpuSupplier<float[]> work) {
        String text = gpu.explain(work).toString();
        assertTrue(text.contains(" 0 waits") && text.contains("nothing stops a capture"), text);
        same(work);
    }
}
