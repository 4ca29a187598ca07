package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;

import dev.cortado.testing.DeviceTest;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

/** Branches and inner loops within one iteration, whose paths differ from thread to thread. */
class ControlFlowTest extends DeviceTest {
    private final int[] values = in.ints(N);

    private int[] map(IntUnaryOperator function) {
        return ints(N, i -> function.applyAsInt(values[i]));
    }

    @Test
    void shortCircuitOperatorsSkipTheirSideEffects() {
        same(() -> map(v -> {
            int calls = 0;
            boolean hit = (v > 0 && ++calls > 0 && v % 3 == 0) || ((calls += 10) > 0 && v % 2 == 0);
            return hit ? calls : -calls;
        }));
    }

    @Test
    void aValueWaitsOnTheStackAcrossBranches() {
        same(() -> map(v -> v * (v > 5 ? (v & 1) == 0 ? 3 : v >> 2 : -v) + (v < 0 ? v++ : v--) + v));
    }

    @Test
    void whileLoopWithDataDependentLength() {
        same(() -> map(v -> {
            int steps = 0;
            for (long n = (v & 63) + 1; n != 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
            return steps;
        }));
    }

    @Test
    void doWhileRunsAtLeastOnce() {
        same(() -> map(v -> {
            int digits = 0;
            do {
                digits++;
                v /= 10;
            } while (v != 0);
            return digits;
        }));
    }

    @Test
    void labelledBreakAndContinue() {
        same(() -> map(v -> {
            int total = 0;
            rows:
            for (int r = 0; r < 6; r++) {
                for (int c = 0; c < 5; c++) {
                    int bits = v >>> (r * 5 + c) & 7;
                    if (bits == 0) continue rows;
                    if (bits == 7) break rows;
                    if (bits == 2) break;
                    if (bits == 3) continue;
                    total += r * c + bits;
                }
                total ^= 0x55;
            }
            return total;
        }));
    }

    @Test
    void breakOutOfABlock() {
        same(() -> map(v -> {
            found: {
                if (v < 0) break found;
                v *= 3;
                if ((v & 4) != 0) break found;
                v = 9;
            }
            return v + 1;
        }));
    }

    @Test
    void returnFromWithinNestedLoops() {
        same(() -> map(v -> {
            for (int p = 2; p < 8; p++) {
                for (int q = p; q < 8; q++) {
                    if (p * q == (v & 31)) return p * 100 + q;
                }
            }
            return -1;
        }));
    }

    @Test
    void variablesRotateAtTheBackEdge() {
        same(() -> map(v -> {
            int x = v, y = 1, z = 2, previous = 0;
            for (int k = v & 7; k > 0; k--) {
                previous = x;
                x = y;
                y = z;
                z = previous;
            }
            return x + 3 * y + 5 * z + 7 * previous;
        }));
    }

    @Test
    void loopWithItsOnlyExitInTheMiddle() {
        same(() -> map(v -> {
            int x = v & 0xffff, y = 360;
            while (true) {
                x %= y;
                if (x == 0) return y;
                y %= x;
                if (y == 0) return x;
            }
        }));
    }

    @Test
    void denseSwitchFallsThrough() {
        same(() -> map(v -> {
            switch (v % 6) {
                case -2: v += 5; // falls through
                case -1: v *= 7; break;
                default: v ^= 99; // falls through
                case 1: case 2: v--; break;
                case 4: return 44;
            }
            return v;
        }));
    }

    @Test
    void sparseSwitchReachesBothEnds() {
        same(() -> map(v -> switch (v) {
            case Integer.MIN_VALUE -> 1;
            case -128, 255 -> 2;
            case 32 -> {
                int squares = 0;
                for (int k = 0; k < 4; k++) squares += k * k;
                yield squares;
            }
            case Integer.MAX_VALUE -> 4;
            default -> v;
        }));
    }

    @Test
    void switchInALoopContinuesIt() {
        same(() -> map(v -> {
            int state = 0;
            for (int shift = 0; shift < 32; shift += 2) {
                switch ((char) ('a' + (v >> shift & 3))) {
                    case 'a': continue;
                    case 'b': state += shift; break;
                    case 'c': state = -state; break;
                    default: state <<= 1;
                }
                state++;
            }
            return state;
        }));
    }

    @Test
    void oneSlotHoldsSeveralTypes() {
        same(() -> map(v -> {
            if (v > 0) {
                double half = v / 2.0;
                v = (int) (half * 1.5);
            } else {
                int low = v & 255;
                float scaled = low * 0.3f;
                v = (int) scaled;
            }
            long wide = v;
            return (int) (wide * wide >> 7);
        }));
    }

    static long chainedAssignments(int[] a, long[] b, int i) {
        int x;
        long y;
        a[i] = x = a[i]++ + 2;
        b[i] = y = b[i]-- * (b[i] += x);
        return x + y;
    }

    @Test
    void stackDuplicationOfBothWidths() {
        long[] wide = in.longs(N);
        same(() -> longs(N, i -> chainedAssignments(values, wide, i)));
    }

    static int[] skipNegatives(int[] a, int[] out) {
        for (int i = 0; i < a.length; i++) {
            if (a[i] < 0) continue;
            out[i] = a[i];
            if (a[i] % 2 == 0) continue;
            out[i] = -out[i];
        }
        return out;
    }

    @Test
    void continueInTheParallelLoopLeavesElementsAlone() {
        int[] out = in.ints(N);
        same(() -> skipNegatives(values, out));
        same(() -> skipNegatives(values, new int[N]));
    }

    @Test
    void finallyRunsOnEveryPath() {
        same(() -> ints(N, i -> {
            int total = 0;
            for (int k = 0; k < 4; k++) {
                try {
                    if (values[i] >> k == -1) break;
                    if ((values[i] >> k & 1) == 0) continue;
                    total += k;
                } finally {
                    total *= 3;
                }
            }
            return total;
        }));
    }
}
