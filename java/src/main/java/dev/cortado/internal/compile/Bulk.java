package dev.cortado.internal.compile;

import dev.cortado.GpuArray;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether an array of objects, or a linked object, goes into the {@link ObjectTable}. The other way is to
 * compile the work for each of its objects, which suits a few layers of a model or the terms of a formula. Either is
 * right for any later submission, so the decision needs no guard.
 */
final class Bulk {
    /** As {@code OBJECT_ARRAY_LENGTH} in {@code limits.rs}. */
    static final int MOST_COMPILED = 64;

    /** As {@code INPUT_ARRAY_LENGTH} there. Objects that lead to buffers or segments cannot go into the table. */
    private static final int MOST_WITH_MEMORY = 256;

    /** No more than this many are compiled one by one, unless a loop writes to them. */
    private static final int FEW = 8;

    /** An object that owns a longer array is no mere record, and the array is best passed as it is. */
    private static final int SHORT_ARRAY = 256;

    private static final int MOST_VISITED = 1024;

    private Bulk() {}

    static boolean test(@Nullable Object root, boolean isWritten) {
        if (root == null || root instanceof Pending) {
            return false;
        }
        if (root instanceof Object[] array && array.length <= MOST_WITH_MEMORY && leadsToMemory(array)) {
            return false;
        }
        if (root instanceof Object[] array && ((array.length <= FEW && !isWritten) || array.length > MOST_COMPILED)) {
            return array.length > FEW;
        }
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Deque<Object> unvisited = new ArrayDeque<>();
        unvisited.add(root);
        int alike = 0;
        boolean isPlain = true;
        while (!unvisited.isEmpty() && seen.size() < MOST_VISITED) {
            Object object = unvisited.remove();
            if (seen.add(object)) {
                alike += object.getClass() == root.getClass() ? 1 : 0;
                isPlain &= isPlain(object, root, unvisited);
            }
        }
        return root.getClass().isArray() ? isPlain : alike > (isPlain ? FEW : MOST_COMPILED);
    }

    private static boolean leadsToMemory(Object root) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Deque<Object> unvisited = new ArrayDeque<>();
        unvisited.add(root);
        while (!unvisited.isEmpty() && seen.size() < MOST_VISITED) {
            Object object = unvisited.removeLast();
            if (object instanceof Buffer || Segments.isSegment(object)) {
                return true;
            }
            if (seen.add(object)) {
                isPlain(object, root, unvisited);
            }
        }
        return false;
    }

    /** Also adds what the object refers to. */
    private static boolean isPlain(Object object, Object root, Deque<Object> unvisited) {
        Class<?> type = object.getClass();
        if (object instanceof Object[] elements) {
            for (int at = 0; at < Math.min(elements.length, SHORT_ARRAY); at++) {
                add(elements[at], unvisited);
            }
        }
        if (type.isArray()) {
            return Array.getLength(object) <= SHORT_ARRAY;
        }
        if (object instanceof Enum) {
            // In a short array it tends to choose code, and in a grid it is a cell's state.
            return root instanceof Object[][];
        }
        if (type.isHidden() || object instanceof GpuArray || object instanceof Class) {
            return false;
        }
        for (Class<?> at = type; at != null && isFollowed(at, root); at = at.getSuperclass()) {
            try {
                for (Field field : at.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()) {
                        add(FieldAccess.readIfPossible(field, object), unvisited);
                    }
                }
            } catch (LinkageError aFieldsClassIsMissing) {
                return false;
            }
        }
        return true;
    }

    /** The JDK's objects lead everywhere, so only the links of one of its own lists are followed. */
    private static boolean isFollowed(Class<?> type, Object root) {
        return type == root.getClass() || !type.getName().startsWith("java.");
    }

    private static void add(@Nullable Object object, Deque<Object> unvisited) {
        if (object != null) {
            unvisited.add(object);
        }
    }
}
