package dev.cortado.bench.nests;

import java.util.Locale;

/** The type of a nest's operands. A double holds a value of any of them exactly, so the reference computes in those. */
enum Element {
    FLOAT(float[].class, 4, "Float.NEGATIVE_INFINITY", "Float.POSITIVE_INFINITY"),
    DOUBLE(double[].class, 8, "Double.NEGATIVE_INFINITY", "Double.POSITIVE_INFINITY"),
    INT(int[].class, 4, "Integer.MIN_VALUE", "Integer.MAX_VALUE");

    final Class<?> arrayType;
    final int bytes;
    final String lowestSource;
    final String highestSource;

    Element(Class<?> arrayType, int bytes, String lowestSource, String highestSource) {
        this.arrayType = arrayType;
        this.bytes = bytes;
        this.lowestSource = lowestSource;
        this.highestSource = highestSource;
    }

    double lowest() {
        return this == INT ? Integer.MIN_VALUE : Double.NEGATIVE_INFINITY;
    }

    double highest() {
        return this == INT ? Integer.MAX_VALUE : Double.POSITIVE_INFINITY;
    }

    double plus(double x, double y) {
        return this == INT ? ((int) x) + ((int) y) : round(x + y);
    }

    double times(double x, double y) {
        return this == INT ? ((int) x) * ((int) y) : round(x * y);
    }

    /** A sum or a product of two floats that is rounded to a double first still rounds to the right float. */
    double round(double x) {
        return this == FLOAT ? (float) x : x;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
