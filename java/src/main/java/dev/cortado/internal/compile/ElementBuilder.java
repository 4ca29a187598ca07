package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes the elements of a returned array of objects. Each scalar of their {@link Shape} is an array here, with one
 * number for each element. Objects are made in batches, since only JNI can fill a record and each call of it is slow.
 */
final class ElementBuilder {
    private static final int BATCH = 1024;

    private final ResultBuilder results;
    private final int count;

    /** For each shape, its value in each element so far. One that is in two fields is one object. */
    private final IdentityHashMap<Shape, @Nullable Object[]> built = new IdentityHashMap<>();

    ElementBuilder(ResultBuilder results, int count) {
        this.results = results;
        this.count = count;
    }

    /** Returns a value for every element. Only those at {@code positions} are sure to have been made. */
    @Nullable Object[] build(Shape shape, int[] positions) {
        @Nullable Object[] values = built.get(shape);
        int[] missing = positions;
        if (values == null) {
            values = new Object[count];
            built.put(shape, values);
        } else {
            @Nullable Object[] known = values;
            missing = Arrays.stream(positions).filter(at -> known[at] == null).toArray();
        }
        if (missing.length > 0 && !(shape instanceof Shape.Null)) {
            fill(shape, missing, values);
        }
        return values;
    }

    private void fill(Shape shape, int[] positions, @Nullable Object[] out) {
        if (shape instanceof Shape.Instance instance) {
            instances(instance, positions, out);
        } else if (shape instanceof Shape.Choice choice) {
            choose(choice.scalar(), choice.options()::get, choice.options().size(), positions, out);
        } else if (shape instanceof Shape.Merged merged) {
            IntFunction<Shape> option = at -> at == 0 ? merged.contents() : merged.inputs().get(at - 1);
            choose(merged.scalar(), option, 1 + merged.inputs().size(), positions, out);
        } else if (shape instanceof Shape.Interned interned) {
            @Nullable Object[] copies = build(interned.contents(), positions);
            each(positions, out, at -> results.intern(interned.key(scalarsOf(at)), copies[at]));
        } else if (shape instanceof Shape.Elements array) {
            List<@Nullable Object[]> parts = array.elements().stream().map(it -> build(it, positions)).toList();
            each(positions, out, at -> array.of(index -> parts.get(index)[at]));
        } else if (shape instanceof Shape.Leaf leaf) {
            each(positions, out, at -> leaf.build(results, scalarsOf(at)));
        } else {
            Object only = results.once(shape);
            each(positions, out, at -> only);
        }
    }

    private static void each(int[] positions, @Nullable Object[] out, IntFunction<@Nullable Object> value) {
        for (int at : positions) {
            out[at] = value.apply(at);
        }
    }

    private Object column(int scalar) {
        return Objects.requireNonNull(results.array(scalar));
    }

    private Shape.Scalars scalarsOf(int at) {
        return scalar -> Primitive.ofArray(column(scalar).getClass()).load(column(scalar), at);
    }

    private void choose(int scalar, IntFunction<Shape> options, int kinds, int[] positions, @Nullable Object[] out) {
        int[] selectors = (int[]) column(scalar);
        for (int option = 0; option < kinds; option++) {
            int wanted = option;
            int[] chosen = Arrays.stream(positions).filter(at -> selectors[at] == wanted).toArray();
            @Nullable Object[] values = build(options.apply(option), chosen);
            each(chosen, out, at -> values[at]);
        }
    }

    private void instances(Shape.Instance shape, int[] positions, @Nullable Object[] out) {
        List<Shape.Component> components = shape.components();
        Object[] sources = new Object[components.size()];
        for (int field = 0; field < sources.length; field++) {
            Shape.Component component = components.get(field);
            sources[field] = component.field().type().isPrimitive()
                    ? column(((Shape.Scalar) component.value()).scalar())
                    : build(component.value(), positions);
        }
        Chunks.run(shape.type(), positions.length, (from, until) -> {
            for (int start = from; start < until; start += BATCH) {
                int[] batch = Arrays.copyOfRange(positions, start, Math.min(start + BATCH, until));
                Object[] objects = NativeAccess.allocate(shape.type(), batch.length);
                for (int field = 0; field < sources.length; field++) {
                    setAll(components.get(field).field(), objects, sources[field], batch);
                }
                for (int at = 0; at < batch.length; at++) {
                    out[batch[at]] = objects[at];
                }
            }
        });
    }

    private static void setAll(FieldAccess field, Object[] objects, Object source, int[] batch) {
        if (source instanceof Object[] references) {
            field.setAll(objects, Arrays.stream(batch).mapToObj(at -> references[at]).toArray());
            return;
        }
        Primitive type = Primitive.ofArray(source.getClass());
        long[] bits = new long[batch.length];
        Arrays.setAll(bits, at -> type.load(source, batch[at]));
        field.setAll(objects, bits);
    }

    /** Returns a new array of these dimensions, whose innermost elements have this shape. */
    static Object array(Class<?> type, int[] dimensions, Shape element, ResultBuilder results) {
        int count = Arrays.stream(dimensions).reduce(1, (a, b) -> a * b);
        int[] all = IntStream.range(0, count).toArray();
        return part(type, dimensions, new ElementBuilder(results, count).build(element, all), 0);
    }

    private static Object part(Class<?> type, int[] dimensions, @Nullable Object[] elements, int position) {
        Class<?> component = Objects.requireNonNull(type.componentType());
        Object[] array = (Object[]) Array.newInstance(component, dimensions[0]);
        if (dimensions.length == 1) {
            System.arraycopy(elements, position * array.length, array, 0, array.length);
        } else {
            int[] inner = Arrays.copyOfRange(dimensions, 1, dimensions.length);
            Arrays.setAll(array, at -> part(component, inner, elements, position * array.length + at));
        }
        return array;
    }
}
