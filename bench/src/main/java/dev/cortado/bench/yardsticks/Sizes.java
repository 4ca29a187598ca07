package dev.cortado.bench.yardsticks;

import java.util.Arrays;
import java.util.List;

/** A row's sizes, in the order in which its set-up reads them. */
public record Sizes(List<Integer> values) {
    static Sizes at(int... values) {
        return new Sizes(Arrays.stream(values).boxed().toList());
    }

    int[] toArray() {
        return values.stream().mapToInt(Integer::intValue).toArray();
    }

    @Override
    public String toString() {
        return String.join(",", values.stream().map(String::valueOf).toList());
    }
}
