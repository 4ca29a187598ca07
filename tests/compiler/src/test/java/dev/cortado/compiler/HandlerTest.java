package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;

/** {@code try}, {@code catch} and {@code finally} inside an iteration. */
class HandlerTest extends DeviceTest {
    private final int[] a = in.ints(N);
    private final int[] small = in.ints(N, -3, 9);
    private final int[] table = in.ints(7);

    static final class OutOfRange extends RuntimeException {
        final int excess;

        OutOfRange(int excess) {
            this.excess = excess;
        }
    }

    static int atMostFive(int value) {
        if (value > 5) throw new OutOfRange(value - 5);
        return value;
    }

    @Test
    void theFirstMatchingHandlerRunsWithTheLocalsOfThatMoment() {
        same(() -> ints(N, i -> {
            int progress = 1;
            try {
                progress += table[small[i]];
                progress *= 100 / small[i];
                return progress;
            } catch (ArithmeticException e) {
                return -progress;
            } catch (RuntimeException e) {
                return progress + 7;
            }
        }));
    }

    @Test
    void anOverflowIsCaughtFromWithinTheJdk() {
        same(() -> ints(N, i -> {
            try {
                return Math.multiplyExact(a[i], small[i]);
            } catch (ArithmeticException e) {
                return Integer.MAX_VALUE;
            }
        }));
    }

    @Test
    void aHandlerReadsTheFieldsOfItsException() {
        same(() -> ints(N, i -> {
            try {
                return atMostFive(small[i]) + atMostFive(small[i] + 2);
            } catch (OutOfRange e) {
                return -e.excess;
            }
        }));
    }

    @Test
    void anInnerLoopGoesOnAfterEachFault() {
        same(() -> ints(N, i -> {
            int total = 0;
            for (int k = 0; k < 4; k++) {
                try {
                    total += table[small[i] + k];
                } catch (ArrayIndexOutOfBoundsException e) {
                    total ^= k;
                }
            }
            return total;
        }));
    }

    @Test
    void anExceptionOfAnotherClassPassesBy() {
        sameFault(ArrayIndexOutOfBoundsException.class, () -> ints(N, i -> {
            try {
                return 9 / table[small[i]];
            } catch (ArithmeticException e) {
                return 0;
            }
        }));
    }

    @Test
    void finallyThrowsTheOriginalAgain() {
        int[] marks = new int[N];
        sameFault(ArrayIndexOutOfBoundsException.class, () -> ints(N, i -> {
            try {
                return table[small[i]];
            } finally {
                marks[i]++;
            }
        }));
    }

    @Test
    void aFaultInFinallyReplacesTheOriginal() {
        sameFault(ArithmeticException.class, () -> ints(N, i -> {
            int divisor = 0;
            try {
                divisor = table[small[i]] | 1;
                return divisor;
            } finally {
                a[i] /= divisor;
            }
        }));
    }

    @Test
    void anOuterHandlerSeesWhatFinallyDid() {
        same(() -> ints(N, i -> {
            int steps = 0;
            try {
                try {
                    steps += table[small[i]];
                } finally {
                    steps += 100;
                }
            } catch (RuntimeException e) {
                steps = -steps;
            }
            return steps;
        }));
    }

    @Test
    void aHandlerThrowsSomethingElse() {
        sameFault(IllegalStateException.class, () -> ints(N, i -> {
            try {
                return table[small[i]];
            } catch (IndexOutOfBoundsException e) {
                throw new IllegalStateException("no entry " + small[i] + " for element " + i);
            }
        }));
    }
}
