package dev.cortado.ops;

import java.util.function.IntToDoubleFunction;

/** An array of floats or doubles, so that one definition serves both. Definitions compute in double. */
record Vector(IntToDoubleFunction reader, Writer writer) {
    /** Rounds to the array's precision. */
    interface Writer {
        void set(int index, double value);
    }

    static Vector of(float[] array) {
        return new Vector(index -> array[index], (index, value) -> array[index] = (float) value);
    }

    static Vector of(double[] array) {
        return new Vector(index -> array[index], (index, value) -> array[index] = value);
    }

    Vector from(int offset) {
        return new Vector(index -> get(offset + index), (index, value) -> set(offset + index, value));
    }

    double get(int index) {
        return reader.applyAsDouble(index);
    }

    void set(int index, double value) {
        writer.set(index, value);
    }

    /** As in BLAS, a {@code beta} of zero ignores even a NaN. */
    void blend(int index, double value, double beta) {
        set(index, beta == 0 ? value : value + beta * get(index));
    }
}
