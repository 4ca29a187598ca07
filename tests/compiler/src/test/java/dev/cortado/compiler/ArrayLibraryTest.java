package dev.cortado.compiler;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** clone, Arrays.fill, Arrays.copyOf and System.arraycopy on whole arrays. */
class ArrayLibraryTest extends DeviceTest {
    private final int[] a = in.ints(N);
    private final int[] b = in.ints(N);

    @Test
    void aCloneIsAnotherArray() {
        same(() -> IntArrays.add(a, b, a.clone()));
        byte[] bytes = in.bytes(N);
        double[] wide = in.edgeDoubles(N);
        sameEvenIfIdle(() -> bytes.clone());
        sameEvenIfIdle(() -> wide.clone());
    }

    @Test
    void fillsOfEveryWidth() {
        boolean[] z = new boolean[N];
        short[] s = new short[N];
        double[] d = new double[N];
        sameEffect(() -> {
            Arrays.fill(z, true);
            Arrays.fill(s, 3, N - 2, (short) -2);
            Arrays.fill(a, b[0]);
            Arrays.fill(d, -0.0);
        });
    }

    private int[] fill(int from, int to) {
        Arrays.fill(a, from, to, 1);
        return a;
    }

    @Test
    void aFillOutOfRange() {
        sameFault(ArrayIndexOutOfBoundsException.class, () -> fill(-1, 5));
        sameFault(ArrayIndexOutOfBoundsException.class, () -> fill(0, N + 1));
        sameFault(IllegalArgumentException.class, () -> fill(9, 5));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5, N, N + 77})
    void copyOfTruncatesOrPads(int length) {
        sameEvenIfIdle(() -> Arrays.copyOf(a, length));
        sameEvenIfIdle(() -> Arrays.copyOfRange(a, 3, 3 + length));
    }

    @Test
    void copyOfANegativeLengthOrOfNull() {
        int[] none = null;
        int length = -a.length;
        sameFault(NegativeArraySizeException.class, () -> Arrays.copyOf(a, length));
        sameFault(NullPointerException.class, () -> Arrays.copyOf(none, 3));
        sameFault(NullPointerException.class, () -> none.clone());
    }

    static int[] copy(int[] from, int fromStart, int[] to, int toStart, int count) {
        System.arraycopy(from, fromStart, to, toStart, count);
        return to;
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 1031", "1, 6, 900", "6, 1, 900", "1031, 0, 0"})
    void copiesMayOverlap(int from, int to, int count) {
        sameEvenIfIdle(() -> copy(a, from, b, to, count));
        sameEvenIfIdle(() -> copy(a, from, a, to, count));
    }

    @ParameterizedTest
    @CsvSource({"-1, 0, 1", "0, -1, 1", "0, 0, -1", "1, 0, 1031", "0, 9, 2147483647"})
    void badCopies(int from, int to, int count) {
        sameFault(ArrayIndexOutOfBoundsException.class, () -> copy(a, from, b, to, count));
    }

    @Test
    void aCopyForEachRow() {
        int width = a.length / 30;
        same(() -> {
            for (int row = 0; row < 30; row++) System.arraycopy(a, row * width, b, (29 - row) * width, width);
            return b;
        });
    }
}
