package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** How a Java value is made from a program's results. {@code scalar} and {@code array} are indices into those. */
sealed interface Shape {
    /** Returns the value's exact class. */
    default Class<?> type() {
        return Object.class;
    }

    @Nullable Object build(ResultBuilder results);

    /** Makes a number or an array the next arguments of the following stage. */
    default void passOn(Arguments out) {
        throw new IllegalStateException("an object is passed on field by field");
    }

    /** The scalars of a result, or those of one element of it. */
    interface Scalars {
        long get(int scalar);
    }

    /** A value that is made of no other shapes. */
    sealed interface Leaf extends Shape {
        @Nullable Object build(ResultBuilder results, Scalars scalars);

        @Override
        default @Nullable Object build(ResultBuilder results) {
            return build(results, results::scalar);
        }
    }

    record Null() implements Shape {
        @Override
        public @Nullable Object build(ResultBuilder results) {
            return null;
        }
    }

    /** The very object that was passed in. Only as an input of a {@link Merged} can it be an earlier stage's. */
    record Passed(int index) implements Shape {
        @Override
        public @Nullable Object build(ResultBuilder results) {
            Object passed = results.passed(index);
            return passed instanceof Pending pending ? pending.build() : passed;
        }
    }

    /** The very object that an earlier stage returned. {@code contents} describes it by this stage's results. */
    record Earlier(int index, Shape contents) implements Shape {
        @Override
        public @Nullable Object build(ResultBuilder results) {
            return ((Pending) Objects.requireNonNull(results.passed(index))).build();
        }
    }

    record Scalar(Primitive primitive, int scalar) implements Leaf {
        @Override
        public Class<?> type() {
            return primitive.box;
        }

        @Override
        public Object build(ResultBuilder results) {
            return primitive.boxed(results.scalar(scalar));
        }

        @Override
        public Object build(ResultBuilder results, Scalars scalars) {
            return primitive.boxed(scalars.get(scalar));
        }

        @Override
        public void passOn(Arguments out) {
            out.addResultScalar(scalar);
        }
    }

    record Whole(@Override Class<?> type, int array) implements Shape {
        @Override
        public @Nullable Object build(ResultBuilder results) {
            Object whole = results.array(array);
            return whole == null ? null : PackedArray.sourceOf(whole);
        }

        @Override
        public void passOn(Arguments out) {
            out.addArray(new ResultArray(array));
        }
    }

    /**
     * A row, whose scalars are its start, length and position, or a rectangular array of arrays, whose scalars are its
     * position and dimensions. A position numbers it among all parts of its rank in the array that it came from.
     */
    record Part(Primitive primitive, int rank, int array, int scalar) implements Leaf {
        int scalarCount() {
            return rank == 1 ? 3 : 1 + rank;
        }

        @Override
        public Class<?> type() {
            return primitive.arrayType(rank);
        }

        @Override
        public @Nullable Object build(ResultBuilder results, Scalars scalars) {
            int[] values = new int[scalarCount()];
            Arrays.setAll(values, at -> (int) scalars.get(scalar + at));
            Object flat = results.array(array);
            if (flat == null || values[1] < 0) {
                return null;
            }
            return rank == 1
                    ? results.row(flat, values[0], values[1], values[2])
                    : results.grid(flat, values[0], Arrays.copyOfRange(values, 1, values.length));
        }

        @Override
        public void passOn(Arguments out) {
            out.addArray(new ResultArray(array));
            for (int at = 0; at < scalarCount(); at++) {
                out.addResultScalar(scalar + at);
            }
        }
    }

    /** An array of rows of any lengths. Its starts and lengths are the next two arrays. */
    record Ragged(@Override Class<?> type, int array) implements Shape {
        static final int ARRAY_COUNT = 3;

        @Override
        public @Nullable Object build(ResultBuilder results) {
            Object flat = results.array(array);
            if (flat == null || flat instanceof PackedArray) {
                return flat == null ? null : PackedArray.sourceOf(flat);
            }
            int[] starts = (int[]) Objects.requireNonNull(results.array(array + 1));
            int[] lengths = (int[]) Objects.requireNonNull(results.array(array + 2));
            return results.ragged(flat, starts, lengths);
        }

        @Override
        public void passOn(Arguments out) {
            for (int at = 0; at < ARRAY_COUNT; at++) {
                out.addArray(new ResultArray(array + at));
            }
        }
    }

