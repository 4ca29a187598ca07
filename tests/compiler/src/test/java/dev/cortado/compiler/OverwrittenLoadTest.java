package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/**
 * An element that is read and then overwritten gives its old value. The assembler may move a read-only load past the
 * store, which the simulator never does, so these also look at the PTX.
 */
class OverwrittenLoadTest extends DeviceTest {
    private static final Pattern READ_ONLY_INT = Pattern.compile("ld\\.global\\.nc\\.(v4\\.)?b32");

    private final int[] counts = in.ints(3237, -20, 20);
    private final float[] limits = in.floats(counts.length);

    static float[] takeAndClear(int[] taken, int[] cleared, float[] limits) {
        float[] out = new float[limits.length];
        for (int i = 0; i < out.length; i++) {
            int count = taken[i];
            cleared[i] = 0;
            if (limits[i] < count) out[i] = 0.1f;
        }
        return out;
    }

    static int[] twice(int[] from, int[] to) {
        for (int i = 0; i < to.length; i++) to[i] = 2 * from[i];
        return to;
    }

    @Test
    void underOneName() {
        GpuSupplier<float[]> work = () -> takeAndClear(counts, counts, limits);
        assertFalse(READ_ONLY_INT.matcher(gpu.explain(work).ptx()).find(), gpu.explain(work)::ptx);
        same(work);
    }

    @Test
    void underTwoNames() {
        int[] alias = counts, other = new int[counts.length];
        assertTrue(gpu.explain(() -> takeAndClear(counts, other, limits)).toString().contains("takeAndClear_vector"));
        GpuSupplier<float[]> work = () -> takeAndClear(counts, alias, limits);
        assertTrue(gpu.explain(work).toString().contains("takeAndClear_checked"), gpu.explain(work)::toString);
        String ptx = gpu.explain(work).ptx(), checked = ptx.substring(ptx.indexOf(".entry takeAndClear_checked"));
        assertFalse(READ_ONLY_INT.matcher(checked).find(), checked);
        same(work);
    }

    @Test
    void aStoreOfWhatWasLoadedKeepsTheFastKernel() {
        int[] alias = counts;
        GpuSupplier<int[]> work = () -> twice(counts, alias);
        assertTrue(gpu.explain(work).toString().contains("twice_vector"), gpu.explain(work)::toString);
        same(work);
    }
}
