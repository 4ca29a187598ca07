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

    /** A primitive array, or the {@link Mirror.Part} of a column that is kept. */
    private final Object values;

    /** The values at submit, if the work may write the column. */
    private @Nullable Object baseline;

    private interface Step {
        void run(Column column, int from, int until);
    }

    /** It is empty until {@link #gather}. Without {@code hasRoom} it only says which numbers are meant. */
    Column(Property property, @Nullable Object[] objects, int first, int count, boolean hasRoom) {
        this.property = property;
        this.objects = objects;
        this.first = first;
        this.count = count;
        primitive = Objects.requireNonNull(Primitive.of(property.type()));
        values = primitive.newArray(hasRoom ? count : 0);
    }

    private Column(Column like, Object values) {
        property = like.property;
        objects = like.objects;
        first = like.first;
        count = like.count;
        primitive = like.primitive;
        this.values = values;
    }

    /** Returns the same column with its values on the device. */
    Column on(Mirror.Part part) {
        return new Column(this, part);
    }

    boolean isOf(@Nullable FieldAccess field) {
        return field != null && field.equals(property.access());
    }

    boolean isKept() {
        return values instanceof Mirror.Part;
    }

    /** For a column that is kept. */
    Mirror mirror() {
        return ((Mirror.Part) values).mirror();
    }

    /** Returns a new array of the numbers that the objects have now. */
    Object gathered() {
        Column fresh = new Column(this, primitive.newArray(count));
        gather(List.of(fresh));
        return fresh.values;
    }

    /** Gives the objects the numbers of an array. */
    void scatter(Object numbers) {
        Column changed = new Column(this, numbers);
        changed.baseline = gathered();
        storeChanges(List.of(changed));
    }

    Primitive elements() {
        return primitive;
    }

    @Nullable Object[] objects() {
        return objects;
    }

    int firstRow() {
        return first;
    }

    int length() {
        return count;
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
