package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import dev.cortado.Grid;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads a field by reflection where that is allowed, and through JNI, which is slower, where it is not. */
public final class FieldAccess {
    private final Field field;
    private final String descriptor;
    private final @Nullable Primitive primitive;
    private final boolean isAccessible;

    FieldAccess(Class<?> owner, String name) {
        try {
            field = owner.getDeclaredField(name);
        } catch (NoSuchFieldException e) {
            throw new LinkFailure(
                    Reason.UNSUPPORTED,
                    "the JVM does not show the field " + name + " of " + owner.getName(),
                    "Read the value before submitting, and pass it in.");
        } catch (LinkageError e) {
            throw ClassTable.unloadable(owner.getName(), e);
        }
        descriptor = field.getType().descriptorString();
        primitive = field.getType().isPrimitive() ? Primitive.of(field.getType()) : null;
        isAccessible = field.trySetAccessible();
    }

    /** Returns what a field of a reference type holds, or null if there is no way to read it. */
    public static @Nullable Object readIfPossible(Field field, @Nullable Object object) {
        try {
            return field.trySetAccessible()
                    ? field.get(object)
                    : NativeAccess.readReference(
                            object, field.getDeclaringClass(), field.getName(), field.getType().descriptorString());
        } catch (IllegalAccessException | LinkageError e) {
            return null;
        }
    }

    Class<?> type() {
        return field.getType();
    }

    Class<?> owner() {
        return field.getDeclaringClass();
    }

    boolean isSameField(FieldAccess other) {
        return field.equals(other.field);
    }

    /** Returns whether it is the size of a grid's block, which is worth compiling a kernel for. */
    boolean isBlockSize() {
        return owner() == Grid.class && field.getName().startsWith("block");
    }

    boolean isVolatile() {
        return Modifier.isVolatile(field.getModifiers());
    }

    boolean isConstant() {
        return primitive != null && Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers());
    }

    /** Returns the value, boxed if it is primitive. */
    @Nullable Object get(@Nullable Object object) {
        try {
            if (isAccessible) {
                return field.get(object);
            }
            return primitive == null
                    ? NativeAccess.readReference(object, owner(), field.getName(), descriptor)
                    : primitive.boxed(NativeAccess.readBits(object, owner(), field.getName(), descriptor));
        } catch (IllegalAccessException | LinkageError e) {
            throw ClassTable.unloadable(owner().getName(), e);
        }
    }

    /** Fills in a field of a new object, even one of a record. */
    void set(Object object, @Nullable Object value) {
        long bits = primitive == null ? 0 : primitive.bits(Objects.requireNonNull(value));
        Object reference = primitive == null ? field.getType().cast(value) : null;
        NativeAccess.write(object, owner(), field.getName(), descriptor, bits, reference);
    }
}
