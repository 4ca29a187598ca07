package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One number of each object in a range of an {@link ObjectTable}'s rows, as a primitive array. */
final class Column {
    /** The columns of a class take turns on this many objects, which stay in the cache meanwhile. */
    private static final int BLOCK = 256;

    private final Property property;
    private final Primitive primitive;
    private final @Nullable Object[] objects;
    private final int first;
    private final int count;
    private final Object values;

    /** The values at submit, if the work may write the column. */
    private @Nullable Object baseline;

    private interface Step {
        void run(Column column, int from, int until);
    }

    /** It is empty until {@link #gather}. */
    Column(Property property, @Nullable Object[] objects, int first, int count) {
        this.property = property;
        this.objects = objects;
        this.first = first;
        this.count = count;
        primitive = Objects.requireNonNull(Primitive.of(property.type()));
        values = primitive.newArray(count);
    }

    static void gather(Collection<Column> columns) {
        columns.stream().filter(it -> it.property.kind() != Property.Kind.FIELD).forEach(Column::measureArrays);
        inOnePass(columns.stream().filter(it -> it.property.kind() == Property.Kind.FIELD).toList(), Column::gather);
    }

    /** Stores the values that have changed, so that what other threads have written to the rest stays. */
    static void storeChanges(List<Column> columns) {
        inOnePass(columns, Column::storeChanges);
    }

    private static void inOnePass(List<Column> columns, Step step) {
        columns.stream().collect(Collectors.groupingBy(it -> it.property.owner())).forEach((owner, own) ->
                Chunks.run(owner, own.get(0).count, (from, until) -> {
                    for (int start = from; start < until; start += BLOCK) {
                        for (Column column : own) {
                            step.run(column, start, Math.min(start + BLOCK, until));
                        }
                    }
                }));
    }

    void keepBaseline() {
        baseline = Primitive.copyOf(values);
    }

    Object values() {
        return values;
    }

    private void gather(int from, int until) {
        Class<?> owner = property.owner();
        FieldAccess field = property.field();
        for (int at = from; at < until; at++) {
            Object object = objects[first + at];
            if (object != null && Property.isOf(owner, object)) {
                primitive.store(values, at, field.bits(object));
            }
        }
    }

    private void measureArrays() {
        int[] out = (int[]) values;
        int start = 0;
        for (int at = 0; at < out.length; at++) {
            Object array = objects[first + at];
            int length = array != null && Property.isOf(property.owner(), array) ? Array.getLength(array) : 0;
            out[at] = property.kind() == Property.Kind.START ? start : length;
            start += length;
        }
    }

    private void storeChanges(int from, int until) {
        Object before = Objects.requireNonNull(baseline);
        FieldAccess field = property.field();
        for (int at = from; at < until; at++) {
            long bits = primitive.load(values, at);
            if (bits != primitive.load(before, at)) {
                field.setBits(Objects.requireNonNull(objects[first + at]), bits);
            }
        }
    }
}
