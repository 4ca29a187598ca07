package dev.cortado.internal.compile;

import dev.cortado.GpuExecutor;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.RandomAccess;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The data that can be reached from some roots through instance fields, each piece with the path that led to it. */
final class Reach {
    /** The JDK's other objects hold nothing that a kernel reads, or lead to everything, or change by themselves. */
    private static final Set<String> OPEN_PACKAGES =
            Set.of("java.nio", "java.util.concurrent.atomic", "java.awt.image", "sun.awt.image");

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            for (Class<?> at = type; at != null; at = at.getSuperclass()) {
                if (!isOfCortado(at) && (!isOfJdk(at) || isOpen(at))) {
                    fields.addAll(instanceFields(at).stream().filter(it -> !it.getType().isPrimitive()).toList());
                }
            }
            return fields;
        }
    };

    final List<Found> arrays = new ArrayList<>();
    final List<Found> arraysOfArrays = new ArrayList<>();
    final List<Found> offHeap = new ArrayList<>();

    /** The long arrays and lists of objects that were not entered. */
    final List<Found> longLists = new ArrayList<>();

    /** All the other objects and arrays of objects. */
    final List<Found> objects = new ArrayList<>();

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Deque<Found> unvisited = new ArrayDeque<>();
    private final Predicate<Object> isLeftOut;
    private final Predicate<Object> entersLongList;

    /** {@code step} is the name of a field or of a root, or an index. */
    record Found(Object value, @Nullable Found from, Object step) {
        static Found root(Object value, int position) {
            Class<?> type = value.getClass();
            boolean isNamed = !type.isArray() && !isOfJdk(type) && !type.getSimpleName().isEmpty() && !type.isHidden();
            return new Found(value, null, isNamed ? type.getSimpleName() : "root " + (position + 1));
        }

        /** Returns the same place with nothing on the way to it kept reachable. */
        Found detached() {
            return new Found(value, null, path());
        }

        String path() {
            StringBuilder path = new StringBuilder();
            for (Found at = this; at != null; at = at.from) {
                String dot = at.from == null ? "" : ".";
                path.insert(0, at.step instanceof Integer ? "[" + at.step + "]" : dot + at.step);
            }
            return path.toString();
        }

        /** For a direct buffer or a native segment. */
        OffHeap span() {
            return value instanceof Buffer buffer ? OffHeap.of(buffer) : OffHeap.ofSegment(value);
        }

        String name() {
            String type = value.getClass().getSimpleName();
            String sized = value.getClass().isArray() ? type.replaceFirst("]", Array.getLength(value) + "]") : type;
            return "the " + (OffHeap.isNativeMemory(value) ? "off-heap memory" : sized) + " at " + path();
        }
    }

    /** The array of a long array or list, and how much of it is in use. */
    @SuppressWarnings("ArrayRecordComponent")
    record Elements(Object[] array, int count) {
        /** Returns null for anything else. */
        static @Nullable Elements of(Object value) {
            Elements elements = null;
            if (value instanceof ArrayList<?> list) {
                Object array = new FieldAccess(ArrayList.class, "elementData").get(list);
                elements = array instanceof Object[] all ? new Elements(all, Math.min(list.size(), all.length)) : null;
            } else if (value instanceof Object[] array && Primitive.within(array.getClass()) == null) {
                elements = new Elements(array, array.length);
            }
            return elements;
        }

        /** Returns whether they are many, counting the cells of a grid, and every call takes them as a table. */
        boolean areMany() {
            long cells = 0;
            for (int at = 0; count <= Bulk.MOST_COMPILED && at < count; at++) {
                Elements row = array[at] == null ? null : of(array[at]);
                cells += row == null ? 0 : row.count;
            }
            return Math.max(count, cells) > Bulk.MOST_COMPILED && Bulk.test(array, false);
        }
    }

    Reach(Predicate<Object> isLeftOut, Predicate<Object> entersLongList) {
        this.isLeftOut = isLeftOut;
        this.entersLongList = entersLongList;
    }

    /** Adds what can be reached from more roots. */
    Reach add(Collection<Found> roots) {
        roots.forEach(root -> add(root.value, root.from, root.step));
        for (Found next; (next = unvisited.poll()) != null; ) {
            visit(next);
        }
        return this;
    }

    private void add(@Nullable Object value, @Nullable Found from, Object step) {
        if (value != null && !(value instanceof String) && !isLeftOut.test(value) && seen.add(value)) {
            unvisited.add(new Found(value, from, step));
        }
    }

    private void visit(Found found) {
        Object value = found.value;
        int rank = Primitive.rank(value.getClass());
        if (rank > 0 || OffHeap.isNativeMemory(value)) {
            (rank == 0 ? offHeap : rank == 1 ? arrays : arraysOfArrays).add(found);
            return;
        }
        Elements elements = Elements.of(value);
        if (elements != null && elements.areMany() && !entersLongList.test(value)) {
            longLists.add(found);
            return;
        }
        objects.add(found);
        for (int at = 0; elements != null && at < elements.count; at++) {
            add(elements.array[at], found, at);
        }
        for (Field field : FIELDS.get(value.getClass())) {
            add(FieldAccess.readIfPossible(field, value), found, field.getName());
        }
        if (isOfJdk(value.getClass()) && !(value instanceof RandomAccess)) {
            addMembers(found);
        }
    }

    /** A map's own arrays and nodes are not kept, since a look-up or an insertion may change them. */
    private void addMembers(Found found) {
        List<@Nullable Object> members = new ArrayList<>();
        if (found.value instanceof Collection<?> collection) {
            members.addAll(collection);
        } else if (found.value instanceof Map<?, ?> map) {
            members.addAll(map.values());
            members.addAll(map.keySet());
        }
        for (int at = 0; at < members.size(); at++) {
            add(members.get(at), found, at);
        }
    }

    static List<Field> instanceFields(Class<?> type) {
        try {
            List<Field> all = List.of(type.getDeclaredFields());
            return all.stream().filter(field -> !Modifier.isStatic(field.getModifiers())).toList();
        } catch (LinkageError aFieldsClassIsMissing) {
            // No kernel can read them either.
            return List.of();
        }
    }

    static boolean isOfJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return (loader == null || loader == ClassLoader.getPlatformClassLoader()) && !Lambdas.isLambda(type);
    }

    /** An executor or a future leads to every array that it has met. */
    static boolean isOfCortado(Class<?> type) {
        Class<?> host = type.getNestHost();
        boolean isApi = host.getPackageName().equals(GpuExecutor.class.getPackageName())
                && host.getProtectionDomain().equals(GpuExecutor.class.getProtectionDomain());
        return isApi || host.getPackageName().startsWith("dev.cortado.internal.runtime");
    }

    private static boolean isOpen(Class<?> type) {
        boolean isList = List.class.isAssignableFrom(type) && type != ArrayList.class && type != LinkedList.class;
        return isList
                || OPEN_PACKAGES.contains(type.getPackageName())
                || type == Optional.class
                || type == BitSet.class
                || type.getName().equals("jdk.internal.foreign.HeapMemorySegmentImpl");
    }
}
