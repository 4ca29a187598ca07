package dev.cortado.compiler;

import static dev.cortado.compiler.Products.multiply;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuSupplier;
import dev.cortado.compiler.Products.Row;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A matrix of narrow numbers times a vector is one kernel with wide loads, however its blocks are spelled. */
class PackedProductTest extends DeviceTest {
    private static final int ROWS = 12;
    /** More than a round of the kernel. */
    private static final int COLUMNS = 2048 + 192;

    private final int rows = in.opaque(ROWS);
    private final int columns = in.opaque(COLUMNS);
    private final float[] x = in.floats(COLUMNS);

    private static boolean isPacked(GpuExecutor gpu, GpuSupplier<?> work) {
        return gpu.explain(work).toString().contains("_packed");
    }

    private GpuSupplier<float[]> product(String layout) {
        Row weights = Products.named(layout, ROWS * COLUMNS);
        return product(weights, rows, columns, x);
    }

    private static GpuSupplier<float[]> product(Row weights, int rows, int columns, float[] x) {
        Schedules.force("as one nest,packed");
        return () -> multiply(weights, rows, columns, x);
    }

    @ParameterizedTest
    @ValueSource(strings = {"buffer blocks", "array blocks", "nibble blocks", "integer blocks", "halves",
        "divided blocks", "paired nibbles"})
    void inJavasOrder(String layout) {
        GpuSupplier<float[]> work = product(layout);
        assertTrue(isPacked(gpu, work), layout);
        sameInLaunches(1, work);
    }

    @ParameterizedTest
    @ValueSource(strings = {"halves", "brains", "scaled rows", "groups", "divided blocks", "divided nibbles",
        "buffer blocks"})
    void withFastMath(String layout) {
        GpuSupplier<float[]> work = product(layout);
        try (GpuExecutor fast = settings().fastMath(true).open()) {
            assertTrue(isPacked(fast, work), layout);
            float[] expected = work.get();
            float largest = 0;
            for (float value : expected) largest = Math.max(largest, Math.abs(value));
            assertArrayEquals(expected, fast.submit(work).get(), 1e-5f * largest, layout);
        }
    }

    @Test
    void aMatrixThatEndsInsideAVectorIsNotReadPastItsEnd() {
        GpuSupplier<float[]> work = product(new Products.ArrayBlocks(in.bytes(3 * 70 * 34), 0), 3, columns, x);
        assertFalse(isPacked(gpu, work));
        same(work);
    }

    @Test
    void aShortMatrixThrows() {
        Row weights = new Products.ArrayBlocks(in.bytes(ROWS * 70 * 34 - 16), 0);
        sameFault(ArrayIndexOutOfBoundsException.class, product(weights, rows, columns, x));
    }
}
