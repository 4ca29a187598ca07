package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Sorting, searching and comparing arrays, and the generated methods of records. */
class SortAndCompareTest extends DeviceTest {
    private final int[] a = in.ints(N);
    private final double[] x = in.edgeDoubles(N);

    record Inner(double x, boolean flag) {}

    record Outer(Inner inner, float f, long l, char c) {}

    @Test
    void aWholeArray() {
        short[] shorts = in.shorts(N);
        sameEffect(() -> Arrays.sort(x));
        sameEffect(() -> Arrays.parallelSort(shorts, 5, N - 5));
    }

    @Test
    void anArrayInEachIteration() {
        float[] floats = in.edgeFloats(N);
        char[] chars = in.chars(N);
        same(() -> doubles(N - 60, i -> {
            float[] window = Arrays.copyOfRange(floats, i, i + 60);
            Arrays.sort(window, 0, i % 60);
            return window[i % 7];
        }));
        same(() -> ints(N - 2, i -> {
            char[] three = {chars[i], chars[i + 1], chars[i + 2]};
            Arrays.sort(three);
            return three[1];
        }));
    }

    @Test
    void searchingAndComparing() {
        int[] sorted = Arrays.stream(a).sorted().toArray();
        double[] y = x.clone();
        y[900] = 0.125;
        same(() -> ints(N, i -> Arrays.binarySearch(sorted, a[i] + 1)));
        same(() -> Arrays.equals(x, x.clone()) && !Arrays.equals(x, y) && !Arrays.equals(x, null));
        same(() -> Arrays.mismatch(x, y) + Arrays.compare(a, sorted) + Arrays.hashCode(a));
        same(() -> ints(N - 2, i -> Arrays.equals(sorted, i, i + 1, sorted, i + 1, i + 2) ? 1 : 0));
    }

    @Test
    void recordsCompareAndHashTheirComponents() {
        same(() -> ints(N, i -> {
            Outer first = new Outer(i % 5 == 0 ? null : new Inner(x[i], i % 2 == 0), a[i], -a[i], 'c');
            Object second = i % 7 == 0 ? first.inner() : new Outer(new Inner(-x[i], true), a[i], -a[i], 'c');
            return first.hashCode() + (first.equals(second) ? 1 : 0);
        }));
    }
}
