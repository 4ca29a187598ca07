package dev.cortado.internal.compile;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a column of an {@link ObjectTable} holds of each object of a class. */
record Property(Class<?> owner, Kind kind, @Nullable FieldAccess access) {
    /** All but the first two are of an array of objects, and the last two of all such arrays together. */
    enum Kind {
        FIELD,
        CHARACTERS,
        LENGTH,
        START,
        ELEMENTS,
        IS_RECTANGULAR,
        WIDTH
    }

    static Property of(FieldAccess field) {
        return new Property(field.owner(), Kind.FIELD, field);
    }

    static Property read(Class<?> owner, Wire.Reader in) {
        Kind kind = in.constant(Kind.values());
        return new Property(owner, kind, kind == Kind.FIELD ? new FieldAccess(owner, in.text()) : null);
    }

    /** Returns whether an object has a class's properties. Each class of array has its own. */
    static boolean isOf(Class<?> owner, @Nullable Object object) {
        return object != null && (object.getClass() == owner || (!owner.isArray() && owner.isInstance(object)));
    }

    // A record's own are method handles, which take microseconds each until the JVM has compiled them.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Property it && owner == it.owner && kind == it.kind
                && Objects.equals(access, it.access);
    }

    @Override
    public int hashCode() {
        return owner.hashCode() + (access == null ? kind : access.name()).hashCode();
    }

    FieldAccess field() {
        return Objects.requireNonNull(access);
    }

    Class<?> type() {
        return switch (kind) {
            case FIELD -> field().type();
            case CHARACTERS -> char[].class;
            case LENGTH, START, WIDTH -> int.class;
            case IS_RECTANGULAR -> boolean.class;
            case ELEMENTS -> Objects.requireNonNull(owner.getComponentType());
        };
    }

    boolean mayChange() {
        return kind == Kind.FIELD ? !field().isFinal() : kind == Kind.ELEMENTS;
    }

    /** Returns a field that is no number, or a string's characters. */
    @Nullable Object reference(Object object) {
        return kind == Kind.FIELD ? field().get(object) : ((String) object).toCharArray();
    }
}
