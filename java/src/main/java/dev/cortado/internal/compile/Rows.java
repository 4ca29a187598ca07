package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The innermost rows of an array of arrays, as they are at submit. The flat form has them end to end. */
final class Rows implements PackedArray {
    /** HotSpot allocates nothing longer. */
    private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

    private final Object[] source;
    private final @Nullable Object[] rows;
    private final List<List<@Nullable Object>> levels = new ArrayList<>();
    private final int[] dimensions;
    private boolean isRectangular = true;
    private long length;

    Rows(Object[] source, int rank) {
        this.source = source;
        dimensions = new int[rank];
        Arrays.fill(dimensions, -1);
        for (int level = 0; level < rank; level++) {
            levels.add(new ArrayList<>());
        }
        visit(source, 0);
        List<@Nullable Object> found = levels.get(rank - 1);
        rows = found.toArray((Object[]) Array.newInstance(arrayType(), found.size()));
        for (int level = 0; level < rank; level++) {
            dimensions[level] = Math.max(dimensions[level], 0);
        }
    }

    private void visit(@Nullable Object array, int level) {
        levels.get(level).add(array);
        int count = lengthOf(array);
        isRectangular &= count >= 0 && (dimensions[level] < 0 || dimensions[level] == count);
        dimensions[level] = count;
        if (level == dimensions.length - 1) {
            length += Math.max(count, 0);
        } else if (array instanceof Object[] elements) {
            for (Object element : elements) {
                visit(element, level + 1);
            }
        }
    }

    private static int lengthOf(@Nullable Object array) {
        return array == null ? -1 : Array.getLength(array);
    }

    boolean isRectangular() {
        return isRectangular;
    }

    boolean fitsOneArray() {
        return length <= MAX_LENGTH;
    }

    int[] dimensions() {
        return dimensions;
    }

    @Override
    public @Nullable Object[] rows() {
        return rows;
    }

    @Override
    public @Nullable Object part(int depth, int position) {
        return levels.get(depth).get(position);
    }

    /** Returns each row's length, or -1 where it is null. */
    int[] lengths() {
        int[] lengths = new int[rows.length];
        for (int row = 0; row < lengths.length; row++) {
            lengths[row] = lengthOf(rows[row]);
        }
        return lengths;
    }

    int[] starts() {
        return Arrays.copyOf(boundaries(), rows.length);
    }

    @Override
    public int[] boundaries() {
        int[] boundaries = new int[rows.length + 1];
        for (int row = 0; row < rows.length; row++) {
            boundaries[row + 1] = boundaries[row] + Math.max(lengthOf(rows[row]), 0);
        }
        return boundaries;
    }

    @Override
    public Class<?> arrayType() {
        return Objects.requireNonNull(Primitive.within(source.getClass())).arrayType();
    }

    @Override
    public int length() {
        return (int) length;
    }

    @Override
    public Object source() {
        return source;
    }
}
