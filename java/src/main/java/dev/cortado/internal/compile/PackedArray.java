package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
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
     * Returns the innermost rows in order, as they were at submit. The flat form may stand for them as a single row.
     * Any other grouping would mislead the runtime, which moves rows by number.
     */
    @Nullable Object[] rows();

    /** Returns the part at a position among all those that lay {@code depth} levels down at submit. */
    @Nullable Object part(int depth, int position);

    /** Returns where a row starts in the flat form, or for the one after the last the length of that. */
    int start(int row);

    /** Returns the size of the flat form. The native library calls this method and the next three. */
    default long bytes() {
        return (long) length() * Primitive.ofArray(arrayType()).bytes();
    }

    /** Returns the offset in bytes of any row, those past the last included, or -1 if that is not known. */
    default long offsetOfRow(int row) {
        int count = rows().length;
        return count < 2 ? -1 : (long) start(Math.min(row, count)) * Primitive.ofArray(arrayType()).bytes();
    }

    /** Fills a buffer with the flat form's bytes from {@code offset} on. */
    default void pack(long offset, ByteBuffer into, boolean pastCaches) {
        new RowCopy(this, offset, into, pastCaches ? RowCopy.Mode.PACK_PAST_CACHES : RowCopy.Mode.PACK, null, 0).run();
    }

    /** The reverse. With a mask, only elements whose bits are set are stored. The mask has a spare word at its end. */
    default void unpack(long offset, ByteBuffer from, @Nullable ByteBuffer mask, int firstBit) {
        new RowCopy(this, offset, from, RowCopy.Mode.UNPACK, mask, firstBit).run();
    }

    /** Returns the application's object for an argument, which is a primitive or packed array or an OffHeap. */
    static Object sourceOf(Object argument) {
        return argument instanceof PackedArray packed ? packed.source() : argument;
    }

    /** Returns such an argument, or its one row, which the native library copies without calling back. */
    static Object simplest(Object argument) {
        Object row = argument instanceof PackedArray packed && packed.rows().length == 1 ? packed.rows()[0] : null;
        return row == null ? argument : row;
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
