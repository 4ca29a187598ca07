package dev.cortado.internal.compile;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An input that comes from the submission's {@link ObjectTable}, which is made once all the others have been read. */
sealed interface TableSource extends InputSource {
    /** Says what it needs of the table. */
    default void addTo(ObjectTable.Plan plan, Roots roots, @Nullable Object[] inputs) {}

    /**
     * The elements of an array.
     *
     * @param size if the array is that of an {@code ArrayList}, whose spare room is left out
     */
    record Elements(int array, @Nullable InputSource size) implements TableSource {
        @Override
        public void addTo(ObjectTable.Plan plan, Roots roots, @Nullable Object[] inputs) {
            if (!(inputs[array] instanceof Object[] elements)) {
                throw Pending.notYetKnown();
            }
            int used = size == null ? elements.length : (Integer) Objects.requireNonNull(size.read(roots, inputs));
            plan.addElements(elements, Math.min(used, elements.length));
        }

        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            return roots.table().elementsOf(Objects.requireNonNull(inputs[array]));
        }
    }

    record Row(int object) implements TableSource {
        @Override
        public void addTo(ObjectTable.Plan plan, Roots roots, @Nullable Object[] inputs) {
            if (inputs[object] instanceof Pending) {
                throw Pending.notYetKnown();
            }
            plan.addObject(Objects.requireNonNull(inputs[object]));
        }

        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            return roots.table().rowOf(Objects.requireNonNull(inputs[object]));
        }

        @Override
        public Class<?> type() {
            return int.class;
        }
    }

    record Values(Property property) implements TableSource {
        @Override
        public void addTo(ObjectTable.Plan plan, Roots roots, @Nullable Object[] inputs) {
            if (!type().isPrimitive()) {
                plan.addColumn(property);
            }
        }

        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            ObjectTable table = roots.table();
            return switch (property.kind()) {
                case IS_RECTANGULAR -> table.width(property.owner()) >= 0;
                case WIDTH -> table.width(property.owner());
                default -> property.type().isPrimitive() ? table.column(property) : table.followed(property);
            };
        }

        @Override
        public Class<?> type() {
            Property.Kind kind = property.kind();
            boolean isSingle = kind == Property.Kind.IS_RECTANGULAR || kind == Property.Kind.WIDTH;
            return isSingle ? property.type() : Object.class;
        }
    }

    record FirstRow(Class<?> owner) implements TableSource {
        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            return roots.table().firstRow(owner);
        }

        @Override
        public Class<?> type() {
            return int.class;
        }
    }

    /** The primitive arrays that an earlier input's references lead to. */
    record Arrays(int references) implements TableSource {
        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            return ((References) Objects.requireNonNull(inputs[references])).arrays();
        }
    }

    /** The table itself. */
    record Identity(Class<?> identified) implements TableSource {
        @Override
        public void addTo(ObjectTable.Plan plan, Roots roots, @Nullable Object[] inputs) {
            plan.identify(identified);
        }

        @Override
        public Object read(Roots roots, @Nullable Object[] inputs) {
            return roots.table();
        }
    }
}
