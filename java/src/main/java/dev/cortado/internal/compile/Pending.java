package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import org.jspecify.annotations.Nullable;

/**
 * A part of an earlier stage's result, which does not exist yet.
 *
 * @param original the same object in the result of the stage that made it, if that is a still earlier one
 */
record Pending(Shape shape, ResultBuilder results, @Nullable Pending original) {
    /** Returns the value itself where it is known already. */
    static @Nullable Object of(Shape shape, ResultBuilder results) {
        if (shape instanceof Shape.Null) {
            return null;
        }
        if (shape instanceof Shape.Earlier earlier) {
            return new Pending(earlier.contents(), results, (Pending) results.passed(earlier.index()));
        }
        if (shape instanceof Shape.Merged merged && !merged.mayChange()) {
            return new Pending(merged.contents(), results, new Pending(merged, results, null));
        }
        return shape instanceof Shape.Passed passed
                ? results.passed(passed.index())
                : new Pending(shape, results, null);
    }

    /** Returns this part as the stage that made it has it. */
    Pending first() {
        return original == null ? this : original;
    }

    /** For a part of a stage that has succeeded: returns the option that it turned out to be, if it had several. */
    Pending chosen() {
        if (!(shape instanceof Shape.Merged merged)) {
            return this;
        }
        Shape option = merged.chosen(results);
        return of(option, results) instanceof Pending part ? part.first() : new Pending(option, results, null);
    }

    @Nullable Object build() {
        return results.once(shape);
    }

    /** Returns whether two inputs are one object, or throws if only running an earlier stage can tell. */
    @SuppressWarnings("ReferenceEquality")
    static boolean isSame(@Nullable Object a, @Nullable Object b) {
        if ((a instanceof Pending x && b instanceof Pending y) ? x.shape == y.shape : a == b) {
            return true;
        }
        if (isChosen(a) || isChosen(b)) {
            throw new LinkFailure(
                    Reason.UNSUPPORTED,
                    "== cannot tell which object a condition in an earlier stage chose",
                    "Compare the objects in that stage, and pass the answer on.");
        }
        return a instanceof Pending x && b instanceof Pending y
                && x.first().shape == y.first().shape && x.first().results == y.first().results;
    }

    private static boolean isChosen(@Nullable Object value) {
        return value instanceof Pending part
                && (part.first().shape instanceof Shape.Merged || part.first().shape instanceof Shape.Passed);
    }

    /** Returns the class of any input's value, which for an array on the device is that of its contents. */
    static Class<?> classOf(Object value) {
        // The test against an interface is the slow one, and most values never reach it.
        Class<?> type = value.getClass();
        if (type.isArray()) {
            return type;
        }
        if (value instanceof Pending pending) {
            return pending.shape.type();
        }
        return value instanceof Resident resident ? resident.arrayType() : type;
    }

    @Nullable Object field(FieldAccess field) {
        if (shape instanceof Shape.Instance instance) {
            for (Shape.Component component : instance.components()) {
                if (component.field().equals(field)) {
                    return of(component.value(), results);
                }
            }
        }
        throw notYetKnown();
    }

    int length() {
        return ((Shape.Elements) shape).elements().size();
    }

    @Nullable Object element(int index) {
        return of(((Shape.Elements) shape).elements().get(index), results);
    }

    static LinkFailure notYetKnown() {
        return new LinkFailure(
                Reason.TYPE_MISMATCH,
                "an enum, or an object that may be null, of several classes or one of the heap's mutable objects,"
                        + " cannot be passed to the next stage",
                "Pass a primitive, an array, or a record of those.");
    }
}
