package dev.cortado.ops;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Holds an operation of {@link Columns} against a scalar loop, on the JVM and on the device. */
abstract class ColumnsTest extends DeviceTest {
    /** The JVM gives {@code expected}, and the device gives the same. */
    final void gives(Object expected, GpuSupplier<?> work) {
        assertArrayEquals(new Object[] {expected}, new Object[] {work.get()});
        same(work);
    }

    /** As {@link #gives}, for columns that may be empty. */
    final void gives(int rows, Object expected, GpuSupplier<?> work) {
        if (rows > 0) {
            gives(expected, work);
        } else {
            assertArrayEquals(new Object[] {expected}, new Object[] {work.get()});
            sameEvenIfIdle(work);
        }
    }

    final void rejects(String message, GpuSupplier<?> work) {
        assertEquals(message, assertThrows(IllegalArgumentException.class, work::get).getMessage());
        sameFault(IllegalArgumentException.class, work);
    }

    /** Columns that are empty, of one row, of edge values, skewed, and at last random and {@code rows} long. */
    final List<int[]> intColumns(int rows) {
        int[] skewed = Arrays.stream(in.ints(N)).map(value -> value % 16 == 1 ? value : -7).toArray();
        return List.of(new int[0], new int[] {Integer.MAX_VALUE}, in.ints(N), skewed, in.ints(rows));
    }

    /** As {@link #intColumns}. */
    final List<long[]> longColumns(int rows) {
        long[] skewed = Arrays.stream(in.longs(N)).map(value -> value % 16 == 1 ? value : Long.MAX_VALUE).toArray();
        return List.of(new long[0], new long[] {Long.MIN_VALUE}, skewed, in.longs(rows));
    }

    static int[] tabulate(int rows, IntUnaryOperator value) {
        return IntStream.range(0, rows).map(value).toArray();
    }

    static int[] rowsWhere(int rows, IntPredicate test) {
        return IntStream.range(0, rows).filter(test).toArray();
    }

    /** A size for several blocks on the simulator, and on a GPU for many more than run at once. */
    static int many(int onSimulator) {
        return TestDevice.isGpu() ? 200 * onSimulator + 1 : onSimulator;
    }
}
