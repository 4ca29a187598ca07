package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The objects that one submission reaches through long arrays, lists and linked structures, each with a row.
 *
 * <p>It starts from the arrays and single objects that the program takes, and follows only the fields that the program
 * uses. The elements of an array get consecutive rows if none has one yet. That is the usual case, and the one in which
 * the compiler can see that a loop over them is parallel.
 */
final class ObjectTable {
    private final Plan plan;
    private final Numbering numbering;
    private final IdentityHashMap<Object, References> elements;
    private final IdentityHashMap<Object, Integer> rows = new IdentityHashMap<>();
    private final Map<Property, Link> links;
    private final Map<Property, Column> columns = new HashMap<>();
    private final Map<Property, Column> keptColumns;
    private final Map<Class<?>, Span> spans;
    private final Map<Class<?>, Integer> widths;

    /** What a table is made from. */
    static final class Plan {
        /** How much of each array is used. */
        private final IdentityHashMap<Object, Integer> lengths = new IdentityHashMap<>();

        private final List<Object> arrays = new ArrayList<>();
        private final IdentityHashMap<Object, Object> isSingle = new IdentityHashMap<>();
        private final List<Object> singles = new ArrayList<>();
        private final Set<Property> links = new LinkedHashSet<>();
        private final Set<Property> numbers = new LinkedHashSet<>();
        private final Set<Class<?>> identified = new HashSet<>();

        /** Returns how much has been asked for. It only grows. */
        int size() {
            return arrays.size() + singles.size() + links.size() + numbers.size() + identified.size();
        }

        void addElements(Object[] array, int length) {
            if (lengths.putIfAbsent(array, length) == null) {
                arrays.add(array);
            }
        }

        void addObject(Object object) {
            if (isSingle.put(object, object) == null) {
                singles.add(object);
            }
        }

        void addColumn(Property property) {
            (property.type().isPrimitive() ? numbers : links).add(property);
        }

        void identify(Class<?> type) {
            identified.add(type);
        }
    }

    /** The rows from a class's first object up to just past its last. */
    private record Span(int first, int end) {}

    /** A field that is being followed, and the rows that have been looked at. */
    private final class Link {
        final Property property;
        final References values;
        int visited;

        /** For the elements of arrays: each array, by the position of its first. */
        final TreeMap<Integer, @Nullable Object[]> starts = new TreeMap<>();

        int elementCount;

        /** Just past the row of the last object that had the field, or -1. */
        int end = -1;

        Link(Property property) {
            this.property = property;
            values = new References(numbering, property.type(), this::store);
        }

        private void store(int position, @Nullable Object value) {
            if (property.kind() == Property.Kind.ELEMENTS) {
                Map.Entry<Integer, @Nullable Object[]> array = Objects.requireNonNull(starts.floorEntry(position));
                array.getValue()[position - array.getKey()] = value;
            } else {
                property.field().set(objectAt(firstRow(property.owner()) + position), value);
            }
        }

        boolean advance() {
            Span span = span(property.owner(), visited);
            visited = numbering.size();
            if (span.first == span.end) {
                return false;
            }
            int from = end < 0 ? span.first : end;
            end = span.end;
            @Nullable Object[] batch = property.kind() == Property.Kind.ELEMENTS ? joined(from) : gathered(from);
            values.append(batch, batch.length);
            return true;
        }

        boolean isCurrent() {
            if (property.kind() == Property.Kind.ELEMENTS) {
                return starts.entrySet().stream()
                        .allMatch(it -> holds(values, it.getKey(), it.getValue(), it.getValue().length));
            }
            boolean isFixed = end < 0 || !property.mayChange();
            return isFixed || holds(values, 0, gathered(firstRow(property.owner())), values.count());
        }

        private @Nullable Object[] gathered(int start) {
            @Nullable Object[] objects = numbering.objects();
            @Nullable Object[] batch = new Object[end - start];
            Chunks.run(property.owner(), batch.length, (from, until) -> {
                for (int at = from; at < until; at++) {
                    Object object = objects[start + at];
                    boolean hasIt = object != null && Property.isOf(property.owner(), object);
                    batch[at] = hasIt ? property.reference(Objects.requireNonNull(object)) : References.ABSENT;
                }
            });
            return batch;
        }

        private @Nullable Object[] joined(int start) {
            List<@Nullable Object> all = new ArrayList<>();
            for (int row = start; row < end; row++) {
                if (numbering.objects()[row] instanceof Object[] array && array.getClass() == property.owner()) {
                    all.addAll(Arrays.asList(array));
                    starts.put(elementCount, array);
                    elementCount += array.length;
                }
            }
            return all.toArray();
        }
    }

    ObjectTable(Plan plan) {
        this(plan, Mirrors.tableFor(plan));
    }

    /** A table that is made from a kept one has its rows, and gathers only the columns that are not kept. */
    ObjectTable(Plan plan, @Nullable KeptTable kept) {
        this.plan = plan;
        numbering = kept == null ? new Numbering(this::hasIdentity) : kept.table.numbering;
        elements = kept == null ? new IdentityHashMap<>() : kept.table.elements;
        links = kept == null ? new HashMap<>() : kept.table.links;
        spans = kept == null ? new ConcurrentHashMap<>() : kept.table.spans;
        widths = kept == null ? new ConcurrentHashMap<>() : kept.table.widths;
        keptColumns = kept == null ? Map.of() : kept.columns;
        if (kept == null) {
            number();
        } else {
            plan.singles.forEach(object -> rows.put(object, find(object)));
        }
        if (!keptColumns.keySet().containsAll(plan.numbers)) {
            gather(plan.numbers.stream().filter(number -> !keptColumns.containsKey(number)).toList());
        }
    }

