package dev.cortado.internal.models;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/**
 * A list whose array is never replaced: the front end gives it room for all that the loops around its stores could add.
 * A loop that adds is then a compaction.
 */
@SuppressWarnings({"NonApiType", "DoNotCallSuggester"})
final class ArrayListModel {
    private ArrayListModel() {}

    public static void init(ArrayList<?> list) {
        elementData(list, Translation.growingArray());
    }

    public static void init(ArrayList<?> list, int capacity) {
        if (capacity < 0) {
            throw Translation.thrownBy(
                    "java/util/ArrayList", "<init>(I", new IllegalArgumentException("Illegal Capacity: " + capacity));
        }
        init(list);
    }

    public static void init(ArrayList<?> list, Collection<?> elements) {
        init(list);
        for (Object element : elements) {
            append(list, element);
        }
    }

    public static boolean add(ArrayList<?> list, @Nullable Object element) {
        change(list);
        append(list, element);
        return true;
    }

    public static void add(ArrayList<?> list, int index, @Nullable Object element) {
        rangeCheckForAdd(list, index);
        change(list);
        Object[] elements = elementData(list);
        for (int i = size(list); i > index; i--) {
            elements[i] = elements[i - 1];
        }
        elements[index] = element;
        size(list, size(list) + 1);
    }

    public static boolean addAll(ArrayList<?> list, Collection<?> elements) {
        int count = elements.size();
        change(list);
        // By index, because a list may be added to itself.
        if (elements instanceof List<?> others && elements instanceof RandomAccess) {
            for (int i = 0; i < count; i++) {
                append(list, others.get(i));
            }
        } else {
            for (Object element : elements) {
                append(list, element);
            }
        }
        return count > 0;
    }

    public static void ensureCapacity(ArrayList<?> list, int capacity) {}

    public static void trimToSize(ArrayList<?> list) {
        modCount(list, modCount(list) + 1);
    }

    public static Object[] grow(ArrayList<?> list, int capacity) {
        throw Translation.unsupported("");
    }

    public static Object[] toArray(ArrayList<?> list) {
        Object[] copy = new Object[size(list)];
        for (int i = 0; i < copy.length; i++) {
            copy[i] = elementData(list)[i];
        }
        return copy;
    }

    private static void change(ArrayList<?> list) {
        Translation.makeGrowing(list);
        modCount(list, modCount(list) + 1);
    }

    private static void append(ArrayList<?> list, @Nullable Object element) {
        int size = size(list);
        elementData(list)[size] = element;
        size(list, size + 1);
    }

    private static native Object[] elementData(ArrayList<?> list);

    private static native void elementData(ArrayList<?> list, Object[] elements);

    private static native int size(ArrayList<?> list);

    private static native void size(ArrayList<?> list, int size);

    private static native int modCount(ArrayList<?> list);

    private static native void modCount(ArrayList<?> list, int count);

    private static native void rangeCheckForAdd(ArrayList<?> list, int index);
}
