package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;

import dev.cortado.GpuSupplier;
import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Exceptions: the JVM's class, message and line, from the earliest failing iteration, with nothing written. */
class FaultTest extends DeviceTest {
    private final int[] a = in.ints(N);
    private final int[] out = in.ints(N);

    private void outOfBounds(GpuSupplier<?> work) {
        sameFault(ArrayIndexOutOfBoundsException.class, work);
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 1, N, Integer.MAX_VALUE, Integer.MIN_VALUE})
    void anOffsetLeavesTheArray(int offset) {
        outOfBounds(() -> ints(N, i -> out[i] = a[i + offset]));
        outOfBounds(() -> ints(N, i -> out[i + offset] = a[i]));
    }

    @Test
    void aScaledSubscriptWraps() {
        int step = 1 << 30;
        outOfBounds(() -> ints(5, i -> a[i * step]));
    }

    @Test
    void everyElementTypeIsChecked() {
        byte[] b = in.bytes(17);
        char[] c = in.chars(9);
        long[] l = in.longs(3);
        double[] d = {};
        outOfBounds(() -> ints(N, i -> b[i]));
        outOfBounds(() -> ints(N, i -> c[i]++));
        outOfBounds(() -> longs(N, i -> l[i]));
        outOfBounds(() -> doubles(N, i -> d[i]));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 31, 32, 700, N - 1})
    void theEarliestOfManyBadIndicesIsReported(int first) {
        int[] index = ints(N, i -> i < first ? i : N + i);
        outOfBounds(() -> ints(N, i -> a[index[i]]));
    }

    @Test
    void earliestInADescendingLoopIsTheHighest() {
        int[] index = in.ints(N, -50, N);
        outOfBounds(() -> {
            for (int i = N - 1; i >= 0; i--) out[i] = a[index[i]];
            return out;
        });
    }

    @Test
    void earliestInANestFollowsTheSourceOrder() {
        int[] index = in.ints(30 * 33, -90, N);
        outOfBounds(() -> {
            for (int c = 0; c < 33; c++) {
                for (int r = 0; r < 30; r++) out[r * 33 + c] = a[index[r * 33 + c]];
            }
            return out;
        });
    }

    private int[] divideThenIndex(int zeroAt, int badIndexAt) {
        for (int i = 0; i < N; i++) {
            int quotient = 1000 / (i - zeroAt);
            out[i] = a[i == badIndexAt ? -7 : i] + quotient;
        }
        return out;
    }

    @Test
    void ofTwoKindsTheEarlierIterationWinsAndThenTheEarlierStatement() {
        outOfBounds(() -> divideThenIndex(600, 599));
        sameFault(ArithmeticException.class, () -> divideThenIndex(600, 601));
        sameFault(ArithmeticException.class, () -> divideThenIndex(600, 600));
    }

    @Test
    void theRightSideIsEvaluatedBeforeAStoreIsChecked() {
        int[] none = null;
        int zero = 0;
        sameFault(ArithmeticException.class, () -> ints(N, i -> none[i] = i / (zero * i)));
        sameFault(NullPointerException.class, () -> ints(N, i -> none[i] += i / (zero * i)));
    }

    @Test
    void divisionByZeroInEveryForm() {
        long[] wide = in.longs(N);
        sameFault(ArithmeticException.class, () -> ints(N, i -> i / a[i]));
        sameFault(ArithmeticException.class, () -> ints(N, i -> i % a[i]));
        sameFault(ArithmeticException.class, () -> longs(N, i -> i / wide[i]));
        sameFault(ArithmeticException.class, () -> longs(N, i -> i % wide[i]));
        sameFault(ArithmeticException.class, () -> ints(N, i -> Math.floorMod(i, a[i])));
    }

    @Test
    void anUnusedResultStillFaults() {
        sameFault(ArithmeticException.class, () -> ints(N, i -> i / a[i] * 0));
        outOfBounds(() -> ints(N, i -> {
            int unused = a[i + 1];
            return i;
        }));
    }

    @Test
    void aFaultOnAPathNotTakenDoesNotHappen() {
        int[] none = null, empty = {};
        int zero = 0;
        same(() -> ints(N, i -> i < 0 ? none[i] : i));
        same(() -> ints(N, i -> none == null ? i : none.length));
        same(() -> ints(N, i -> a[i] == 12_345 ? empty[0] + 1 / zero : i));
        sameEvenIfIdle(() -> ints(zero, i -> none[0] + empty[0] + 1 / zero));
    }

    @Test
    void nullArrays() {
        int[] none = null;
        sameFault(NullPointerException.class, () -> IntArrays.add(a, a, none));
        sameFault(NullPointerException.class, () -> IntArrays.add(none, a, out));
        sameFault(NullPointerException.class, () -> IntArrays.sum(none));
        sameFault(NullPointerException.class, () -> ints(N, i -> (i == 777 ? none : a)[i]));
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, Integer.MIN_VALUE})
    void negativeSizes(int size) {
        sameFault(NegativeArraySizeException.class, () -> ints(size, i -> i));
        sameFault(NegativeArraySizeException.class, () -> new int[3][size]);
        sameFault(NegativeArraySizeException.class, () -> new int[IntArrays.sum(out) | size]);
    }

    @Test
    void aFaultInALaterLoopUndoesTheEarlierOnes() {
        int[] brief = in.ints(N - 1);
        outOfBounds(() -> IntArrays.add(IntArrays.add(a, a, out), brief, a));
    }

    @Test
    void aFaultInAKernelPrecedesOneInLaterScalarCode() {
        int[] index = in.ints(N, 0, N + 99);
        int zero = 0;
        outOfBounds(() -> ints(N, i -> a[index[i]]).length / zero);
        outOfBounds(() -> ints(N, i -> a[index[i]])[-1]);
    }

    @Test
    void aFaultInALaterTimeStep() {
        int[] countdown = in.ints(N, 5, 99);
        sameFault(ArithmeticException.class, () -> {
            for (int step = 0; step < 9; step++) {
                for (int i = 0; i < N; i++) out[i] += 100 / --countdown[i];
            }
            return out;
        });
    }

    @Test
    void aFaultInAReduction() {
        sameFault(ArithmeticException.class, () -> {
            long sum = 0;
            for (int v : a) sum += 1000 / v;
            return sum;
        });
    }

    @Test
    void aFaultEndsAnInnerLoopThatWouldNeverEnd() {
        outOfBounds(() -> ints(70, i -> {
            int k = N - i - 1;
            while (a[k] != 12_345) k++;
            return k;
        }));
    }

    static final class BadSample extends RuntimeException {
        BadSample(String message) {
            super(message);
        }
    }

    @Test
    void thrownExceptionsKeepTheirClassAndMessage() {
        sameFault(IllegalStateException.class, () -> ints(N, i -> {
            if (a[i] == 255) throw new IllegalStateException("saturated \u2603");
            if (i == N - 1) throw new IllegalArgumentException("too late");
            return i;
        }));
        sameFault(UnsupportedOperationException.class, () -> ints(N, i -> {
            if (a[i] == 64) throw new UnsupportedOperationException();
            return i;
        }));
    }

    @Test
    void anExceptionOfTheUsersOwn() {
        sameFault(BadSample.class, () -> ints(N, i -> {
            if (a[i] == -128) throw new BadSample("clipped");
            return i;
        }));
    }

    @Test
    void aCheckOfArgumentsBeforeTheLoop() {
        int[] brief = in.ints(5);
        sameFault(IllegalArgumentException.class, () -> {
            if (a.length != brief.length) throw new IllegalArgumentException("lengths differ");
            return IntArrays.add(a, brief, out);
        });
    }

    @Test
    void aCaughtExceptionIsNeverReportedAsThrown() {
        sameOrRefused(() -> ints(N, i -> {
            try {
                return 100 / a[i];
            } catch (ArithmeticException e) {
                return -1;
            }
        }));
    }

    @Test
    void theSameKernelSucceedsAfterAFault() {
        int[] index = in.permutation(N);
        GpuSupplier<int[]> gather = () -> ints(N, i -> a[index[i]]);
        index[500] = N;
        outOfBounds(gather);
        index[500] = 0;
        same(gather);
    }
}