    private void number() {
        for (Object array : plan.arrays) {
            Class<?> declared = Objects.requireNonNull(array.getClass().componentType());
            References references = new References(numbering, declared, (at, value) -> Array.set(array, at, value));
            references.append((Object[]) array, Objects.requireNonNull(plan.lengths.get(array)));
            elements.put(array, references);
        }
        plan.singles.forEach(object -> rows.put(object, numbering.add(object)));
        List<Link> followed = plan.links.stream().map(Link::new).toList();
        followed.forEach(link -> links.put(link.property, link));
        for (boolean grew = true; grew; ) {
            grew = false;
            for (Link link : followed) {
                grew |= link.advance();
            }
        }
    }

    private void gather(List<Property> numbers) {
        // Clearing a long array takes as long as filling it, so each is made on a thread of its own.
        Column[] made = new Column[numbers.size()];
        Chunks.each(made.length, numbering.size(), at -> made[at] = newColumn(numbers.get(at), true));
        for (int at = 0; at < made.length; at++) {
            columns.put(numbers.get(at), made[at]);
        }
        Column.gather(List.of(made));
    }

    private Column newColumn(Property number, boolean hasRoom) {
        Span span = span(number.owner());
        return new Column(number, numbering.objects(), span.first, span.end - span.first, hasRoom);
    }

    Column emptyColumn(Property number) {
        return newColumn(number, false);
    }

    /** Returns whether it has all that a plan starts from, and follows all that plan's fields. */
    boolean covers(Plan other) {
        boolean covers = other.arrays.size() + other.singles.size() > 0;
        for (Object array : other.arrays) {
            covers &= Objects.equals(plan.lengths.get(array), other.lengths.get(array));
        }
        for (Object object : other.singles) {
            covers = covers && find(object) >= 0;
        }
        for (Property link : other.links) {
            covers = covers && (links.containsKey(link) || isAbsent(link.owner()));
        }
        return covers;
    }

    private boolean isAbsent(Class<?> owner) {
        return span(owner).first == span(owner).end;
    }

    /** Returns whether the heap still has the references that the table was made from. */
    boolean isCurrent() {
        for (Map.Entry<Object, References> root : elements.entrySet()) {
            if (!holds(root.getValue(), 0, (Object[]) root.getKey(), root.getValue().count())) {
                return false;
            }
        }
        return links.values().stream().allMatch(Link::isCurrent);
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean holds(References references, int first, @Nullable Object[] now, int count) {
        for (int at = 0; at < count; at++) {
            if (references.get(first + at) != (now[at] == References.ABSENT ? null : now[at])) {
                return false;
            }
        }
        return true;
    }

    /** The link is null for the elements of an array that the table starts from. */
    void forEachReferences(BiConsumer<@Nullable Property, References> action) {
        plan.arrays.forEach(array -> action.accept(null, elementsOf(array)));
        plan.links.forEach(link -> action.accept(link, followed(link)));
    }

    boolean follows(FieldAccess field) {
        return links.containsKey(Property.of(field));
    }

    /** Returns the row of an object of a class with identity, or -1. */
    int find(Object object) {
        return numbering.find(object);
    }

    List<@Nullable Object> objects() {
        return Arrays.asList(numbering.objects()).subList(0, numbering.size());
    }

    Numbering numbering() {
        return numbering;
    }

    /** An object whose fields are followed needs a single row too, or a cycle would never end. */
    private boolean hasIdentity(Class<?> type) {
        for (Property link : plan.links) {
            if (link.owner().isAssignableFrom(type)) {
                return true;
            }
        }
        for (Class<?> identified : plan.identified) {
            if (identified.isAssignableFrom(type)) {
                return true;
            }
        }
        return false;
    }

    private Span span(Class<?> owner, int from) {
        @Nullable Object[] objects = numbering.objects();
        int first = from;
        int end = numbering.size();
        while (first < end && !Property.isOf(owner, objects[first])) {
            first++;
        }
        while (first < end && !Property.isOf(owner, objects[end - 1])) {
            end--;
        }
        return new Span(first, end);
    }

    private Span span(Class<?> owner) {
        return spans.computeIfAbsent(owner, unused -> span(owner, 0));
    }

    int firstRow(Class<?> owner) {
        return span(owner).first;
    }

    /** Returns the length of the arrays of a class, or -1 unless they have one length and consecutive rows. */
    int width(Class<?> arrayClass) {
        return widths.computeIfAbsent(arrayClass, this::measureWidth);
    }

    private int measureWidth(Class<?> arrayClass) {
        Span span = span(arrayClass);
        int width = 0;
        for (int row = span.first; row < span.end; row++) {
            Object array = numbering.objects()[row];
            int length = array != null && array.getClass() == arrayClass ? Array.getLength(array) : -1;
            if (length < 0 || (row > span.first && length != width)) {
                return -1;
            }
            width = length;
        }
        return width;
    }

    int rowOf(Object single) {
        return Objects.requireNonNull(rows.get(single));
    }

    Object objectAt(int row) {
        return Objects.requireNonNull(numbering.objects()[row]);
    }

    References elementsOf(Object array) {
        return Objects.requireNonNull(elements.get(array));
    }

    References followed(Property link) {
        Link known = links.get(link);
        // A kept table has no link for a class of which it has no object.
        return (known == null ? new Link(link) : known).values;
    }

    Column column(Property property) {
        return Objects.requireNonNull(keptColumns.getOrDefault(property, columns.get(property)));
    }
}
