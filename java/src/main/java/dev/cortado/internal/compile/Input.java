package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One value that a program reads at submit, and what the program assumes about it.
 *
 * @param type the exact class of the value, or of its box
 * @param constant the value that was compiled in, if one was; or what references may lead to; or how many low bits of
 *     an address are clear
 */
record Input(InputSource source, Kind kind, Class<?> type, @Nullable Primitive primitive, @Nullable Object constant) {
    /** What the front end may assume. A pending object is a result of the stage before that does not exist yet. */
    enum Kind {
        NULL,
        CONSTANT,
        TEXT,
        CLASS,
        SCALAR,
        ADDRESS,
        REGION,
        ARRAY,
        RECTANGULAR,
        PART,
        RAGGED,
        REFERENCES,
        OBJECT,
        PENDING_OBJECT
    }

    /** Returns the most general assumption that a program can make about a value. */
    static Input assuming(InputSource source, @Nullable Object value) {
        Class<?> declared = source.type();
        if (value instanceof Column column) {
            return assuming(source, column.values());
        }
        if (value instanceof References references) {
            return new Input(source, Kind.REFERENCES, References.class, null, references.targets());
        }
        if (value instanceof OffHeap) {
            return new Input(source, Kind.REGION, OffHeap.class, null, null);
        }
        if (value instanceof Long address
                && source instanceof InputSource.InstanceField own
                && MemoryFields.isAddress(own.field())) {
            return new Input(source, Kind.ADDRESS, Long.class, Primitive.LONG, Regions.zerosOf(address));
        }
        if (value == null || value instanceof ObjectTable) {
            Kind kind = Primitive.rank(declared) == 1 ? Kind.ARRAY : Kind.NULL;
            return new Input(source, kind, declared, Primitive.within(declared), null);
        }
        Class<?> type = Pending.classOf(value);
        if (source instanceof InputSource.Value) {
            Kind kind = value instanceof String ? Kind.TEXT : value instanceof Class ? Kind.CLASS : Kind.CONSTANT;
            return new Input(source, kind, type, Primitive.of(type), value);
        }
        if (declared.isPrimitive()) {
            boolean isConstant = source instanceof InputSource.Length
                    || source instanceof InputSource.Case
                    || (source instanceof InputSource.Same same && same.decidesCode())
                    || (source instanceof InputSource.StaticField field && field.field().isConstant())
                    || (source instanceof InputSource.InstanceField own
                            && (own.field().isBlockSize() || MemoryFields.decidesCode(own.field()))
                            && !(value instanceof Pending));
            Kind kind = isConstant ? Kind.CONSTANT : Kind.SCALAR;
            return new Input(source, kind, type, Primitive.of(type), isConstant ? value : null);
        }
        Kind kind = value instanceof Pending pending ? kindOf(pending) : kindOf(value, type);
        if (kind == Kind.RAGGED && !(source instanceof TableSource) && value instanceof Object[] rows
                && Arrays.stream(rows).allMatch(Objects::isNull)) {
            // It is there to be filled, as an array of objects can be.
            kind = Kind.OBJECT;
        }
        return new Input(source, kind, type, Primitive.within(type), null);
    }

    private static Kind kindOf(Pending pending) {
        Shape shape = pending.shape();
        if (shape instanceof Shape.Constant || shape instanceof Shape.Choice || shape instanceof Shape.Merged) {
            throw Pending.notYetKnown();
        }
        if (shape instanceof Shape.Whole) {
            return Kind.ARRAY;
        }
        if (shape instanceof Shape.Part) {
            return Kind.PART;
        }
        return shape instanceof Shape.Ragged ? Kind.RAGGED : Kind.PENDING_OBJECT;
    }

