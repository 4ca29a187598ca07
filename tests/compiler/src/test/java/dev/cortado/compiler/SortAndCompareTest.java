package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.doubles;
import static dev.cortado.compiler.Tabulate.ints;
import static dev.cortado.compiler.Tabulate.longs;

import dev.cortado.testing.DeviceTest;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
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
    void objectsKeepTheOrderOfEqualOnes() {
        Inner[] all = IntStream.range(0, N).mapToObj(i -> new Inner(x[i], a[i] > 0)).toArray(Inner[]::new);
        same(() -> Stream.of(all).sorted(Comparator.comparing(Inner::flag)).toArray(Inner[]::new));
        same(() -> ints(N, i -> IntStream.range(0, 9).boxed()
                .sorted(Comparator.comparingInt(k -> (a[k] ^ a[i]) & 3))
                .reduce(0, (digits, k) -> 10 * digits + k)));
    }

    @Test
    void aMapIsLookedUp() {
        Map<Integer, Double> map = new HashMap<>();
        // These keys share buckets, some of which become trees.
        IntStream.range(0, 200).forEach(i -> map.put(i % 2 == 0 ? i : i << 10, x[i]));
        same(() -> doubles(N, i -> map.getOrDefault(i << 10, 0.5) + (map.containsKey(i) ? map.get(i) : 7)));
    }

    @Test
    void theExtremesOfAList() {
        List<Integer> list = Arrays.stream(a).boxed().toList();
        same(() -> Collections.max(list) / 2 - Collections.min(list) / 3);
    }

    @Test
    void checksums() {
        byte[] bytes = in.bytes(N + 16);
        same(() -> longs(N, i -> {
            CRC32 crc = new CRC32();
            Adler32 adler = new Adler32();
            crc.update(bytes, i, 16);
            crc.update(i);
            adler.update(bytes, i, 16);
            adler.update(i);
            return crc.getValue() << 32 | adler.getValue();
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
