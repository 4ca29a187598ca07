package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Makes Java values of what one run returned. What was one object on the device is one object in the result. */
final class ResultBuilder {
    private final Call call;
    private final long[] scalars;
    private final IntFunction<@Nullable Object> arrays;
    private final IdentityHashMap<Shape, @Nullable Object> built = new IdentityHashMap<>(2);
    /** For each flat array, the parts made from it, by rank and position. */
    private final IdentityHashMap<Object, Map<Long, Object>> parts = new IdentityHashMap<>(2);

    ResultBuilder(Call call, long[] scalars, IntFunction<@Nullable Object> arrays) {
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

    @Nullable Object passed(int index) {
        return call.passed(index);
    }

    @Nullable Object once(Shape shape) {
        if (!built.containsKey(shape)) {
            built.put(shape, shape.build(this));
        }
        return built.get(shape);
    }

    /** Here and below, {@code flat} is either the flat elements or the argument that they came from. */
    @Nullable Object row(Object flat, int start, int length, int position) {
        if (flat instanceof Object[] argument) {
            return find(argument, Primitive.rank(flat.getClass()) - 1, position);
        }
        if (length == Array.getLength(flat) && position == 0) {
            // It may be a whole array that shared a variable with rows, and then it has to keep its identity.
            return flat;
        }
        return part(flat, 1, position, length, row -> System.arraycopy(flat, start, row, 0, length));
    }

    @Nullable Object grid(Object flat, int position, int[] dimensions) {
        if (flat instanceof Object[] argument) {
            return find(argument, Primitive.rank(flat.getClass()) - dimensions.length, position);
        }
        int[] inner = Arrays.copyOfRange(dimensions, 1, dimensions.length);
        return part(flat, dimensions.length, position, dimensions[0], rows -> {
            for (int at = 0; at < dimensions[0]; at++) {
                int child = position * dimensions[0] + at;
                var part = inner.length > 1 ? grid(flat, child, inner) : row(flat, child * inner[0], inner[0], child);
                Array.set(rows, at, part);
            }
        });
    }

    Object ragged(Object flat, int[] starts, int[] lengths) {
        return part(flat, 2, 0, starts.length, rows -> {
            for (int at = 0; at < starts.length; at++) {
                Array.set(rows, at, lengths[at] < 0 ? null : row(flat, starts[at], lengths[at], at));
            }
        });
    }

    private Object part(Object flat, int rank, int position, int length, Consumer<Object> fill) {
        Map<Long, Object> known = parts.computeIfAbsent(flat, unused -> new HashMap<>());
        long key = (long) rank << Integer.SIZE | position;
        Object part = known.get(key);
        if (part == null) {
            Primitive element = Objects.requireNonNull(Primitive.within(flat.getClass()));
            part = Array.newInstance(element.arrayType(rank - 1), length);
            fill.accept(part);
            known.put(key, part);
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
