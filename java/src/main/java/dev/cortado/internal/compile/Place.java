package dev.cortado.internal.compile;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Something outside the work that a call reads or writes, other than the elements of a primitive array.
 *
 * @param field null for the elements of an array of objects or of arrays
 * @param object null for a static field, or for those of any object
 */
public record Place(@Nullable FieldAccess field, @Nullable Object object) {
    @SuppressWarnings("ReferenceEquality")
    public boolean overlaps(Place other) {
        return Objects.equals(field, other.field) && (object == null || other.object == null || object == other.object);
    }

    /** Returns what some inputs are read from, and the elements of those that are arrays of arrays. */
    static List<Place> all(IntStream chosen, @Nullable Input[] inputs, @Nullable Object[] values) {
        List<Place> places = new ArrayList<>();
        chosen.forEach(at -> {
            Input input = inputs[at];
            Place place = input == null ? null : of(input, values);
            if (place != null) {
                places.add(place);
            }
            if (values[at] instanceof Object[] elements && Primitive.rank(elements.getClass()) > 1) {
                places.add(new Place(null, elements));
            }
        });
        return places;
    }

    /** Returns null if no work can change the input. */
    private static @Nullable Place of(Input input, @Nullable Object[] values) {
        InputSource source = input.source();
        if (source instanceof InputSource.StaticField own) {
            return new Place(own.field(), null);
        }
        if (source instanceof InputSource.InstanceField own) {
            return new Place(own.field(), values[own.object()]);
        }
        if (source instanceof InputSource.Element element) {
            return new Place(null, values[element.array()]);
        }
        if (source instanceof TableSource.Elements elements) {
            return new Place(null, values[elements.array()]);
        }
        return source instanceof TableSource.Values column ? new Place(column.property().access(), null) : null;
    }
}
