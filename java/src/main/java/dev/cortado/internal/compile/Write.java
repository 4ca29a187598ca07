package dev.cortado.internal.compile;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A part of a program's result that is to be stored in objects outside the work. Only what has changed is stored. */
sealed interface Write {
    /** Comes before the work runs. */
    default void prepare(ResultBuilder results) {}

    void addTo(Changes changes, ResultBuilder results);

    /** A field's new value. {@code before} is what it held at submit, and a static field has no {@code object}. */
    record Field(FieldAccess field, Shape.@Nullable Passed object, Shape.Passed before, Shape value) implements Write {
        @Override
        @SuppressWarnings("ReferenceEquality")
        public void addTo(Changes changes, ResultBuilder results) {
            Object target = object == null ? null : object.build(results);
            Object old = before.build(results);
            Object now = results.once(value);
            Primitive type = field.type().isPrimitive() ? Primitive.of(field.type()) : null;
            if ((type == null || old == null || now == null) ? old != now : type.bits(old) != type.bits(now)) {
                changes.add(() -> field.set(target, now));
            }
        }
    }

    /** Some {@link Column}s, which the runtime has written back as it does any array. Kept ones stay as they are. */
    record Numbers(List<Shape.Passed> inputs) implements Write {
        private List<Column> columns(ResultBuilder results) {
            List<Column> onHeap = new ArrayList<>();
            for (Shape.Passed input : inputs) {
                if (input.build(results) instanceof Column column && !column.isKept()) {
                    onHeap.add(column);
                }
            }
            return onHeap;
        }

        @Override
        public void prepare(ResultBuilder results) {
            columns(results).forEach(Column::keepBaseline);
        }

        @Override
        public void addTo(Changes changes, ResultBuilder results) {
            List<Column> columns = columns(results);
            if (!columns.isEmpty()) {
                changes.add(() -> Column.storeChanges(columns));
            }
        }
    }

    /** Some {@link References}. The array {@code flags} is not 0 where one has been replaced by an {@code element}. */
    record Replacements(Shape.Passed references, int flags, Shape element) implements Write {
        @Override
        public void addTo(Changes changes, ResultBuilder results) {
            References replaced = (References) Objects.requireNonNull(references.build(results));
            byte[] isReplaced = (byte[]) Objects.requireNonNull(results.array(flags));
            int[] positions = IntStream.range(0, isReplaced.length).filter(at -> isReplaced[at] != 0).toArray();
            @Nullable Object[] values = new ElementBuilder(results, isReplaced.length).build(element, positions);
            changes.add(() -> {
                for (int at : positions) {
                    replaced.store.set(at, values[at]);
                }
            });
        }
    }

    /** An array of arrays. {@code order} has the old number of each row, or -1 for a new one in {@code flat}. */
    record RowOrder(Shape.Passed input, int order, int flat) implements Write {
        @Override
        public void addTo(Changes changes, ResultBuilder results) {
            @Nullable Object[] array = (Object[]) Objects.requireNonNull(input.build(results));
            int[] numbers = (int[]) Objects.requireNonNull(results.array(order));
            @Nullable Object[] rows = new Object[numbers.length];
            for (int at = 0; at < rows.length; at++) {
                rows[at] = numbers[at] < 0 ? newRow(results, at, rows.length) : array[numbers[at]];
            }
            changes.add(() -> {
                for (int at = 0; at < rows.length; at++) {
                    if (numbers[at] != at) {
                        array[at] = rows[at];
                    }
                }
            });
        }

        private @Nullable Object newRow(ResultBuilder results, int at, int count) {
            Object all = Objects.requireNonNull(results.array(flat));
            int length = Array.getLength(all) / count;
            return results.row(all, at * length, length, at);
        }
    }
}
