package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

/** An argument that is an array of arrays, which the device sees as one primitive array. */
public interface PackedArray {
    /** Returns the primitive array type of the flat form. */
    Class<?> arrayType();

    /** Returns the length of the flat form. */
    int length();

    /** Returns the array of arrays itself, which gives this argument its identity. */
    Object source();

    /**
     * Returns the innermost rows in order, as they were at submit, in an array whose own type is that of rows. The flat
     * form may stand for them as a single row. Any other grouping would mislead the runtime, which moves rows by
     * number.
     */
    @Nullable Object[] rows();

    /** Returns the part at a position among all those that lay {@code depth} levels down at submit. */
    @Nullable Object part(int depth, int position);

    /** Returns where each row starts in the flat form, and then the length of that. */
    int[] boundaries();

    /** Returns the application's object for an argument, which is a primitive or packed array or an OffHeap. */
    static Object sourceOf(Object argument) {
        return argument instanceof PackedArray packed ? packed.source() : argument;
    }

    /** Returns the type of such an argument's flat form. */
    static Class<?> typeOf(Object argument) {
        if (argument instanceof OffHeap) {
            return byte[].class;
        }
        return argument instanceof PackedArray packed ? packed.arrayType() : argument.getClass();
    }

    /** Returns the length of such an argument's flat form, or the greatest {@code int} if it is longer. */
    static int lengthOf(Object argument) {
        if (argument instanceof OffHeap span) {
            return (int) Math.min(span.bytes(), Integer.MAX_VALUE);
        }
        return argument instanceof PackedArray packed ? packed.length() : Array.getLength(argument);
    }

    /** Returns the size of such an argument's flat form. */
    static long bytesOf(Object argument) {
        if (argument instanceof OffHeap span) {
            return span.bytes();
        }
        return (long) lengthOf(argument) * Primitive.ofArray(typeOf(argument)).bytes();
    }
}
