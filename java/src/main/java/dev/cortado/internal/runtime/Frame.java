package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.compile.PackedArray;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call's arguments as the native library takes them: the ticket of the stage before if that may yet fail, each
 * scalar's bits, and three words for each array parameter. Those are flags, a buffer's handle or an index into the
 * heap arrays, and the ticket of the work in flight that the contents come from. A ticket of 0 stands for none.
 */
final class Frame {
    private static final int WORDS_PER_ARRAY = 3;
    private static final long HEAP = 1;
    private static final long RESIDENT = 2;
    private static final long SCALARS = 3;
    private static final long KIND = 3;
    private static final long TAINTED = 4;
    private static final long COPY_IF_RETURNED = 8;
    private static final int EARLIER_INDEX_SHIFT = 32;

    final long[] words;

    private final int firstArrayWord;

    /** Each distinct heap array, flattened if need be, and the object that the application knows it as. */
    private @Nullable List<Object> heap;

    private @Nullable List<Object> sources;

    /** Every array is null until it is put. */
    Frame(long stageBefore, long[] scalars, int arrayCount) {
        firstArrayWord = 1 + scalars.length;
        words = new long[firstArrayWord + WORDS_PER_ARRAY * arrayCount];
        words[0] = stageBefore;
        System.arraycopy(scalars, 0, words, 1, scalars.length);
    }

    void putResident(int parameter, Allocation buffer, boolean isOwned, boolean isTainted, long writer) {
        put(parameter, RESIDENT | (isTainted ? TAINTED : 0) | (isOwned ? COPY_IF_RETURNED : 0), buffer.handle, writer);
    }

    /** {@code argument} is a primitive or a packed array, whose contents {@code due} has if that is not null. */
    void putHeap(int parameter, Object argument, @Nullable WriteBack due) {
        long flags = due == null ? HEAP : HEAP | (long) due.indexOf(argument) << EARLIER_INDEX_SHIFT;
        put(parameter, flags, indexOf(argument), due == null ? 0 : due.writer.ticket);
    }

    /** Passes the scalar results of the stage before, as an array for kernels to read. */
    void putScalars(int parameter, long[] known) {
        put(parameter, SCALARS, indexOf(known), 0);
    }

    /** The same, where they are still to be computed. */
    void putScalarsOf(int parameter, long ticket) {
        put(parameter, SCALARS, 0, ticket);
    }

    int arrayCount() {
        return (words.length - firstArrayWord) / WORDS_PER_ARRAY;
    }

    /** Returns the ticket of the stage before if that may yet fail, or else 0. */
    long stageBefore() {
        return words[0];
    }

    Object @Nullable [] heap() {
        return heap == null ? null : heap.toArray();
    }

    /** Returns the application's object for one of the heap arrays. */
    Object source(long index) {
        return requireNonNull(sources).get((int) index);
    }

    boolean isOnHeap(int parameter) {
        return (words[firstArrayWord + WORDS_PER_ARRAY * parameter] & KIND) == HEAP;
    }

    int heapIndex(int parameter) {
        return (int) words[firstArrayWord + WORDS_PER_ARRAY * parameter + 1];
    }

    /** Returns the heap array that stands for a parameter. */
    Object flat(int parameter) {
        return requireNonNull(heap).get(heapIndex(parameter));
    }

    private void put(int parameter, long flags, long value, long ticket) {
        int at = firstArrayWord + WORDS_PER_ARRAY * parameter;
        words[at] = flags;
        words[at + 1] = value;
        words[at + 2] = ticket;
    }

    private int indexOf(Object argument) {
        if (heap == null || sources == null) {
            heap = new ArrayList<>();
            sources = new ArrayList<>();
        }
        Object source = PackedArray.sourceOf(argument);
        // Arrays are equal only to themselves.
        int index = sources.indexOf(source);
        if (index < 0) {
            index = sources.size();
            sources.add(source);
            heap.add(argument instanceof PackedArray packed ? packed.pack() : argument);
        }
        return index;
    }
}
