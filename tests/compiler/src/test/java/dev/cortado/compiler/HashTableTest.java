package dev.cortado.compiler;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.cortado.GpuExecutor;
import dev.cortado.GpuFuture;
import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import dev.cortado.testing.TestDevice;
import org.junit.jupiter.api.Test;

/** Hashed subscripts, and searches that mostly end at once. */
class HashTableTest extends DeviceTest {
    private static int[] lookUp(int[] table, int[] keys) {
        int[] found = new int[keys.length];
        for (int i = 0; i < keys.length; i++) {
            found[i] = table[(i * 0x9e3779b1) >>> 24] + keys[i];
        }
        return found;
    }

    private static int[] probe(int[] table, int[] starts) {
        int[] ends = new int[starts.length];
        for (int i = 0; i < starts.length; i++) {
            int slot = starts[i];
            for (int left = table.length; left > 0 && table[slot] != 0; left--) {
                slot++;
            }
            ends[i] = slot;
        }
        return ends;
    }

    @Test
    void aProductThatWrapsStillFitsItsTable() {
        int[] table = in.ints(256), keys = in.ints(N), small = in.ints(255);
        same(() -> lookUp(table, keys));
        sameFault(ArrayIndexOutOfBoundsException.class, () -> lookUp(small, keys));
        try (GpuExecutor profiled = GpuExecutor.builder().device(TestDevice.get()).profiling(true).open()) {
            GpuFuture<int[]> future = profiled.submit(() -> lookUp(table, keys));
            future.get();
            assertFalse(future.profile().toString().contains("checked"), future.profile().toString());
        }
    }

    /** A load that runs ahead of the loop's exit is a plain one, since its index may be anything. */
    @Test
    void aProbeLoadsNothingAhead() {
        int[] table = in.ints(N, 0, 4), starts = in.ints(N, 0, N);
        GpuSupplier<int[]> work = () -> probe(table, starts);
        table[N - 1] = 0;
        same(work);
        String ptx = gpu.explain(work).ptx();
        String fastest = ptx.substring(0, ptx.indexOf("\n}"));
        assertTrue(fastest.contains("ld.global.nc") && !fastest.contains("ld.global.b32"), fastest);
        table[N - 1] = 1;
        starts[7] = N - 1;
        sameFault(ArrayIndexOutOfBoundsException.class, work);
    }
}
