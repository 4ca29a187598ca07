package dev.cortado.compiler;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loops that qualify for 16-byte accesses, at every alignment of their first and last element. */
class WideAccessTest extends DeviceTest {
    private static final int LENGTH = 100;

    private interface Window {
        GpuSupplier<?> work(int from, int until);
    }

    /** Whatever lies outside the window must survive, which comparing the whole array shows. */
    private void sameInEveryWindow(int elementsPerAccess, Window window) {
        for (int from = 0; from <= elementsPerAccess; from++) {
            for (int length : new int[] {1, elementsPerAccess - 1, elementsPerAccess, 4 * elementsPerAccess + from}) {
                same(window.work(from, from + length));
            }
            same(window.work(from, LENGTH));
        }
    }

    @Test
    void bytes() {
        byte[] a = in.bytes(LENGTH), out = in.bytes(LENGTH);
        sameInEveryWindow(16, (from, until) -> () -> {
            for (int i = from; i < until; i++) out[i] = (byte) (a[i] * 3 + i);
            return out;
        });
    }

    @Test
    void booleans() {
        boolean[] a = in.booleans(LENGTH), out = in.booleans(LENGTH);
        sameInEveryWindow(16, (from, until) -> () -> {
            for (int i = from; i < until; i++) out[i] = a[i] == out[i];
            return out;
        });
    }

    @Test
    void shortsAndChars() {
        short[] a = in.shorts(LENGTH);
        char[] out = in.chars(LENGTH);
        sameInEveryWindow(8, (from, until) -> () -> {
            for (int i = from; i < until; i++) out[i] = (char) (a[i] / 3 + out[i] / 5);
            return out;
        });
    }

    @Test
    void floatsInPlace() {
        float[] a = in.edgeFloats(LENGTH);
        sameInEveryWindow(4, (from, until) -> () -> {
            for (int i = from; i < until; i++) a[i] *= 1.1f;
            return a;
        });
    }

    @Test
    void longsAndDoubles() {
        long[] a = in.longs(LENGTH);
        double[] out = in.doubles(LENGTH);
        sameInEveryWindow(2, (from, until) -> () -> {
            for (int i = from; i < until; i++) out[i] += a[i];
            return out;
        });
    }

    @Test
    void mixedWidths() {
        byte[] narrow = in.bytes(LENGTH);
        double[] wide = in.doubles(LENGTH);
        sameInEveryWindow(16, (from, until) -> () -> {
            for (int i = from; i < until; i++) wide[i] = narrow[i]++ * 0.5;
            return wide;
        });
    }

    @Test
    void sourceAndTargetAlignDifferently() {
        int[] a = in.ints(LENGTH), out = in.ints(LENGTH);
        sameInEveryWindow(4, (from, until) -> () -> {
            for (int i = from; i < until; i++) out[i] = a[i - from];
            return out;
        });
    }

    @Test
    void descending() {
        int[] a = in.ints(LENGTH), out = in.ints(LENGTH);
        sameInEveryWindow(4, (from, until) -> () -> {
            for (int i = until - 1; i >= from; i--) out[i] = a[i] - a[LENGTH - 1 - i];
            return out;
        });
    }

    @Test
    void aConditionalStoreWritesOnlyItsOwnElements() {
        byte[] a = in.bytes(LENGTH), out = in.bytes(LENGTH);
        sameInEveryWindow(16, (from, until) -> () -> {
            for (int i = from; i < until; i++) {
                if (a[i] > 0) out[i] = a[i];
            }
            return out;
        });
    }

    @Test
    void aGuardedLoadStaysWithinItsArray() {
        int[] brief = in.ints(37), out = in.ints(LENGTH);
        sameInEveryWindow(4, (from, until) -> () -> {
            for (int i = from; i < until; i++) out[i] = i < brief.length ? brief[i] : -1;
            return out;
        });
    }

    @Test
    void reductions() {
        byte[] a = in.bytes(LENGTH);
        sameInEveryWindow(16, (from, until) -> () -> {
            long sum = 0;
            for (int i = from; i < until; i++) sum += a[i] * i;
            return sum;
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {255, 256, 257, 4095, 4097, 70_001})
    void lengthsAroundWholeBlocks(int n) {
        int[] a = in.ints(n), b = in.ints(n);
        same(() -> IntArrays.add(a, b, new int[n]));
    }
}
