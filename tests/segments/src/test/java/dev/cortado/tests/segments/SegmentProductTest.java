package dev.cortado.tests.segments;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuSupplier;
import dev.cortado.internal.compile.Schedules;
import dev.cortado.testing.DeviceTest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** Blocks of 34 bytes, somewhere inside a segment, times a vector. */
class SegmentProductTest extends DeviceTest {
    private static final int ROWS = 9;
    private static final int COLUMNS = 640;

    private final MemorySegment file = Arena.ofAuto().allocate(ROWS * COLUMNS / 32 * 34 + 61, 16);
    private final float[] x = in.floats(COLUMNS);

    SegmentProductTest() {
        byte[] bytes = in.bytes((int) file.byteSize());
        for (int at = 0; at < bytes.length; at++) {
            // No half is infinite or NaN.
            file.set(JAVA_BYTE, at, (byte) (bytes[at] & ~4));
        }
    }

    static float[] byElement(MemorySegment file, long base, int rows, float[] x) {
        float[] y = new float[rows];
        for (int row = 0; row < rows; row++) {
            float sum = 0;
            for (int j = 0; j < x.length; j++) {
                int at = row * x.length + j;
                long block = base + at / 32 * 34L;
                float scale = Float.float16ToFloat(file.get(JAVA_SHORT_UNALIGNED, block));
                sum += file.get(JAVA_BYTE, block + 2 + at % 32) * scale * x[j];
            }
            y[row] = sum;
        }
        return y;
    }

    static float[] byBlock(MemorySegment file, long base, int rows, float[] x) {
        float[] y = new float[rows];
        for (int row = 0; row < rows; row++) {
            long block = base + row * x.length / 32 * 34L;
            for (int j = 0; j < x.length; j += 32, block += 34) {
                float part = 0;
                for (int k = 0; k < 32; k++) part += file.get(JAVA_BYTE, block + 2 + k) * x[j + k];
                y[row] += part * Float.float16ToFloat(file.get(JAVA_SHORT_UNALIGNED, block));
            }
        }
        return y;
    }

    private void isPacked(GpuSupplier<float[]> work) {
        Schedules.force("as one nest,packed$");
        String text = gpu.explain(work).toString();
        assertTrue(text.contains("_packed"), text);
        same(work);
    }

    @Test
    void anElementAtATime() {
        long base = in.opaque(22);
        isPacked(() -> byElement(file, base, ROWS, x));
    }

    @Test
    void aBlockAtATime() {
        long base = in.opaque(6);
        isPacked(() -> byBlock(file, base, ROWS, x));
    }
}
