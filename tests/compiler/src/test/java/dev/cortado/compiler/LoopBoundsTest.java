package dev.cortado.compiler;

import dev.cortado.testing.DeviceTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Starts, bounds and strides of the parallel loop, up to the ends of int. */
class LoopBoundsTest extends DeviceTest {
    private final int[] marks = in.ints(300, 0, 9);

    static int[] upTo(int[] a, int from, int until) {
        for (int i = from; i < until; i++) a[i] += i;
        return a;
    }

    static int[] throughInThrees(int[] a, int from, int last) {
        for (int i = from; i <= last; i += 3) a[i] += i;
        return a;
    }

    static int[] downTo(int[] a, int from, int last) {
        for (int i = from; i >= last; i--) a[i] += i;
        return a;
    }

    static int[] downInSevens(int[] a, int from, int above) {
        for (int i = from; above < i; i -= 7) a[i] += i;
        return a;
    }

    @ParameterizedTest
    @CsvSource({"0, 299", "1, 2", "3, 260", "17, 18", "5, 8", "5, 9", "5, 12", "5, 13", "64, 192"})
    void anyRange(int low, int high) {
        same(() -> upTo(marks, low, high));
        same(() -> throughInThrees(marks, low, high));
        same(() -> downTo(marks, high, low));
        same(() -> downInSevens(marks, high, low));
    }

    @ParameterizedTest
    @CsvSource({"5, 4", "900, -900", "2147483647, -2147483648"})
    void anEmptyRangeTouchesNothing(int high, int low) {
        sameEvenIfIdle(() -> upTo(marks, high, low));
        sameEvenIfIdle(() -> upTo(null, high, high));
        sameEvenIfIdle(() -> throughInThrees(marks, high, low));
        sameEvenIfIdle(() -> downTo(marks, low, high));
        sameEvenIfIdle(() -> downInSevens(marks, low, high));
    }

    static int[] offset(int[] a, int from, int until) {
        for (int i = from; i < until; i++) a[i - from] = i;
        return a;
    }

    @ParameterizedTest
    @ValueSource(ints = {-150, Integer.MIN_VALUE, Integer.MAX_VALUE - 300})
    void theCounterMayBeAnywhere(int from) {
        same(() -> offset(marks, from, from + 300));
    }

    @Test
    void aSpanWiderThanIntMax() {
        same(() -> {
            for (int i = Integer.MIN_VALUE; i < Integer.MAX_VALUE - (1 << 24); i += 1 << 24) marks[(i >> 24) + 128]++;
            return marks;
        });
    }

    static int[] inclusive(int[] a, int from, int last) {
        for (int i = from; i <= last; i++) a[i - from] = i;
        return a;
    }

    static int[] overshoot(int[] a, int from, int until) {
        for (int i = from; i < until; i += 4) a[i - from] = i;
        return a;
    }

    @Test
    void aCounterThatWrapsRunsOnAsInJava() {
        int from = Integer.MAX_VALUE - 41;
        sameOrRefused(() -> inclusive(marks, from, Integer.MAX_VALUE));
        sameOrRefused(() -> overshoot(marks, from, Integer.MAX_VALUE));
        same(() -> inclusive(marks, from, Integer.MAX_VALUE - 1));
        same(() -> overshoot(marks, from, Integer.MAX_VALUE - 1));
    }

    static int[] untilEqual(int[] a, int from, int until) {
        for (int i = from; i != until; i++) a[i] = -i;
        return a;
    }

    @Test
    void notEqualAsTheTest() {
        same(() -> untilEqual(marks, 7, 290));
        sameOrRefused(() -> untilEqual(marks, 7, 3));
    }

    @Test
    void whileWithTheStepInTheBody() {
        same(() -> {
            int i = 2;
            while (i < marks.length) {
                marks[i] *= i;
                i += 2;
            }
            return marks;
        });
    }

    @Test
    void decrementInTheTest() {
        same(() -> {
            for (int i = marks.length; i-- > 0; ) marks[i] -= i;
            for (int i = marks.length; --i >= 0; ) marks[i] *= i;
            return marks;
        });
    }

    static int[] atLeastOnce(int[] a, int n) {
        int i = 0;
        do {
            a[i] = 77;
        } while (++i < n);
        return a;
    }

    @ParameterizedTest
    @ValueSource(ints = {-3, 0, 1, 200})
    void doWhile(int n) {
        same(() -> atLeastOnce(marks, n));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 10, 11, 12})
    void theCounterIsReadAfterTheLoop(int n) {
        sameEvenIfIdle(() -> {
            int i = 1;
            for (; i < n; i += 3) marks[i] = 5;
            return i;
        });
    }

    @Test
    void aLongCounter() {
        long base = 1L << 40;
        same(() -> {
            long[] out = new long[N];
            for (long k = 0; k < out.length; k++) out[(int) k] = base + k;
            return out;
        });
    }

    @Test
    void twoCountersMoveTogether() {
        same(() -> {
            int[] out = new int[2 * marks.length];
            for (int i = 0, j = 1; i < marks.length; i++, j += 2) out[j] = marks[i];
            return out;
        });
    }

    @Test
    void reversalInPlaceMeetsInTheMiddle() {
        same(() -> {
            for (int i = 0; i < marks.length / 2; i++) {
                int held = marks[i];
                marks[i] = marks[marks.length - 1 - i];
                marks[marks.length - 1 - i] = held;
            }
            return marks;
        });
    }

    @Test
    void theBoundIsAnExpression() {
        int[] other = in.ints(211);
        same(() -> {
            for (int i = 0; i + 1 < Math.min(marks.length, other.length); i++) marks[i] = other[i + 1];
            return marks;
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 1000})
    void aStrideKnownOnlyAtSubmit(int stride) {
        same(() -> {
            for (int i = 0; i < marks.length; i += stride) marks[i] = -1;
            return marks;
        });
    }

    @Test
    void theBodyChangesItsOwnBoundOrCounter() {
        int[] bound = {200, 0};
        sameOrRefused(() -> {
            for (int i = 0; i < bound[0]; i++) bound[0] -= marks[i];
            return bound;
        });
        sameOrRefused(() -> {
            for (int i = 0; i < marks.length; i++) {
                if (marks[i]++ > 6) i++;
            }
            return marks;
        });
    }
}
