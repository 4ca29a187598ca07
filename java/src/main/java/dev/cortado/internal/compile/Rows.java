package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The innermost rows of an array of arrays, as they are at submit. The flat form has them end to end. */
final class Rows implements PackedArray {
    /** HotSpot allocates nothing longer. */
    private static final int MAX_LENGTH = Integer.MAX_VALUE - 8;

    private final Object[] source;
    private final List<@Nullable Object> rows = new ArrayList<>();
    private final int[] dimensions;
    private boolean isRectangular = true;
    private long length;

    Rows(Object[] source, int rank) {
        this.source = source;
        dimensions = new int[rank];
        Arrays.fill(dimensions, -1);
        visit(source, 0);
        for (int level = 0; level < rank; level++) {
            dimensions[level] = Math.max(dimensions[level], 0);
        }
    }

    private void visit(@Nullable Object array, int level) {
        int count = lengthOf(array);
        isRectangular &= count >= 0 && (dimensions[level] < 0 || dimensions[level] == count);
        dimensions[level] = count;
        if (level == dimensions.length - 1) {
            rows.add(array);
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
    public List<@Nullable Object> rows() {
        return Collections.unmodifiableList(rows);
    }

    /** Returns each row's length, or -1 where it is null. */
    int[] lengths() {
        int[] lengths = new int[rows.size()];
        for (int row = 0; row < lengths.length; row++) {
            lengths[row] = lengthOf(rows.get(row));
        }
        return lengths;
    }

    int[] starts() {
        int[] starts = new int[rows.size()];
        for (int row = 1; row < starts.length; row++) {
            starts[row] = starts[row - 1] + Math.max(lengthOf(rows.get(row - 1)), 0);
        }
        return starts;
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

    @Override
    public Object pack() {
        Object flat = Array.newInstance(arrayType().getComponentType(), length());
        copy(flat, true);
        return flat;
    }

    @Override
    public void unpack(Object flat) {
        copy(flat, false);
    }

    private void copy(Object flat, boolean toFlat) {
        int start = 0;
        for (Object row : rows) {
            int count = lengthOf(row);
            if (count <= 0) {
                continue;
            }
            if (toFlat) {
                System.arraycopy(row, 0, flat, start, count);
            } else {
                System.arraycopy(flat, start, row, 0, count);
            }
            start += count;
        }
    }
}
