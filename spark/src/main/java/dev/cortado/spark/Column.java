package dev.cortado.spark;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.lang.reflect.Array;
import org.apache.spark.api.java.function.Function;

/**
 * How one column is read from rows of type {@code T}.
 *
 * @param element the primitive type of the column's array
 * @param width the elements that each row has
 * @param <V> what the getter returns: a box or an array
 */
record Column<T, V>(Class<?> element, int width, Function<? super T, V> getter, Store<V> store)
        implements Serializable {

    /** Puts one row's value into a column's array. */
    interface Store<V> extends Serializable {
        void put(V value, Object array, int row);
    }

    /** Returns a column whose rows are arrays of one length, laid end to end. */
    static <T, V> Column<T, V> ofVectors(Class<?> element, int width, Function<? super T, V> getter) {
        if (width < 1) {
            throw new IllegalArgumentException("the width is not positive: " + width);
        }
        return new Column<>(element, width, getter, (vector, array, row) -> {
            int length = Array.getLength(vector);
            if (length != width) {
                throw new IllegalArgumentException("the vector has " + length + " elements, not " + width);
            }
            System.arraycopy(vector, 0, array, row * width, width);
        });
    }

    Object newArray(int rows) {
        return Array.newInstance(element, rows * width);
    }

    /** Returns an array for exactly this many rows, which starts as {@code array} does. */
    Object resize(Object array, int rows) {
        int length = Array.getLength(array);
        if (length == rows * width) {
            return array;
        }
        Object resized = newArray(rows);
        System.arraycopy(array, 0, resized, 0, Math.min(length, rows * width));
        return resized;
    }

    void copy(T source, Object array, int row) throws Exception {
        store.put(requireNonNull(getter.call(source), "the value is null, which a column cannot hold"), array, row);
    }
}
