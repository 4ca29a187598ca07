package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import org.jspecify.annotations.Nullable;

/** A part of an earlier stage's result, which does not exist yet. */
record Pending(Shape shape, Call call) {
    /** Returns the value itself where it is known already. */
    static @Nullable Object of(Shape shape, Call call) {
        if (shape instanceof Shape.Null) {
            return null;
        }
        return shape instanceof Shape.Passed passed ? call.passed(passed.index()) : new Pending(shape, call);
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
                if (component.field().isSameField(field)) {
                    return of(component.value(), call);
                }
            }
        }
        throw notYetKnown();
    }

    int length() {
        return ((Shape.Elements) shape).elements().size();
    }

    @Nullable Object element(int index) {
        return of(((Shape.Elements) shape).elements().get(index), call);
    }

    static LinkFailure notYetKnown() {
        return new LinkFailure(
                Reason.TYPE_MISMATCH,
                "an enum, or an object that may be null or of several classes, cannot be passed to the next stage",
                "Pass a primitive, an array, or a record of those.");
    }
}
