package dev.cortado.fuzzer;

/** A variable of a generated program, or an array of that primitive type. */
record Variable(String type, String name) {
    Kind kind() {
        return Kind.of(type);
    }

    /** Its value, widened as Java would. */
    Node read() {
        return Node.of(kind(), name);
    }

    /** An expression of its {@link #kind}, cast to fit. */
    String narrowed(String expression) {
        return type.equals(kind().java) ? expression : "(" + type + ") " + expression;
    }
}
