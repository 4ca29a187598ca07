package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuException;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

/** Objects.checkIndex, checkFromToIndex and checkFromIndexSize. */
class RangeCheckTest extends DeviceTest {
    private static final int LIMIT = 100;

    private final int[] keys = in.ints(N, 0, LIMIT - 10);
    private final int[] table = in.ints(LIMIT);

    private int[] map(IntUnaryOperator function) {
        int[] out = new int[keys.length];
        for (int i = 0; i < out.length; i++) out[i] = function.applyAsInt(keys[i]);
        return out;
    }

    /** The work passes, and then throws for the earlier of two bad keys. */
    private void passesThenThrows(GpuSupplier<?> work) {
        same(work);
        keys[700] = -3;
        keys[900] = LIMIT + 5;
        sameFault(IndexOutOfBoundsException.class, work);
    }

    @Test
    void anIndex() {
        passesThenThrows(() -> map(key -> table[Objects.checkIndex(key, table.length)]));
    }

    @Test
    void anIndexOnTheHost() {
        int first = keys.length;
        sameFault(IndexOutOfBoundsException.class, () -> {
            int offset = Objects.checkIndex(first, table.length);
            return map(key -> key + offset);
        });
    }

    @Test
    void anIndexWidenedToLong() {
        passesThenThrows(() -> map(key -> (int) Objects.checkIndex((long) key, 5_000_000_000L)));
    }

    @Test
    void aRange() {
        passesThenThrows(() -> map(key -> Objects.checkFromToIndex(key, key + 4, LIMIT)));
    }

    @Test
    void aStartAndASize() {
        passesThenThrows(() -> map(key -> Objects.checkFromIndexSize(key, 4, table.length)));
    }

    @Test
    void aFailedCheckCanBeCaught() {
        same(() -> map(key -> {
            try {
                return Objects.checkFromToIndex(key, key + 30, table.length);
            } catch (IndexOutOfBoundsException e) {
                return -1;
            }
        }));
    }

    @Test
    void everyNumberOfAMessageIsRecorded() {
        keys[700] = 98;
        assertEquals("Range [98, 102) out of bounds for length 100",
                messageOf(() -> map(key -> Objects.checkFromToIndex(key, key + 4, table.length))));
        assertEquals("Index 102 out of bounds for length 100",
                messageOf(() -> map(key -> (int) Objects.checkIndex(key + 4L, table.length))));
    }

    private String messageOf(GpuSupplier<?> work) {
        GpuException failure = assertThrows(GpuException.class, () -> gpu.submit(work).get());
        assertEquals(GpuException.Kind.KERNEL_THREW, failure.getKind(), failure::getMessage);
        assertEquals(IndexOutOfBoundsException.class, failure.getCause().getClass());
        return failure.getCause().getMessage();
    }
}
