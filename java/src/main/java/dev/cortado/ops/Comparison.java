package dev.cortado.ops;

/**
 * One of Java's operators on doubles. As there, {@code -0.0} equals {@code 0.0}, and where either side is NaN only
 * {@link #NOT_EQUAL} holds.
 */
public enum Comparison {
    /** {@code <} */
    LESS(true, false, false),
    /** {@code <=} */
    LESS_OR_EQUAL(true, true, false),
    /** {@code ==} */
    EQUAL(false, true, false),
    /** {@code !=} */
    NOT_EQUAL(true, false, true),
    /** {@code >=} */
    GREATER_OR_EQUAL(false, true, true),
    /** {@code >} */
    GREATER(false, false, true);

    private final boolean ifLess;
    private final boolean ifEqual;
    private final boolean ifGreater;

    Comparison(boolean ifLess, boolean ifEqual, boolean ifGreater) {
        this.ifLess = ifLess;
        this.ifEqual = ifEqual;
        this.ifGreater = ifGreater;
    }

    boolean holds(double a, double b) {
        boolean ifUnordered = ifLess && ifGreater;
        return a < b ? ifLess : a > b ? ifGreater : a == b ? ifEqual : ifUnordered;
    }
}
