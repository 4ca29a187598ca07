package dev.cortado.internal.compile;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where one input is read from at each submission. An {@code int} names an earlier input, whose guard has held. */
interface InputSource {
    /** Returns the value: boxed if it is primitive, and {@link Pending} if an earlier stage has yet to give it. */
    @Nullable Object read(Roots roots, @Nullable Object[] inputs);

    /** Returns the type that every value has. */
    default Class<?> type() {
        return Object.class;
    }

    record Root(int index, @Override Class<?> type) implements InputSource {
        @Override
        public @Nullable Object read(Roots roots, @Nullable Object[] inputs) {
            return roots.get(index);
        }
    }

    record StaticField(FieldAccess field) implements InputSource {
        @Override
        public @Nullable Object read(Roots roots, @Nullable Object[] inputs) {
            return roots.read(field, null);
        }

        @Override
        public Class<?> type() {
            return field.type();
        }
    }

    record InstanceField(int object, FieldAccess field) implements InputSource {
        @Override
        public @Nullable Object read(Roots roots, @Nullable Object[] inputs) {
            return inputs[object] instanceof Pending pending ? pending.field(field) : roots.read(field, inputs[object]);
        }

        @Override
        public Class<?> type() {
            return field.type();
        }
    }

    /** The number in a box. */
    record Unboxed(int box, @Override Class<?> type) implements InputSource {
        @Override
        public @Nullable Object read(Roots roots, @Nullable Object[] inputs) {
            return inputs[box];
        }
    }

    record Length(int array) implements InputSource {
        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            Object elements = Objects.requireNonNull(inputs[array]);
            return elements instanceof Pending pending ? pending.length() : ((Object[]) elements).length;
        }

        @Override
        public Class<?> type() {
            return int.class;
        }
    }

    record Element(int array, int index) implements InputSource {
        @Override
        public @Nullable Object read(Roots roots, @Nullable Object[] inputs) {
            Object elements = Objects.requireNonNull(inputs[array]);
            return elements instanceof Pending pending ? pending.element(index) : ((Object[]) elements)[index];
        }
    }

    /** An element of the table by which a {@code switch} on an enum finds its case. It is compiled in. */
    record Case(int table, int ordinal) implements InputSource {
        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            return ((int[]) Objects.requireNonNull(inputs[table]))[ordinal];
        }

        @Override
        public Class<?> type() {
            return int.class;
        }
    }

    /** The array behind a {@code GpuArray}. */
    record Contents(int holder) implements InputSource {
        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            return ResidentHandle.of(Objects.requireNonNull(inputs[holder]));
        }
    }

    /** The memory of a buffer or a segment if it is off the heap, and otherwise null. */
    record Memory(int holder) implements InputSource {
        @Override
        public @Nullable Object read(Roots roots, @Nullable Object[] inputs) {
            return MemoryFields.spanOf(Objects.requireNonNull(inputs[holder]));
        }
    }

    /** A field that work is given null for. */
    record Withheld() implements InputSource {
        @Override
        public @Nullable Object read(Roots roots, @Nullable Object[] inputs) {
            return null;
        }
    }

    /** An earlier input, whose value is to be compiled in. */
    record Value(int input) implements InputSource {
        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            if (inputs[input] instanceof Pending) {
                throw Pending.notYetKnown();
            }
            return Objects.requireNonNull(inputs[input]);
        }
    }

    record Present(int array) implements InputSource {
        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            if (inputs[array] instanceof Pending) {
                throw Pending.notYetKnown();
            }
            return inputs[array] != null;
        }

        @Override
        public Class<?> type() {
            return boolean.class;
        }
    }

    record Characters(int string) implements InputSource {
        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            return ((String) Objects.requireNonNull(inputs[string])).toCharArray();
        }
    }

    /** Whether two inputs are one object. That is compiled in if it {@code decidesCode}. */
    record Same(int first, int second, boolean decidesCode) implements InputSource {
        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            return Pending.isSame(inputs[first], inputs[second]);
        }

        @Override
        public Class<?> type() {
            return boolean.class;
        }
    }
}
