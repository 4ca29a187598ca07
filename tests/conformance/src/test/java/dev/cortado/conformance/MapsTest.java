package dev.cortado.conformance;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One parallel loop: Java's arithmetic, control flow and exceptions. */
class MapsTest extends ConformanceTest {
    static int[] add(int[] a, int[] b) {
        int[] sum = new int[a.length];
        for (int i = 0; i < sum.length; i++) sum[i] = a[i] + b[i];
        return sum;
    }

    static float[] saxpy(float alpha, float[] x, float[] y) {
        for (int i = 0; i < y.length; i++) y[i] = alpha * x[i] + y[i];
        return y;
    }

    static int[] oddSlots(int[] a) {
        for (int i = 3; i < a.length; i += 2) a[i] = ~a[i];
        return a;
    }

    static long[] bits(int[] a, long[] b) {
        long[] out = new long[a.length];
        for (int i = 0; i < a.length; i++) {
            int v = a[i];
            out[i] = (v << 31) ^ ((v * v) >> 20) ^ (v >>> b[i]) ^ (b[i] << v)
                    ^ -(v & Integer.MIN_VALUE) ^ ((long) v * 100);
        }
        return out;
    }

    static int[] divide(int[] a, int[] b) {
        int[] out = new int[a.length];
        for (int i = 0; i < a.length; i++) out[i] = a[i] / b[i] + 31 * (a[i] % b[i]);
        return out;
    }

    static float[] nibbles(byte[] packed) {
        float[] out = new float[packed.length];
        for (int i = 0; i < out.length; i++) {
            out[i] = ((packed[i] & 15) - 8) * 0.5f + (packed[i] & 255) + (char) packed[i];
        }
        return out;
    }

    static long[] casts(double[] d, float[] f) {
        long[] out = new long[d.length];
        for (int i = 0; i < out.length; i++) {
            out[i] = (int) d[i] + 3 * (long) d[i] + 5 * (long) f[i] + 7 * (int) f[i] + (short) f[i];
        }
        return out;
    }

    static float[] unordered(float[] a, float[] b) {
        float[] out = new float[a.length];
        for (int i = 0; i < out.length; i++) {
            if (!(a[i] >= b[i])) out[i] = Math.min(a[i], b[i]);
            else if (a[i] != b[i]) out[i] = a[i] % b[i];
            else out[i] = Math.max(a[i], -b[i]);
        }
        return out;
    }

    static int[] escapeTime(float[] re, float[] im) {
        int[] steps = new int[re.length];
        for (int i = 0; i < steps.length; i++) {
            float x = 0, y = 0;
            int n = 0;
            while (n < 60) {
                if (x * x + y * y > 4) break;
                float next = x * x - y * y + re[i] - 1;
                y = 2 * x * y + im[i];
                x = next;
                n++;
            }
            steps[i] = n;
        }
        return steps;
    }

    static int classify(int v, int rounds) {
        int acc = v;
        if (v % 2 == 0) for (int k = 0; k < rounds; k++) acc += k;
        else for (int k = rounds; --k > 0; ) acc ^= acc << k;
        int sign = acc < 0 ? -1 : 1;
        if (acc < 0) return sign * (acc >> 3);
        switch (acc & 7) {
            case 0: acc++; // falls through
            case 1: return acc * 3;
            case 5: return -acc;
            default: return rounds == 3 || (rounds == 2 && v > 0) ? 1 : 0;
        }
    }

    static int[] classifyAll(int[] a, int[] rounds) {
        int[] out = new int[a.length];
        for (int i = 0; i < a.length; i++) out[i] = classify(a[i], rounds[i]);
        return out;
    }

    static int[] swapEachRound(int[] a, int[] b, int[] rounds) {
        int[] out = new int[a.length];
        for (int i = 0; i < out.length; i++) {
            int[] front = a, back = b;
            for (int k = 0; k < rounds[i]; k++) {
                int[] held = front;
                front = back;
                back = held;
            }
            out[i] = front[i] - back[i];
        }
        return out;
    }

