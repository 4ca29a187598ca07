package dev.cortado.agent.internal;

import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/**
 * Arrays that earlier calls have staged their writes in. Touching fresh heap costs several times what the copy does.
 * They are held weakly, so they never take room that the application needs.
 */
final class Scratch {
    private static final int MOST_ARRAYS = 64;

    private final Deque<WeakReference<Object>> spare = new ArrayDeque<>();

    /** Returns an array with any contents. */
    Object take(Class<?> type, int length) {
        synchronized (spare) {
            for (Iterator<WeakReference<Object>> each = spare.iterator(); each.hasNext(); ) {
                Object array = each.next().get();
                if (array != null && array.getClass() == type && Array.getLength(array) == length) {
                    each.remove();
                    return array;
                }
            }
        }
        return Array.newInstance(type.getComponentType(), length);
    }

    void giveBack(Object array) {
        synchronized (spare) {
            spare.addFirst(new WeakReference<>(array));
            if (spare.size() > MOST_ARRAYS) {
                spare.removeLast();
            }
        }
    }
}
