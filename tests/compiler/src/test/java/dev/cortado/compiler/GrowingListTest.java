package dev.cortado.compiler;

import static dev.cortado.compiler.Tabulate.ints;

import dev.cortado.testing.DeviceTest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Lists that the work adds to, and streams that are collected. */
class GrowingListTest extends DeviceTest {
    private final int[] a = in.ints(N, -999, 999);

    record Pair(int index, int value) {}

    @Test
    void streamsAreCollected() {
        same(() -> Arrays.stream(a).filter(v -> v > 0).boxed().collect(Collectors.toList()));
        same(() -> IntStream.range(0, N).mapToObj(i -> new Pair(i, a[i])).filter(p -> p.value() > 0).toList());
        same(() -> IntStream.range(0, N).mapToObj(i -> new Pair(i, a[i])).toArray(Pair[]::new));
        same(() -> IntStream.range(0, N).filter(i -> a[i] > 0).mapToObj(i -> new Pair(i, 1)).toArray(Pair[]::new));
    }

    @Test
    void aListIsCopiedAndAddedToItself() {
        same(() -> {
            List<Integer> kept = new ArrayList<>(N);
            for (int v : a) if (v % 3 == 0) kept.add(v);
            List<Integer> twice = new ArrayList<>(kept);
            twice.addAll(twice);
            return twice.stream().mapToInt(v -> v + 1).toArray();
        });
    }

    @Test
    void aListInEachIteration() {
        same(() -> ints(N, i -> {
            List<Integer> few = new ArrayList<>();
            for (int k = 0; k < 5; k++) if (a[i] % (k + 2) == 0) few.add(k);
            few.add(0, i);
            return few.hashCode() + few.size();
        }));
    }

    @Test
    void aStreamDoesNotMissAChangeToItsList() {
        sameOrRefused(() -> {
            List<Integer> list = new ArrayList<>();
            Stream<Integer> early = list.stream();
            for (int v : a) list.add(v);
            return early.count();
        });
    }

    @Test
    void codeForAListOfBoxesServesAnEmptyOne() {
        int[] values = in.ints(N);
        for (List<Integer> list : List.of(new ArrayList<>(List.of(1, 2, 300)), new ArrayList<Integer>())) {
            sameEffect(() -> {
                for (int value : values) if (value % 3 == 0) list.add(value);
            });
        }
    }
}
