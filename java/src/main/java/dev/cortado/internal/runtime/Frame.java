package dev.cortado.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.cortado.internal.compile.PackedArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call's arguments as the native library takes them: each scalar's bits, then for each array parameter a word of
 * flags and a word that is a buffer's handle or an index into the heap arrays.
 */
final class Frame {
    private static final long HEAP = 1;
    private static final long RESIDENT = 2;
    private static final long TAINTED = 4;
    private static final long COPY_IF_RETURNED = 8;

    final long[] words;

    private final int scalarCount;

    /** Each distinct heap array, flattened if need be, and the object that the application knows it as. */
    private @Nullable List<Object> heap;

    private @Nullable List<Object> sources;

    /** {@code arrays} holds nulls, heap arrays, packed arrays, and device arrays that are resident if owned. */
    Frame(long[] scalars, @Nullable Object[] arrays) {
        scalarCount = scalars.length;
        words = Arrays.copyOf(scalars, scalarCount + 2 * arrays.length);
        for (int parameter = 0; parameter < arrays.length; parameter++) {
            Object argument = arrays[parameter];
            if (argument instanceof DeviceArray array) {
                Allocation buffer = array.allocation();
                if (buffer != null) {
                    long flags = (array.failure() == null ? 0 : TAINTED) | (array.isOwned() ? COPY_IF_RETURNED : 0);
                    put(parameter, RESIDENT | flags, buffer.handle);
                    continue;
                }
                argument = array.host();
            }
            if (argument != null) {
                put(parameter, HEAP, heapIndex(argument));
            }
        }
    }

    Object @Nullable [] heap() {
        return heap == null ? null : heap.toArray();
    }

    /** Returns the application's object for one of the heap arrays. */
    Object source(long index) {
        return requireNonNull(sources).get((int) index);
    }

    /** Returns the heap array that stands for a parameter. */
    Object flat(int parameter) {
        return requireNonNull(heap).get((int) words[scalarCount + 2 * parameter + 1]);
    }

    private void put(int parameter, long flags, long value) {
        words[scalarCount + 2 * parameter] = flags;
        words[scalarCount + 2 * parameter + 1] = value;
    }

    private int heapIndex(Object argument) {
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
