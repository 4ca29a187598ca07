package dev.cortado.agent.internal;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import org.jspecify.annotations.Nullable;

/** Whether a call of a method that is not compiled yet could be long enough to wait for the compiler. */
final class FirstGuess {
    private static final double MANY_ITERATIONS = 1e8;

    private FirstGuess() {}

    /** It takes each of the nested loops to be as long as the largest size in sight. */
    static boolean mayBeLong(Class<?> owner, Outline outline, @Nullable Object[] arguments) {
        if (outline.depth() < 2) {
            return false;
        }
        long size = outline.largestBound();
        try {
            for (Object argument : arguments) {
                size = Math.max(size, Math.max(sizeOf(argument), largestField(argument)));
            }
            for (Field field : outline.fields().isEmpty() ? new Field[0] : owner.getDeclaredFields()) {
                if (outline.fields().contains(field.getName()) && Modifier.isStatic(field.getModifiers())) {
                    size = Math.max(size, sizeIn(field, null));
                }
            }
        } catch (IllegalAccessException | LinkageError unreadable) {
            // The sizes found so far will do.
        }
        return Math.pow((double) size, outline.depth()) >= MANY_ITERATIONS;
    }

    private static long largestField(@Nullable Object object) throws IllegalAccessException {
        long size = 0;
        if (object != null && !object.getClass().isArray() && object.getClass().getClassLoader() != null) {
            for (Field field : object.getClass().getDeclaredFields()) {
                size = Modifier.isStatic(field.getModifiers()) ? size : Math.max(size, sizeIn(field, object));
            }
        }
        return size;
    }

    private static long sizeIn(Field field, @Nullable Object object) throws IllegalAccessException {
        return field.trySetAccessible() ? sizeOf(field.get(object)) : 0;
    }

    private static long sizeOf(@Nullable Object value) {
        if (value instanceof Integer number) {
            return number;
        }
        return value != null && value.getClass().isArray() ? Array.getLength(value) : 0;
    }
}