    private static Kind kindOf(Object value, Class<?> type) {
        int rank = Primitive.rank(type);
        if (rank < 2) {
            return rank == 1 ? Kind.ARRAY : Kind.OBJECT;
        }
        Rows rows = Rows.of((Object[]) value, rank);
        if (!rows.fitsOneArray()) {
            throw new LinkFailure(
                    Reason.TOO_LARGE,
                    "this " + type.getSimpleName() + " has more elements than one array can hold",
                    "Split the work into smaller submissions.");
        }
        if (rows.isRectangular()) {
            return Kind.RECTANGULAR;
        }
        return rank == 2 ? Kind.RAGGED : Kind.OBJECT;
    }

    /** Returns whether the input can never change. A zero may be a field whose class is still being initialised. */
    boolean isFixed() {
        return kind == Kind.CONSTANT && source instanceof InputSource.StaticField && element().bits(value()) != 0;
    }

    boolean isFromTable() {
        return source instanceof TableSource;
    }

    private Primitive element() {
        return Objects.requireNonNull(primitive);
    }

    private Object value() {
        return Objects.requireNonNull(constant);
    }

    /** Tells the front end what it may assume. */
    Wire.Writer writeTo(Wire.Writer out, ClassTable classes) {
        out.constant(kind);
        return switch (kind) {
            case NULL, REGION -> out;
            case ADDRESS -> out.number((Integer) value());
            case CONSTANT -> out.constant(element()).wide(element().bits(value()));
            case REFERENCES -> ((References.Targets) value()).writeTo(out, classes);
            // UTF-8 has no half of a surrogate pair. The front end does not look into a text with this replacement.
            case TEXT -> out.text(((String) value()).replaceAll("\\p{Cs}", "\ufffd"));
            case CLASS -> out.number(classes.numberOf((Class<?>) value()));
            case SCALAR, ARRAY, RAGGED -> out.constant(element());
            case RECTANGULAR, PART -> out.constant(element()).number(Primitive.rank(type));
            case OBJECT, PENDING_OBJECT -> out.number(classes.numberOf(type));
        };
    }

    /** Adds the value's parameters to {@code out}, and returns whether it is as the program assumes. */
    boolean bind(@Nullable Object value, Arguments out) {
        if (value == null) {
            if (kind == Kind.ARRAY) {
                out.addArray(null);
            }
            return kind == Kind.ARRAY || kind == Kind.NULL;
        }
        if (value.getClass() != type && Pending.classOf(value) != type) {
            return value instanceof Column column ? bind(column.values(), out) : value instanceof ObjectTable;
        }
        if (value instanceof Pending pending) {
            return bindPending(pending, out);
        }
        switch (kind) {
            case SCALAR -> out.addScalar(element().bits(value));
            case ADDRESS -> {
                out.addScalar((Long) value);
                return Regions.zerosOf((Long) value) >= (Integer) value();
            }
            case REGION -> out.addRegion((OffHeap) value);
            case ARRAY -> out.addArray(value);
            case REFERENCES -> {
                return ((References) value).bind((References.Targets) value(), out);
            }
            case RECTANGULAR, RAGGED -> {
                return bindRows(Rows.of((Object[]) value, Primitive.rank(type)), out);
            }
            default -> {
                return kind == Kind.OBJECT || value.equals(constant);
            }
        }
        return true;
    }

    private boolean bindPending(Pending pending, Arguments out) {
        if (kind != Kind.SCALAR && kind != kindOf(pending)) {
            return false;
        }
        if (kind != Kind.PENDING_OBJECT) {
            pending.shape().passOn(out);
        }
        return true;
    }

    private boolean bindRows(Rows rows, Arguments out) {
        // Code for ragged rows could take equal ones too, but it is slower, and may be refused where theirs is not.
        if (!rows.fitsOneArray() || (kind == Kind.RECTANGULAR) != rows.isRectangular()) {
            return false;
        }
        out.addArray(rows);
        if (kind == Kind.RECTANGULAR) {
            for (int dimension : rows.dimensions()) {
                out.addScalar(dimension);
            }
        } else {
            out.addArray(rows.starts());
            out.addArray(rows.lengths());
        }
        return true;
    }
}
