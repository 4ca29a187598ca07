package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An argument that is an array of arrays, which the device sees as one primitive array. */
public interface PackedArray {
    /** Returns the primitive array type of the flat form. */
    Class<?> arrayType();

    /** Returns the length of the flat form. */
    int length();

    /** Returns the array of arrays itself, which gives this argument its identity. */
    Object source();

    /** Returns the innermost rows in order, as they were at submit. */
    List<@Nullable Object> rows();

    /** Returns a new flat copy of the rows. */
    Object pack();

    /** Copies a flat form back into the rows. */
    void unpack(Object flat);

    /** Returns the application's object for an argument, which is a primitive array or a packed one. */
    static Object sourceOf(Object argument) {
        return argument instanceof PackedArray packed ? packed.source() : argument;
    }

    /** Returns the type of such an argument's flat form. */
    static Class<?> typeOf(Object argument) {
        return argument instanceof PackedArray packed ? packed.arrayType() : argument.getClass();
    }

    /** Returns the length of such an argument's flat form. */
    static int lengthOf(Object argument) {
        return argument instanceof PackedArray packed ? packed.length() : Array.getLength(argument);
    }
}
