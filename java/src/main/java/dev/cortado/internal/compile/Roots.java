package dev.cortado.internal.compile;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a call's inputs are read from: any receiver, then the arguments of the method, and the fields they lead to. */
final class Roots {
    private final @Nullable Object[] roots;

    /** The values that stand for some fields, by the object that has them. A static field's object is null. */
    private final @Nullable IdentityHashMap<@Nullable Object, List<Frozen>> frozen;

    private @Nullable ObjectTable table;

    private record Frozen(FieldAccess field, @Nullable Object value) {}

    Roots(@Nullable Object... roots) {
        this(roots, null);
    }

    private Roots(@Nullable Object[] roots, @Nullable IdentityHashMap<@Nullable Object, List<Frozen>> frozen) {
        this.roots = roots;
        this.frozen = frozen;
    }

    /** Returns the same roots, with each field that an earlier call read fixed at the value that it had then. */
    Roots withFieldsOf(@Nullable Input[] inputs, @Nullable Object[] values) {
        IdentityHashMap<@Nullable Object, List<Frozen>> fields = new IdentityHashMap<>();
        for (int at = 0; at < inputs.length; at++) {
            InputSource source = inputs[at] == null ? null : inputs[at].source();
            if (source instanceof InputSource.StaticField own) {
                fields.computeIfAbsent(null, unused -> new ArrayList<>()).add(new Frozen(own.field(), values[at]));
            } else if (source instanceof InputSource.InstanceField own) {
                fields.computeIfAbsent(values[own.object()], unused -> new ArrayList<>())
                        .add(new Frozen(own.field(), values[at]));
            }
        }
        return new Roots(roots, fields);
    }

    /** Sets the table from which the inputs of one variant are about to be read. */
    void use(ObjectTable next) {
        table = next;
    }

    ObjectTable table() {
        return Objects.requireNonNull(table);
    }

    @Nullable Object get(int index) {
        return roots[index];
    }

    @Nullable Object read(FieldAccess field, @Nullable Object object) {
        if (frozen != null) {
            for (Frozen known : frozen.getOrDefault(object, List.of())) {
                if (known.field.equals(field)) {
                    return known.value;
                }
            }
        }
        return field.get(object);
    }
}
