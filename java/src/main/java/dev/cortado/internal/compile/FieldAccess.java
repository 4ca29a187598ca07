package dev.cortado.internal.compile;

import dev.cortado.GpuException.Reason;
import dev.cortado.Grid;
import dev.cortado.internal.NativeLibrary;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Uses a field by reflection where that can be allowed, and through JNI, which is slower, where it cannot. */
public final class FieldAccess {
    private final Field field;
    private final String descriptor;
    private final @Nullable Primitive primitive;
    private final boolean isAccessible;
    private final boolean isSettable;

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
        isSettable = field.trySetAccessible() && !Modifier.isFinal(field.getModifiers());
        isAccessible = field.trySetAccessible() || suppressChecks(field);
    }

    /**
     * Does what {@code setAccessible} would if the field's package were open. Finding a field by its name through JNI
     * takes a hundred times as long as reflection, and a submission may read thousands.
     */
    private static boolean suppressChecks(Field own) {
        try {
            NativeLibrary.load();
            NativeAccess.write(
                    new Object[] {own}, AccessibleObject.class, "override", "Z", new long[] {1}, new Object[1]);
            return true;
        } catch (RuntimeException | LinkageError e) {
            return false;
        }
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

    String name() {
        return field.getName();
    }

    boolean isFinal() {
        return Modifier.isFinal(field.getModifiers());
    }

    Class<?> owner() {
        return field.getDeclaringClass();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FieldAccess access && field.equals(access.field);
    }

    @Override
    public int hashCode() {
        return field.hashCode();
    }

    /** Returns whether it is the array of an {@code ArrayList}, which may be longer than the list. */
    boolean hasSpareRoom() {
        return owner() == ArrayList.class && type() == Object[].class;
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
        } catch (InternalError e) {
            throw unwrapped(e);
        }
    }

    /** Returns the bits of a primitive field, with no box made. Those above its size are undefined. */
    long bits(Object object) {
        Primitive type = Objects.requireNonNull(primitive);
        if (!isAccessible) {
            return owner() == type.box
                    ? type.bits(object)
                    : NativeAccess.readBits(object, owner(), field.getName(), descriptor);
        }
        try {
            return switch (type) {
                case BOOLEAN -> field.getBoolean(object) ? 1 : 0;
                case FLOAT -> Float.floatToRawIntBits(field.getFloat(object));
                case DOUBLE -> Double.doubleToRawLongBits(field.getDouble(object));
                default -> field.getLong(object);
            };
        } catch (IllegalAccessException | LinkageError e) {
            throw ClassTable.unloadable(owner().getName(), e);
        } catch (InternalError e) {
            throw unwrapped(e);
        }
    }

    /** Writes a field, even one of a new record. The object of a static field is null. */
    void set(@Nullable Object object, @Nullable Object value) {
        if (primitive != null) {
            setBits(object, primitive.bits(Objects.requireNonNull(value)));
            return;
        }
        setAll(new @Nullable Object[] {object}, new @Nullable Object[] {value});
    }

    void setAll(@Nullable Object[] objects, @Nullable Object[] values) {
        try {
            for (int at = 0; at < objects.length; at++) {
                Object checked = field.getType().cast(values[at]);
                if (isSettable) {
                    field.set(objects[at], checked);
                }
            }
        } catch (IllegalAccessException e) {
            throw ClassTable.unloadable(owner().getName(), e);
        } catch (InternalError e) {
            throw unwrapped(e);
        }
        if (!isSettable) {
            NativeAccess.write(objects, owner(), field.getName(), descriptor, new long[objects.length], values);
        }
    }

    void setAll(@Nullable Object[] objects, long[] bits) {
        if (!isSettable) {
            NativeAccess.write(objects, owner(), field.getName(), descriptor, bits, objects);
            return;
        }
        for (int at = 0; at < objects.length; at++) {
            setBits(objects[at], bits[at]);
        }
    }

    void setBits(@Nullable Object object, long bits) {
        if (!isSettable) {
            setAll(new @Nullable Object[] {object}, new long[] {bits});
            return;
        }
        try {
            switch (Objects.requireNonNull(primitive)) {
                case BOOLEAN -> field.setBoolean(object, (int) bits != 0);
                case BYTE -> field.setByte(object, (byte) bits);
                case CHAR -> field.setChar(object, (char) bits);
                case SHORT -> field.setShort(object, (short) bits);
                case INT -> field.setInt(object, (int) bits);
                case LONG -> field.setLong(object, bits);
                case FLOAT -> field.setFloat(object, Float.intBitsToFloat((int) bits));
                case DOUBLE -> field.setDouble(object, Double.longBitsToDouble(bits));
            }
        } catch (IllegalAccessException e) {
            throw ClassTable.unloadable(owner().getName(), e);
        } catch (InternalError e) {
            throw unwrapped(e);
        }
    }

    /** From JDK 18 on, reflection wraps a full stack or heap, which the caller may be ready for. */
    private static Error unwrapped(InternalError error) {
        return error.getCause() instanceof VirtualMachineError cause ? cause : error;
    }
}
