package dev.cortado.fuzzer;

import java.util.List;

/** What a piece of source is: an expression of some type, a statement, or a list of statements. */
enum Kind {
    BOOLEAN("boolean", "true", "false"),
    INT("int", "0", "1", "2", "3", "7", "(-1)", "(-5)", "16", "31", "32", "33", "100", "255", "65535", "1000003",
            "0x9E3779B9", "Integer.MIN_VALUE", "Integer.MAX_VALUE"),
    LONG("long", "0L", "1L", "(-1L)", "10L", "64L", "0xFFFFFFFFL", "(1L << 32)", "1000000007L", "(-3L)",
            "0x9E3779B97F4A7C15L", "Long.MIN_VALUE", "Long.MAX_VALUE"),
    FLOAT("float", "0f", "1f", "(-0f)", "(-1f)", "0.5f", "0.1f", "3f", "2.5f", "1e-40f", "3e9f", "Float.MAX_VALUE",
            "Float.NaN", "Float.NEGATIVE_INFINITY"),
    DOUBLE("double", "0d", "1d", "(-0d)", "(-1d)", "0.5", "0.1", "3d", "(-2.5)", "1e19", "1e300", "Double.MIN_VALUE",
            "Double.NaN", "Double.POSITIVE_INFINITY"),
    STATEMENT(""),
    BLOCK("");

    static final List<Kind> NUMBERS = List.of(INT, LONG, FLOAT, DOUBLE);
    /** In the proportions in which they are drawn. */
    static final List<Kind> VALUES = List.of(INT, INT, INT, INT, LONG, LONG, FLOAT, FLOAT, DOUBLE, BOOLEAN);

    final String java;
    /** The simplest come first. */
    final List<String> literals;

    Kind(String java, String... literals) {
        this.java = java;
        this.literals = List.of(literals);
    }

    boolean isFloat() {
        return this == FLOAT || this == DOUBLE;
    }

    /** The type that a variable of the named primitive type has in an expression. */
    static Kind of(String primitive) {
        return VALUES.stream().filter(kind -> kind.java.equals(primitive)).findFirst().orElse(INT);
    }
}
