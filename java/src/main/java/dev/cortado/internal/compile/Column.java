package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One number of each object in a range of an {@link ObjectTable}'s rows, as a primitive array. */
final class Column {
    private final Property property;
    private final Primitive primitive;
    private final @Nullable Object[] objects;
    private final int first;
    private final Object values;

    /** The values at submit, if the work may write the column. */
    private final @Nullable Object baseline;

    Column(Property property, @Nullable Object[] objects, int first, int count, boolean mayBeWritten) {
        this.property = property;
        this.objects = objects;
        this.first = first;
        primitive = Objects.requireNonNull(Primitive.of(property.type()));
        values = primitive.newArray(count);
        if (property.kind() == Property.Kind.FIELD) {
            Chunks.run(property.owner(), count, this::gather);
        } else {
            measureArrays((int[]) values);
        }
        baseline = mayBeWritten ? Primitive.copyOf(values) : null;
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

    private void measureArrays(int[] out) {
        int start = 0;
        for (int at = 0; at < out.length; at++) {
            Object array = objects[first + at];
            int length = array != null && Property.isOf(property.owner(), array) ? Array.getLength(array) : 0;
            out[at] = property.kind() == Property.Kind.START ? start : length;
            start += length;
        }
    }

    /** Stores the values that have changed, so that what other threads have written to the rest stays. */
    void storeChanges() {
        Object before = Objects.requireNonNull(baseline);
        FieldAccess field = property.field();
        Chunks.run(property.owner(), Array.getLength(values), (from, until) -> {
            for (int at = from; at < until; at++) {
                long bits = primitive.load(values, at);
                if (bits != primitive.load(before, at)) {
                    field.setBits(Objects.requireNonNull(objects[first + at]), bits);
                }
            }
        });
    }
}
