package dev.cortado.agent.internal;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What can be told of a call before its method is compiled, from its arguments and the fields that it reads. */
final class Sizes {
    private static final double MANY_ITERATIONS = 1e8;

    private final Class<?> owner;
    private final Candidate method;
    private volatile @Nullable List<Field> fields;

    Sizes(Class<?> owner, Candidate method) {
        this.owner = owner;
        this.method = method;
    }

    /**
     * Returns whether a call could be long enough to wait for the compiler. It takes each of the nested loops to be as
     * long as the largest size in sight.
     */
    boolean mayBeLong(@Nullable Object[] arguments) {
        Outline outline = method.outline();
        if (outline.depth() < 2) {
            return false;
        }
        long size = outline.largestBound();
        for (Object value : inSight(arguments)) {
            size = Math.max(size, Math.max(sizeOf(value), largestField(value)));
        }
        return Math.pow((double) size, outline.depth()) >= MANY_ITERATIONS;
    }

    /** Returns how many objects the arrays and lists in sight hold. */
    long objects(@Nullable Object[] arguments) {
        long objects = 0;
        for (Object value : inSight(arguments)) {
            objects += value instanceof Object[] || value instanceof List ? sizeOf(value) : 0;
        }
        return objects;
    }

    private List<@Nullable Object> inSight(@Nullable Object[] arguments) {
        List<@Nullable Object> values = new ArrayList<>(Arrays.asList(arguments));
        for (Field field : fields()) {
            values.add(valueOf(field, method.isStatic() ? null : arguments[0]));
        }
        return values;
    }

    private List<Field> fields() {
        List<Field> known = fields;
        if (known != null) {
            return known;
        }
        // An object can reach another thread while its class is being initialised, and reflection would wait for that.
        if (!method.isStatic() && !LoadedClasses.isInitialised(owner)) {
            return List.of();
        }
        List<Field> found = new ArrayList<>();
        for (Class<?> type = owner; type != null && !method.outline().fields().isEmpty(); type = type.getSuperclass()) {
            for (Field field : declaredFields(type)) {
                boolean isInReach = !method.isStatic() || Modifier.isStatic(field.getModifiers());
                if (isInReach && method.outline().fields().contains(field.getName()) && field.trySetAccessible()) {
                    found.add(field);
                }
            }
        }
        fields = found;
        return found;
    }

    private static long largestField(@Nullable Object object) {
        long size = 0;
        if (object != null && !object.getClass().isArray() && LoadedClasses.isInitialised(object.getClass())) {
            for (Field field : declaredFields(object.getClass())) {
                if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
                    size = Math.max(size, sizeOf(valueOf(field, object)));
                }
            }
        }
        return size;
    }

    /** Those of the JDK's classes are left alone. */
    private static Field[] declaredFields(Class<?> type) {
        try {
            return type.getClassLoader() == null ? new Field[0] : type.getDeclaredFields();
        } catch (LinkageError aFieldsClassIsMissing) {
            return new Field[0];
        }
    }

    private static @Nullable Object valueOf(Field field, @Nullable Object object) {
        try {
            return field.get(object);
        } catch (IllegalAccessException | LinkageError unreadable) {
            return null;
        }
    }

    private static long sizeOf(@Nullable Object value) {
        if (value instanceof Integer number) {
            return number;
        }
        return value != null && value.getClass().isArray() ? Array.getLength(value) : Gate.sizeOf(value);
    }
}
