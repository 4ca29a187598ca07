package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** What one run of a program returned. What was one object on the device is one object in the Java result. */
final class Results {
    private final Call call;
    private final long[] scalars;
    private final IntFunction<@Nullable Object> arrays;
    private final IdentityHashMap<Shape, @Nullable Object> built = new IdentityHashMap<>(2);
    /** For each flat array, the parts made from it, by rank and position. */
    private final IdentityHashMap<Object, Map<Long, Object>> parts = new IdentityHashMap<>(2);

    Results(Call call, long[] scalars, IntFunction<@Nullable Object> arrays) {
        this.call = call;
        this.scalars = scalars;
        this.arrays = arrays;
    }

    long scalar(int index) {
        return scalars[index];
    }

    @Nullable Object array(int index) {
        return arrays.apply(index);
    }

    @Nullable Object input(int index) {
        return call.input(index);
    }

    @Nullable Object once(Shape shape) {
        if (!built.containsKey(shape)) {
            built.put(shape, shape.build(this));
        }
        return built.get(shape);
    }

    /** Returns a row or an array of rows, given either the flat elements or the argument that they came from. */
    @Nullable Object part(Object flat, int position, int[] dimensions) {
        if (flat instanceof Object[] argument) {
            int rank = argument.getClass().getName().lastIndexOf('[') + 1;
            return find(argument, rank - dimensions.length, position);
        }
        if (dimensions.length == 1 && dimensions[0] == Array.getLength(flat) && dimensions[0] > 0) {
            // It may be a whole array that shared a variable with rows, and then it has to keep its identity.
            return flat;
        }
        Map<Long, Object> known = parts.computeIfAbsent(flat, unused -> new HashMap<>());
        long key = (long) dimensions.length << Integer.SIZE | position;
        Object part = known.get(key);
        if (part == null) {
            part = cut(flat, position, dimensions);
            known.put(key, part);
        }
        return part;
    }

    private Object cut(Object flat, int position, int[] dimensions) {
        Primitive element = Objects.requireNonNull(Primitive.within(flat.getClass()));
        int length = dimensions[0];
        Object part = Array.newInstance(element.arrayType(dimensions.length - 1), length);
        if (part instanceof @Nullable Object[] rows) {
            int[] inner = Arrays.copyOfRange(dimensions, 1, dimensions.length);
            for (int row = 0; row < length; row++) {
                rows[row] = part(flat, position * length + row, inner);
            }
        } else {
            System.arraycopy(flat, position * length, part, 0, length);
        }
        return part;
    }

    /** Returns the part at a position among all those that lie {@code depth} levels down. */
    private static @Nullable Object find(Object[] argument, int depth, int position) {
        if (depth == 0) {
            return argument;
        }
        int siblings = ((Object[]) Objects.requireNonNull(find(argument, depth - 1, 0))).length;
        Object[] parent = (Object[]) Objects.requireNonNull(find(argument, depth - 1, position / siblings));
        return parent[position % siblings];
    }
}
