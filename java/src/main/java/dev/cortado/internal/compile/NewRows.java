package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Makes the rows of an array of arrays that work has returned, on several threads. */
final class NewRows {
    /** Waking a thread takes about as long as allocating this many bytes, an array's header counting as so many. */
    private static final int LEAST_SHARED_BYTES = 256 << 10;

    private static final int HEADER_BYTES = 64;

    private NewRows() {}

    /** Returns the rectangular array of arrays that is sure to be built from one of a result's arrays, if one is. */
    static Shape.@Nullable Part gridOf(Shape result, int array) {
        if (result instanceof Shape.Part part) {
            return part.array() == array && part.rank() > 1 ? part : null;
        }
        List<Shape> members = result instanceof Shape.Elements elements ? elements.elements() : List.of();
        if (result instanceof Shape.Instance instance) {
            members = instance.components().stream().map(Shape.Component::value).toList();
        }
        for (Shape member : members) {
            Shape.Part grid = gridOf(member, array);
            if (grid != null) {
                return grid;
            }
        }
        return null;
    }

    /** Returns null unless the array of arrays is all of a flat array of this length. */
    static int @Nullable [] dimensionsOf(Shape.Part grid, Shape.Scalars scalars, int length) {
        int[] dimensions = new int[grid.rank()];
        Arrays.setAll(dimensions, at -> (int) scalars.get(grid.scalar() + 1 + at));
        double product = Arrays.stream(dimensions).mapToDouble(it -> Math.max(it, 0)).reduce(1, (a, b) -> a * b);
        return product == length ? dimensions : null;
    }

    /** Returns rows of zeros. */
    static Rows allocate(Primitive elements, int[] dimensions) {
        return new Rows((Object[]) allocate(elements.arrayType(dimensions.length), dimensions, 0), dimensions.length);
    }

    /** Fills {@code rows} with copies of parts of {@code flat}. A negative length stands for null. */
    static void cut(Object flat, @Nullable Object[] rows, IntUnaryOperator start, IntUnaryOperator length) {
        Class<?> element = flat.getClass().getComponentType();
        Chunks.run(rows.length, leastShared(PackedArray.bytesOf(flat) / rows.length), (from, until) -> {
            for (int at = from; at < until; at++) {
                int count = length.applyAsInt(at);
                if (count >= 0) {
                    Object row = Array.newInstance(element, count);
                    System.arraycopy(flat, start.applyAsInt(at), row, 0, count);
                    rows[at] = row;
                }
            }
        });
    }

    private static Object allocate(Class<?> type, int[] dimensions, int depth) {
        Class<?> component = type.getComponentType();
        Object array = Array.newInstance(component, dimensions[depth]);
        if (array instanceof Object[] parts) {
            long elementsEach = 1;
            for (int inner = depth + 1; inner < dimensions.length; inner++) {
                elementsEach *= dimensions[inner];
            }
            Chunks.run(parts.length, leastShared(elementsEach * Integer.BYTES), (from, until) -> {
                boolean areRows = depth + 2 == dimensions.length;
                Class<?> element = component.getComponentType();
                for (int at = from; at < until; at++) {
                    parts[at] = areRows
                            ? Array.newInstance(element, dimensions[depth + 1])
                            : allocate(component, dimensions, depth + 1);
                }
            });
        }
        return array;
    }

    private static int leastShared(long bytesEach) {
        return (int) Math.max(LEAST_SHARED_BYTES / (bytesEach + HEADER_BYTES), 1);
    }
}
