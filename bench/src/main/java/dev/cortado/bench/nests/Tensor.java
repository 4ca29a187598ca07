package dev.cortado.bench.nests;

import java.util.List;
import java.util.stream.Collectors;

/**
 * An operand or the output of a nest, as a flat array.
 *
 * @param layout its indices, from the slowest to the fastest. An index is its loop's depth.
 */
record Tensor(List<Integer> layout, Function function) {
    static String letter(int index) {
        return "ijklm".substring(index, index + 1);
    }

    String notation() {
        return function.notation(layout.stream().map(Tensor::letter).collect(Collectors.joining()));
    }
}
