package dev.cortado.fuzzer;

import java.util.List;
import java.util.stream.Stream;

/**
 * An operand of the {@link Idioms}. There is one of each for every type of number, both flat and as an array of rows,
 * and each is exactly as large as its two sizes say, so that a tile which overruns is caught.
 */
enum Matrix {
    LEFT("rows", "depth"),
    RIGHT("depth", "cols"),
    SOURCE("rows", "cols"),
    TARGET("rows", "cols"),
    FLIPPED("cols", "rows");

    final String height;
    final String width;

    Matrix(String height, String width) {
        this.height = height;
        this.width = width;
    }

    static Stream<Variable> declarations() {
        return Kind.NUMBERS.stream().flatMap(type -> Stream.of(values()).flatMap(matrix -> Stream.of(
                new Variable(type.java + "[]", matrix.name(type, false)),
                new Variable(type.java + "[][]", matrix.name(type, true)))));
    }

    /** The one that a parameter of this name holds, or null. */
    static Matrix named(String parameter) {
        return Stream.of(values()).filter(matrix -> parameter.contains(matrix.name())).findFirst().orElse(null);
    }

    String name(Kind type, boolean nested) {
        return type.java.charAt(0) + name() + (nested ? "2" : "");
    }

    /** A way to name its elements, with {@code %1$s} for the row and {@code %2$s} for the column. */
    String layout(Dice dice, Kind type, boolean nested) {
        List<String> flat = List.of("[%1$s * W + %2$s]", "[%1$s * W + %2$s]", "[%1$s * W + %2$s]", "[%1$s + %2$s * H]");
        String subscript = nested ? "[%1$s][%2$s]" : dice.pick(flat).replace("W", width).replace("H", height);
        return name(type, nested) + subscript;
    }
}