    /** A constant of an enum, by its ordinal. */
    record Constant(@Override Class<?> type, int scalar) implements Leaf {
        @Override
        public Object build(ResultBuilder results, Scalars scalars) {
            Class<?> declaring = type.isEnum() ? type : Objects.requireNonNull(type.getSuperclass());
            return declaring.getEnumConstants()[(int) scalars.get(scalar)];
        }
    }

    /** One of several values, such as a record or null. */
    record Choice(int scalar, List<Shape> options) implements Shape {
        @Override
        public @Nullable Object build(ResultBuilder results) {
            return results.once(options.get((int) results.scalar(scalar)));
        }
    }

    /**
     * One of several inputs of one class, counting from 1, or for 0 a new object. {@code contents} has the fields of
     * whichever it is, and describes it to later stages unless the application {@code mayChange} those.
     */
    record Merged(int scalar, List<Passed> inputs, boolean mayChange, Shape contents) implements Shape {
        @Override
        public Class<?> type() {
            return contents.type();
        }

        Shape chosen(ResultBuilder results) {
            int position = (int) results.scalar(scalar);
            return position == 0 ? contents : inputs.get(position - 1);
        }

        @Override
        public @Nullable Object build(ResultBuilder results) {
            return results.once(chosen(results));
        }
    }

    /** A string literal. */
    record Text(String value) implements Shape {
        @Override
        public Object build(ResultBuilder results) {
            return value;
        }
    }

    /** An object of the table, by its row. */
    record Tabled(Passed table, int scalar) implements Leaf {
        @Override
        public Object build(ResultBuilder results, Scalars scalars) {
            return ((ObjectTable) Objects.requireNonNull(table.build(results))).objectAt((int) scalars.get(scalar));
        }
    }

    /** A new array of objects, whose scalars are its dimensions. See {@link ElementBuilder}. */
    record Columnar(@Override Class<?> type, int rank, int scalar, Shape element) implements Shape {
        @Override
        public Object build(ResultBuilder results) {
            int[] dimensions = new int[rank];
            Arrays.setAll(dimensions, at -> (int) results.scalar(scalar + at));
            return ElementBuilder.array(type, dimensions, element, results);
        }
    }

    /**
     * A copy of an object that is in several places. Its scalar tells where the object was made. That place may have
     * made others, so the copies' numbers must agree too.
     */
    record Interned(int scalar, Shape contents) implements Shape {
        List<Long> key(Scalars scalars) {
            List<Long> key = new ArrayList<>(List.of(scalars.get(scalar)));
            Shape object = contents;
            if (contents instanceof Merged merged) {
                key.add((long) (int) scalars.get(merged.scalar));
                object = merged.contents;
            }
            for (Component component : object instanceof Instance it ? it.components : List.<Component>of()) {
                if (component.value instanceof Scalar number) {
                    key.add(number.primitive.bits(number.primitive.boxed(scalars.get(number.scalar))));
                }
            }
            return key;
        }

        @Override
        public @Nullable Object build(ResultBuilder results) {
            return results.intern(key(results::scalar), results.once(contents));
        }
    }

    /** The whole result of work that writes to objects outside it. It is built as {@link Changes}. */
    record Changing(Shape result, List<Write> writes) implements Shape {
        @Override
        public Object build(ResultBuilder results) {
            Changes changes = new Changes(results.once(result));
            writes.forEach(write -> write.addTo(changes, results));
            return changes;
        }
    }

    record Component(FieldAccess field, Shape value) {}

    /** A new object. Its constructor has run on the device, and must not run again. */
    record Instance(@Override Class<?> type, List<Component> components) implements Shape {
        @Override
        public Object build(ResultBuilder results) {
            Object object = NativeAccess.allocate(type, 1)[0];
            for (Component component : components) {
                component.field.set(object, results.once(component.value));
            }
            return object;
        }
    }

    record Elements(@Override Class<?> type, List<Shape> elements) implements Shape {
        @Override
        public Object build(ResultBuilder results) {
            return of(at -> results.once(elements.get(at)));
        }

        Object of(IntFunction<@Nullable Object> element) {
            Object array = Array.newInstance(type.getComponentType(), elements.size());
            for (int at = 0; at < elements.size(); at++) {
                Array.set(array, at, element.apply(at));
            }
            return array;
        }
    }
}