    static int[] gather(int[] table, int[] index, int[] out) {
        for (int i = 0; i < out.length; i++) out[i] = table[index[i]];
        return out;
    }

    static int[] shiftRight(int[] from, int[] to) {
        for (int i = 1; i < to.length; i++) to[i] = from[i - 1] + 1;
        return to;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 256, N})
    void addsArraysOfAnyLength(int n) {
        int[] a = in.ints(n), b = in.ints(n);
        same(() -> add(a, b));
    }

    @Test
    void addsEmptyArrays() {
        int[] a = {}, b = {};
        sameEvenIfIdle(() -> add(a, b));
    }

    @Test
    void noFusedMultiplyAdd() {
        float[] x = in.floats(N), y = in.floats(N);
        same(() -> saxpy(1.1f, x, y));
    }

    @Test
    void oneArrayAsInputAndOutput() {
        float[] x = in.edgeFloats(N);
        same(() -> saxpy(3f, x, x));
    }

    @Test
    void startAndStride() {
        int[] a = in.ints(N);
        same(() -> oddSlots(a));
    }

    @Test
    void shiftsAndSignBits() {
        int[] a = in.ints(N);
        long[] b = in.longs(N);
        same(() -> bits(a, b));
    }

    @Test
    void divisionByNegatives() {
        int[] a = in.ints(N), b = in.ints(N, -3, 0);
        same(() -> divide(a, b));
    }

    @Test
    void bytes() {
        byte[] p = in.bytes(N);
        same(() -> nibbles(p));
    }

    @Test
    void floatingToIntegralCasts() {
        double[] d = in.edgeDoubles(N);
        float[] f = in.edgeFloats(N);
        same(() -> casts(d, f));
    }

    @Test
    void nanAndSignedZero() {
        float[] a = in.edgeFloats(N), b = in.edgeFloats(N);
        same(() -> unordered(a, b));
    }

    @Test
    void innerLoopWithTwoExits() {
        float[] re = in.floats(N), im = in.floats(N);
        same(() -> escapeTime(re, im));
    }

    @Test
    void helperWithMerges() {
        int[] a = in.ints(N), r = in.ints(N, 0, 5);
        same(() -> classifyAll(a, r));
    }

    @Test
    void swappedReferences() {
        int[] a = in.ints(N), b = in.ints(N), r = in.ints(N, 0, 4);
        same(() -> swapEachRound(a, b, r));
    }

    @Test
    void divisionByZero() {
        int[] a = in.ints(N), b = in.ints(N, 0, 50);
        sameFault(ArithmeticException.class, () -> divide(a, b));
    }

    @Test
    void secondArrayTooShort() {
        int[] a = in.ints(N), b = in.ints(N - 9);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> add(a, b));
    }

    @Test
    void nullArray() {
        int[] a = in.ints(N), b = null;
        sameFault(NullPointerException.class, () -> add(a, b));
    }

    @Test
    void earliestBadIndex() {
        int[] t = in.ints(90), x = in.ints(N, -5, 99), o = in.ints(N);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> gather(t, x, o));
    }

    @Test
    void usableAfterAFault() {
        int[] t = in.ints(90), x = in.ints(N, 0, 90), o = in.ints(N);
        int[] bad = in.ints(N, -5, 99);
        sameFault(ArrayIndexOutOfBoundsException.class, () -> gather(t, bad, o));
        same(() -> gather(t, x, o));
    }

    @Test
    void shiftBetweenTwoArrays() {
        int[] a = in.ints(N), b = in.ints(N);
        same(() -> shiftRight(a, b));
    }

    @Test
    void shiftWithinOneArray() {
        int[] a = in.ints(N);
        sameOrRefused(() -> shiftRight(a, a));
    }
}
