package dev.cortado.compiler;

import static dev.cortado.GpuException.Reason.LOOP_DEPENDENCE;
import static dev.cortado.GpuException.Reason.UNCOUNTED_LOOP;

import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** Loops that are parallel only for some values, on both sides of that line. */
class IdiomTest extends DeviceTest {
    private final int[] a = in.ints(N);

    static int[] byChar(char from, char to) {
        int[] out = new int[to - from + 1];
        for (char c = from; c <= to; c++) out[c - from] = c;
        return out;
    }

    static long byByte(int from, int until) {
        long sum = 0;
        for (byte b = (byte) from; b > until; b -= 3) sum += b * b;
        return sum;
    }

    static int[] byShorts(int n) {
        int[] out = new int[n * n];
        for (short i = 0; i < n; i++) {
            for (short j = 0; j < n; j++) out[i * n + j] = i - j;
        }
        return out;
    }

    @Test
    void narrowCountersRunUnlessTheyWrap() {
        same(() -> byChar('a', 'z'));
        same(() -> byShorts(37));
        int[] limits = {-126, -129, 0xFFFE, 0xFFFF};
        same(() -> byByte(127, limits[0]));
        refused(UNCOUNTED_LOOP, () -> byByte(127, limits[1]));
        same(() -> byChar('\uFF00', (char) limits[2]));
        refused(UNCOUNTED_LOOP, () -> byChar('\uFF00', (char) limits[3]));
    }

    static int[] checksums(int[] values, byte seed) {
        byte parity = seed;
        short sum = -7;
        char product = 1;
        int low = 0;
        for (int value : values) {
            parity ^= (byte) value;
            if (value > 0) sum += (short) value;
            product *= (char) (value | 1);
            low = (low - value) & 0xFFF;
        }
        return new int[] {parity, sum, product, low};
    }

    static int narrowedIfPositive(int[] values, int start) {
        int sum = start;
        for (int value : values) {
            if (value > 0) sum = (byte) (sum + value);
        }
        return sum;
    }

    @Test
    void narrowTotalsAreReductions() {
        same(() -> checksums(a, (byte) -3));
        int[] negative = in.ints(N, -9, 0);
        sameOrRefused(() -> narrowedIfPositive(negative, 1000));
    }

    static int[] extremes(int[] values, int min, int max) {
        for (int value : values) {
            if (value < min) min = value;
            else if (value > max) max = value;
        }
        return new int[] {min, max};
    }

    static double[] spread(double[] values) {
        double min = values[0];
        double max = values[0];
        for (int i = 1; i < values.length; i++) {
            if (values[i] > max) max = values[i];
            else if (values[i] < min) min = values[i];
        }
        return new double[] {min, max};
    }

    @Test
    void anElseBetweenMinimumAndMaximumNeedsThemInOrder() {
        same(() -> extremes(a, a[0], a[0]));
        double[] doubles = in.edgeDoubles(N);
        doubles[0] = 0;
        same(() -> spread(doubles));
        same(() -> extremes(a, Integer.MAX_VALUE, Integer.MIN_VALUE));
        same(() -> extremes(a, a.length, 0));
    }

    static int[] halve(int[] image, int width, int height) {
        int[] out = new int[image.length / 4];
        for (int y = 0; y < height; y += 2) {
            for (int x = 0; x < width; x += 2) out[y / 2 * (width / 2) + (x >> 1)] = image[y * width + x];
        }
        return out;
    }

    static int[] thirds(int from, int until) {
        int[] out = new int[N];
        for (int i = from; i < until; i += 3) out[i / 3 + 9] = i;
        return out;
    }

    @Test
    void aQuotientOfTheCounterIsLinearFromZeroUp() {
        int[] image = in.ints(40 * 30);
        same(() -> halve(image, 40, 30));
        same(() -> thirds(a.length % 3, N));
        refused(LOOP_DEPENDENCE, () -> thirds(-a.length % 3, N));
    }

    static int[] interleave(int[] values) {
        int[] out = new int[values.length * 4];
        for (int i = 0; i < values.length; i++) {
            out[i << 2] = values[i];
            out[i << 2 | 1] = i;
            out[i * 4 | 3] = -i;
        }
        return out;
    }

    static int[] overlap(int[] values) {
        int[] out = new int[values.length * 4];
        for (int i = 0; i < values.length; i++) out[i << 1 | 2] = values[i];
        return out;
    }

    @Test
    void orIsAdditionOnlyInBitsThatAreZero() {
        same(() -> interleave(a));
        same(() -> overlap(a));
    }

    /** The remainder splits the loop in two only for an even count. */
    @Test
    void aTimeLoopRunsAsWrittenWhereARewriteDoesNotSuitItsCount() {
        int[] state = in.ints(100, 1, 999), mirrored = new int[100];
        for (int count = 1; count <= 4; count++) {
            int rounds = count;
            same(() -> {
                for (int round = 0; round < rounds; round++) {
                    Steps.turn(state, mirrored);
                    state[round % 2] = mirrored[98] % 7;
                }
                return state;
            });
        }
    }
}
