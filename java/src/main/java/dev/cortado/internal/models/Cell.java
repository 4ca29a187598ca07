package dev.cortado.internal.models;

import org.jspecify.annotations.Nullable;

/** A variable that a lambda can assign. It becomes a variable of the loop around that lambda. */
final class Cell<T> {
    @Nullable T value;

    Cell(@Nullable T value) {
        this.value = value;
    }

    /** For a cell that has been assigned. What it holds may still be a stream's null element. */
    @SuppressWarnings("NullAway")
    T get() {
        return value;
    }

    static final class OfInt {
        int value;
    }

    static final class OfLong {
        long value;
    }

    static final class OfDouble {
        double value;
    }
}
