package dev.cortado.bench.nests;

import java.util.Locale;

/** What is applied to each element of an operand, or to each result. */
enum Function {
    NONE,
    ABS,
    RELU,
    SQUARE,
    AFFINE,
    EXP;

    String source(Element type, String x) {
        return switch (this) {
            case NONE -> x;
            case ABS -> "Math.abs(" + x + ")";
            case RELU -> "Math.max(" + x + ", 0)";
            case SQUARE -> "square(" + x + ")";
            case AFFINE -> "(3 * " + (x.matches("\\w+(\\[[^]]*])?") ? x : "(" + x + ")") + " + 1)";
            case EXP -> (type == Element.FLOAT ? "(float) " : "") + "Math.exp(" + x + ")";
        };
    }

    double apply(Element type, double x) {
        return switch (this) {
            case NONE -> x;
            case ABS -> type == Element.INT ? Math.abs((int) x) : Math.abs(x);
            case RELU -> Math.max(x, 0);
            case SQUARE -> type.times(x, x);
            case AFFINE -> type.plus(type.times(3, x), 1);
            case EXP -> type.round(Math.exp(x));
        };
    }

    /** For floats an exponential has an eighth of an addition's rate, and for doubles it is a polynomial. */
    int operations(Element type) {
        return switch (this) {
            case NONE -> 0;
            case EXP -> type == Element.FLOAT ? 8 : 16;
            default -> 1;
        };
    }

    String notation(String x) {
        return this == NONE ? x : name().toLowerCase(Locale.ROOT) + "(" + x + ")";
    }
}
