package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes Java values of what one run returned. What was one object on the device is one object in the result, and in
 * those of the stages that pass it on. Stages that may share a result must not build at the same time.
 */
public abstract class ResultBuilder {
    private final Program program;
    private final @Nullable Object[] passed;

    // Both are null unless the result has parts.
    private final @Nullable IdentityHashMap<Shape, @Nullable Object> built;

    /** For each flat array, the parts made from it. */
    private final @Nullable IdentityHashMap<Object, Parts> parts;

    private @Nullable Map<List<Long>, @Nullable Object> interned;

    private static final class Parts {
        /** By rank and position. */
        final Map<Long, Object> singles = new HashMap<>();

        /** The first rows, if they were made together and before any other part. */
        @Nullable Object[] rows = {};

        boolean isEmpty() {
            return singles.isEmpty() && rows.length == 0;
        }
    }

    /** {@code before} builds the result of the stage before, if there is one. */
    protected ResultBuilder(Call call, @Nullable ResultBuilder before) {
        program = call.program();
        passed = call.passed();
        Shape result = program.result();
        boolean isWhole = result instanceof Shape.Null || result instanceof Shape.Scalar
                || result instanceof Shape.Whole || result instanceof Shape.Passed || result instanceof Shape.Constant;
        built = isWhole ? null : new IdentityHashMap<>(2);
        if (before != null && before.parts != null && call.mayReturnEarlierResult()) {
            parts = before.parts;
        } else {
            parts = isWhole ? null : new IdentityHashMap<>(2);
        }
        if (result instanceof Shape.Changing changing) {
            changing.writes().forEach(write -> write.prepare(this));
        }
    }

    protected abstract long scalar(int index);

    /** Returns null, a primitive array, or a {@link PackedArray}. */
    protected abstract @Nullable Object array(int index);

    public final Program program() {
        return program;
    }

    /** Returns the type of a result that is exactly one primitive array, which is then array 0; or else null. */
    public final @Nullable Class<?> arrayType() {
        return program.result() instanceof Shape.Whole whole ? whole.type() : null;
    }

    /** Returns the objects of the heap that may be part of the result. */
    public final List<Object> passedObjects() {
        return Arrays.stream(passed).filter(it -> it != null && !(it instanceof Pending)).toList();
    }

    /** Returns whether the result has objects or rows, which the device does not hold as the heap does. */
    protected final boolean hasParts() {
        return built != null;
    }

    /** Returns the builders of the earlier stages that made objects of this result. */
    protected final List<ResultBuilder> earlierResults() {
        return Arrays.stream(passed).filter(Pending.class::isInstance)
                .map(it -> ((Pending) it).results()).distinct().toList();
    }

    /**
     * Called once the work has succeeded. It drops the objects that were not chosen and refers straight to those that
     * were, or a chain of stages that may each return their argument would keep every stage's arrays.
     */
    protected final void settleChoices() {
        if (passed.length == 0) {
            return;
        }
        for (Shape.Merged merged : program.merged()) {
            for (Shape.Passed input : merged.inputs()) {
                if (!input.equals(merged.chosen(this))) {
                    passed[input.index()] = null;
                }
            }
        }
        for (int at = 0; at < passed.length; at++) {
            passed[at] = passed[at] instanceof Pending pending ? pending.chosen() : passed[at];
        }
    }

    /**
     * Returns what makes the heap's side of a new array: the rows that it stands for, so that it can be downloaded
     * straight to them, or else a flat array. Returns null if that depends on scalars that are not there yet.
     */
    protected final @Nullable Supplier<Object> allocatorOf(int array, Primitive type, int length, boolean hasScalars) {
        Shape.Part grid = NewRows.gridOf(program.result(), array);
        if (grid != null && !hasScalars) {
            return null;
        }
        int[] dimensions = grid == null ? null : NewRows.dimensionsOf(grid, this::scalar, length);
        return dimensions == null ? () -> type.newArray(length) : () -> NewRows.allocate(type, dimensions);
    }

    protected final @Nullable Object build() {
        return hasParts() ? once(program.result()) : program.result().build(this);
    }

    final @Nullable Object passed(int index) {
        return passed[index];
    }

    final @Nullable Object once(Shape shape) {
        IdentityHashMap<Shape, @Nullable Object> known = Objects.requireNonNull(built);
        if (!known.containsKey(shape)) {
            known.put(shape, shape.build(this));
        }
        return known.get(shape);
    }

    /** Returns the first copy that was given for a key. */
    final @Nullable Object intern(List<Long> key, @Nullable Object copy) {
        interned = interned == null ? new HashMap<>() : interned;
        return interned.computeIfAbsent(key, unused -> copy);
    }

    /** Here and below, {@code flat} is either the flat elements or the rows that have them. */
    @Nullable Object row(Object flat, int start, int length, int position) {
        if (flat instanceof PackedArray argument) {
            return argument.part(Primitive.rank(argument.source().getClass()) - 1, position);
        }
        if (length == Array.getLength(flat) && position == 0) {
            // It may be a whole array that shared a variable with rows, and then it has to keep its identity.
            return flat;
        }
        return part(flat, 1, position, length, row -> System.arraycopy(flat, start, row, 0, length));
    }

    @Nullable Object grid(Object flat, int position, int[] dimensions) {
        if (flat instanceof PackedArray argument) {
            return argument.part(Primitive.rank(argument.source().getClass()) - dimensions.length, position);
        }
        int[] inner = Arrays.copyOfRange(dimensions, 1, dimensions.length);
        return part(flat, dimensions.length, position, dimensions[0], rows -> {
            if (position == 0 && inner.length == 1 && cutTogether(flat, rows, at -> at * inner[0], at -> inner[0])) {
                return;
            }
            for (int at = 0; at < dimensions[0]; at++) {
                int child = position * dimensions[0] + at;
                var part = inner.length > 1 ? grid(flat, child, inner) : row(flat, child * inner[0], inner[0], child);
                Array.set(rows, at, part);
            }
        });
    }

    Object ragged(Object flat, int[] starts, int[] lengths) {
        return part(flat, 2, 0, starts.length, rows -> {
            if (cutTogether(flat, rows, at -> starts[at], at -> lengths[at])) {
                return;
            }
            for (int at = 0; at < starts.length; at++) {
                Array.set(rows, at, lengths[at] < 0 ? null : row(flat, starts[at], lengths[at], at));
            }
        });
    }

    /** Fills an array with the first rows, on several threads. Returns false if they have to be made one by one. */
    private boolean cutTogether(Object flat, Object rows, IntUnaryOperator start, IntUnaryOperator length) {
        Parts known = partsOf(flat);
        Object[] all = (Object[]) rows;
        if (!known.isEmpty() || all.length == 0 || length.applyAsInt(0) == Array.getLength(flat)) {
            return false;
        }
        NewRows.cut(flat, all, start, length);
        known.rows = all.clone();
        return true;
    }

    private Parts partsOf(Object flat) {
        return Objects.requireNonNull(parts).computeIfAbsent(flat, unused -> new Parts());
    }

    private Object part(Object flat, int rank, int position, int length, Consumer<Object> fill) {
        Parts known = partsOf(flat);
        long key = (long) rank << Integer.SIZE | position;
        Object part = rank == 1 && position >= 0 && position < known.rows.length ? known.rows[position] : null;
        part = part == null ? known.singles.get(key) : part;
        if (part == null) {
            Primitive element = Objects.requireNonNull(Primitive.within(flat.getClass()));
            part = Array.newInstance(element.arrayType(rank - 1), length);
            fill.accept(part);
            known.singles.put(key, part);
        }
        return part;
    }
}
