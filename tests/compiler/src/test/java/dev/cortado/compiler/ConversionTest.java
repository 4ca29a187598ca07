package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.floats;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;

import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every conversion bytecode on edge values, and loads and stores of the narrow types. */
class ConversionTest extends DeviceTest {
    private static final int COUNT = Edges.PAIRS;

    @Test
    void fromInt() {
        int[] a = Edges.rightInts();
        same(() -> longs(COUNT, i -> a[i]));
        same(() -> floats(COUNT, i -> a[i]));
        same(() -> doubles(COUNT, i -> a[i]));
        same(() -> ints(COUNT, i -> (byte) a[i]));
        same(() -> ints(COUNT, i -> (char) a[i]));
        same(() -> ints(COUNT, i -> (short) a[i]));
    }

    @Test
    void fromLongRoundsOnce() {
        long[] a = Edges.rightLongs();
        same(() -> ints(COUNT, i -> (int) a[i]));
        same(() -> floats(COUNT, i -> a[i]));
        same(() -> doubles(COUNT, i -> a[i]));
    }

    @Test
    void fromFloatSaturatesAndTurnsNanToZero() {
        float[] a = Edges.rightFloats();
        same(() -> ints(COUNT, i -> (int) a[i]));
        same(() -> longs(COUNT, i -> (long) a[i]));
        same(() -> doubles(COUNT, i -> a[i]));
        same(() -> ints(COUNT, i -> (byte) a[i] + 3 * (char) a[i] + 5 * (short) a[i]));
    }

    @Test
    void fromDoubleSaturatesAndTurnsNanToZero() {
        double[] a = Edges.rightDoubles();
        same(() -> ints(COUNT, i -> (int) a[i]));
        same(() -> longs(COUNT, i -> (long) a[i]));
        same(() -> floats(COUNT, i -> (float) a[i]));
        same(() -> ints(COUNT, i -> (int) (long) a[i]));
    }

    @Test
    void roundTripsAreNotIdentities() {
        int[] a = Edges.rightInts();
        long[] b = Edges.rightLongs();
        double[] d = Edges.rightDoubles();
        same(() -> ints(COUNT, i -> (int) (float) a[i] ^ (char) (byte) a[i] ^ (short) (char) a[i] * 3));
        same(() -> longs(COUNT, i -> (long) (double) b[i] + (int) b[i]));
        same(() -> doubles(COUNT, i -> (float) d[i]));
    }

    @Test
    void constantsConvertAsValuesDo() {
        same(() -> longs(N, i -> {
            double nan = Double.NaN, huge = 1e30;
            return i + (int) nan + (long) huge + (int) -huge + (byte) huge;
        }));
    }

    @Test
    void narrowLoadsExtendByTheirType() {
        byte[] b = in.bytes(N);
        short[] s = in.shorts(N);
        char[] c = in.chars(N);
        boolean[] z = in.booleans(N);
        same(() -> longs(N, i -> z[i] ? b[i] * 65537L + s[i] : c[i] - (b[i] >>> 4)));
    }

    static void narrow(int[] a, byte[] b, short[] s, char[] c, boolean[] z) {
        for (int i = 0; i < a.length; i++) {
            b[i] += a[i];
            s[i] >>>= a[i];
            c[i] *= 1.5;
            z[i] ^= b[i] < s[i] & c[i] > 999;
        }
    }

    @Test
    void narrowStoresTruncate() {
        int[] a = in.ints(N);
        byte[] b = in.bytes(N);
        short[] s = in.shorts(N);
        char[] c = in.chars(N);
        boolean[] z = in.booleans(N);
        sameEffect(() -> narrow(a, b, s, c, z));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, -1, 200, 40_000, Integer.MIN_VALUE})
    void capturedScalarsOfEveryType(int seed) {
        byte b = (byte) seed;
        short s = (short) seed;
        char c = (char) seed;
        boolean z = seed < 0;
        long l = seed * 5_000_000_011L;
        float f = seed / 7f;
        double d = seed / 9.0;
        same(() -> doubles(N, i -> (z ? i * b : i + s) + c + l % (i + 1) + f * i + d));
    }

    @Test
    void resultsAreBoxedByTheirType() {
        int[] a = in.ints(N, -99_999, 0);
        same(() -> (byte) IntArrays.sum(a));
        same(() -> (short) IntArrays.sum(a));
        same(() -> (char) IntArrays.sum(a));
        same(() -> IntArrays.sum(a) < 0);
        same(() -> IntArrays.sum(a) * 1_000_000L);
        same(() -> IntArrays.sum(a) / 3f);
        same(() -> IntArrays.sum(a) / 3.0);
    }
}
